//! A simulator of the execution units of Intel's Gen9 GPUs.
//!
//! It runs the encoded bytes of a kernel, from Cruller or from Intel's compiler, and is stricter than the hardware: an
//! illegal instruction, an access outside its buffer or a jump that strands channels is a [`Fault`]. It counts
//! instructions and messages, and models no timing.
//!
//! A thread runs 8, 16 or 32 work-items in its channels. [`Code`] decodes and checks a kernel once. `dispatch` starts
//! the threads of each group and takes turns between them; `alu`, `flow` and `port` execute their instructions.

mod alu;
mod code;
mod dispatch;
mod flow;
mod image;
mod memory;
mod port;
mod thread;

use std::fmt;

pub use code::Code;
pub use image::Image;
pub use memory::Memory;

/// What a kernel gets for one parameter.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    Buffer(Memory<'a>),
    /// This many bytes of local memory.
    Local(usize),
    Image(Image<'a>),
    /// The bits of [`cruller_ir::kernel::sampler`].
    Sampler(u32),
}

/// The work-items of a launch. Groups at the far edges may be smaller than `local`.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global: [u32; 3],
    pub local: [u32; 3],
}

impl Range {
    /// Up to three dimensions, starting at zero.
    pub fn new(global: &[u32], local: &[u32]) -> Self {
        let padded = |sizes: &[u32]| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
        Self { dimensions: global.len() as u32, offset: [0; 3], global: padded(global), local: padded(local) }
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub range: Range,
    pub arguments: &'a [Argument<'a>],
    /// What flat addresses may reach besides the arguments, such as the program's constants.
    pub other_memory: &'a [Memory<'a>],
    pub printf_buffer: Memory<'a>,
}

/// What a launch executed, over all its threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub instructions: u64,
    /// Reads, writes, atomics and samples, of any memory.
    pub memory_messages: u64,
}

/// Why a kernel cannot be loaded or cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: String,
    /// The instruction, with its place in the code.
    pub instruction: Option<String>,
}

impl Fault {
    fn at(located: &cruller_gen9_isa::Located, cause: impl Into<String>) -> Self {
        let instruction = format!("byte {}, `{}`", located.offset, located.to_string().trim_start());
        Self { cause: cause.into(), instruction: Some(instruction) }
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self { cause, instruction: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.instruction.iter().try_for_each(|instruction| write!(f, ", at {instruction}"))
    }
}

impl std::error::Error for Fault {}

/// The cause of a fault, which the caller places.
type Result<T = ()> = std::result::Result<T, String>;
