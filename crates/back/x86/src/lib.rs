//! Cruller's x86-64 back end, for AVX-512 and AVX2.
//!
//! It takes scalars, and vectors of exactly [`Isa::lanes`] lanes. Types narrower than 32 bits appear only as the data
//! of memory accesses and in conversions. Each function goes through four phases, all linear in its length:
//!
//! 1. `select` turns the IR into instructions on virtual registers (`machine`), folding addresses, loads and
//!    comparisons into the instructions that use them.
//! 2. `schedule` reorders code that would spill, `sink` moves loads down to their uses, and in a huge function `park`
//!    keeps long-lived values in the frame.
//! 3. `allocate` chooses registers in one walk, guided by the next uses that `liveness` finds.
//! 4. `emit` lays the blocks out, makes the moves and has `encode` write the bytes.
#![deny(unsafe_code)]

mod allocate;
mod emit;
#[cfg(feature = "emulator")]
mod emulator;
mod encode;
mod executable;
mod isa;
#[cfg(feature = "listing")]
mod listing;
mod liveness;
mod machine;
mod opcode;
mod park;
mod schedule;
mod select;
mod sink;

use cruller_ir::{FunctionId, Location, Module, SecondaryMap};

pub use executable::Executable;
pub use isa::Isa;

/// Machine code and its constants. It runs at any address that is a multiple of 64.
#[derive(Clone, Debug)]
pub struct Code {
    isa: Isa,
    bytes: Vec<u8>,
    stack_bytes: usize,
    spills: Vec<(Location, u32)>,
    /// The offset at which the instructions end.
    #[cfg(feature = "listing")]
    text_bytes: usize,
    #[cfg(feature = "listing")]
    functions: Vec<(FunctionId, u32)>,
    /// The offsets at which the source line changes.
    #[cfg(feature = "listing")]
    lines: Vec<(u32, Location)>,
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
}

/// What arithmetic does with denormal floats and doubles, for which some processors take a hundred cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    Keep,
    /// Operands and results become zeros.
    Flush,
}

/// A signal handler runs on the stack that it interrupts.
const SIGNAL_STACK_BYTES: usize = 64 << 10;

/// Compiles `entry` and what it calls, none of which may be recursive.
pub fn compile(module: &Module, entry: FunctionId, isa: Isa, denormals: Denormals) -> Code {
    let mut out = emit::Output::default();
    let mut stack_bytes = SIGNAL_STACK_BYTES + emit::entry(entry, denormals, &mut out);
    let mut starts = SecondaryMap::<FunctionId, Option<u32>>::new();
    while let Some((reference, callee)) = out.calls.pop() {
        let start = *starts[callee].get_or_insert_with(|| {
            out.assembler.align(16);
            let start = out.assembler.offset();
            let mut program = select::select(&module[callee], isa);
            schedule::schedule(&mut program, isa);
            sink::sink_loads(&mut program);
            park::park_long_lived(&mut program, isa);
            let allocation = allocate::allocate(&mut program, isa);
            stack_bytes += emit::emit(&program, &allocation, isa, callee == entry, &mut out);
            start
        });
        out.assembler.resolve(reference, start);
    }
    out.spills.sort_unstable();
    Code {
        isa,
        stack_bytes,
        spills: out.spills.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as u32)).collect(),
        #[cfg(feature = "listing")]
        text_bytes: out.assembler.bytes.len(),
        #[cfg(feature = "listing")]
        functions: starts.iter().filter_map(|(id, &start)| Some((id, start?))).collect(),
        #[cfg(feature = "listing")]
        lines: out.lines,
        bytes: out.assembler.finish(&out.pool),
    }
}
