//! The container that Intel's runtime loads: an ELF file with a section for each kernel and their layouts in YAML.

mod elf;
mod read_info;
mod write_info;

use cruller_ir::kernel::sampler;

pub use elf::{read, write};

use crate::layout::{Kernel, Relocation};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    pub kernels: Vec<Kernel>,
    /// In the order of [`Segment::ALL`].
    pub data: [Data; 3],
    /// What relocations refer to, by index.
    pub symbols: Vec<Symbol>,
}

cruller_ir::keywords! {
    /// Spelled as its section.
    pub enum Segment {
        Constants = ".data.const",
        Variables = ".data.global",
        /// What `printf` names, which only the host reads.
        Strings = ".data.const.string",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: String,
    pub segment: Segment,
    pub offset: u64,
    pub size: u64,
}

/// How the source declared a kernel, which the runtime needs to check and describe arguments.
#[derive(Clone, Debug)]
pub struct Signature<'a> {
    pub kernel: &'a cruller_ir::kernel::Kernel,
    /// For each argument: where it points, if it is a pointer.
    pub spaces: Vec<Option<cruller_ir::Space>>,
}

const ADDRESSING_MODES: [(u32, &str); 5] = [
    (sampler::ADDRESS_NONE, "none"),
    (sampler::ADDRESS_CLAMP_TO_EDGE, "clamp_edge"),
    (sampler::ADDRESS_CLAMP, "clamp_border"),
    (sampler::ADDRESS_REPEAT, "repeat"),
    (sampler::ADDRESS_MIRRORED_REPEAT, "mirror"),
];
