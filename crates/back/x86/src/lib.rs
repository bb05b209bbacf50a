//! Cruller's x86-64 back end, for AVX-512 and AVX2.
#![deny(unsafe_code)]

mod executable;
mod isa;

use cruller_ir::{FunctionId, Location, Module};

pub use executable::Executable;
pub use isa::Isa;

/// Machine code and its constants. It runs at any address that is a multiple of 64.
#[derive(Clone, Debug)]
pub struct Code {
    isa: Isa,
    bytes: Vec<u8>,
    stack_bytes: usize,
    spills: Vec<(Location, u32)>,
}

impl Code {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How much stack a call needs, with room for a signal handler.
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    /// How many vector spills and reloads each source line causes, in the order of the source.
    pub fn spills(&self) -> &[(Location, u32)] {
        &self.spills
    }

    /// Assembly in Intel's syntax, with the source lines of the module that was compiled.
    #[cfg(feature = "listing")]
    pub fn listing(&self, _module: &Module) -> String {
        unimplemented!("instruction selection")
    }
}

/// Compiles `entry` and what it calls.
pub fn compile(_module: &Module, _entry: FunctionId, _isa: Isa) -> Code {
    unimplemented!("instruction selection")
}
