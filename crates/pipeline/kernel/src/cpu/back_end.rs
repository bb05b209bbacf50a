//! The two back ends for processors behind one interface, and the choice between them.
#![allow(unsafe_code, reason = "it passes on the call of generated code")]

use std::io;
use std::mem::MaybeUninit;

use cruller_ir::{FunctionId, Location, Module};
use cruller_opt::runner;
use cruller_x86::Denormals;

use crate::in_default_float_state;

/// What machine code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    Avx512,
    Avx2,
    /// This processor, whichever it is, with 128-bit vectors. On x86-64 it takes the feature `portable`.
    Portable,
}

impl Isa {
    /// The best first.
    pub const ALL: [Self; 3] = [Self::Avx512, Self::Avx2, Self::Portable];

    /// The best that this processor runs.
    pub fn detect() -> Option<Self> {
        Self::ALL.into_iter().find(|isa| isa.is_supported())
    }

    /// The one that `CRULLER_CPU` names.
    pub fn asked() -> Option<Self> {
        let name = std::env::var("CRULLER_CPU").ok()?;
        Self::ALL.into_iter().find(|isa| isa.name() == name)
    }

    /// Whether this build can make its code, and this processor can run it.
    pub fn is_supported(self) -> bool {
        self.x86().map_or(cruller_portable::IS_AVAILABLE, cruller_x86::Isa::is_supported)
    }

    /// Whether a fused multiply-add is an instruction. If not, only those that the source demands are fused.
    pub fn has_fma(self) -> bool {
        self != Self::Portable || cruller_portable::has_fma()
    }

    /// The length of every vector in the IR: how many 32-bit lanes a register holds.
    pub fn lanes(self) -> u8 {
        self.x86().map_or(cruller_portable::LANES, cruller_x86::Isa::lanes)
    }

    /// As `CRULLER_CPU` spells it.
    pub fn name(self) -> &'static str {
        self.x86().map_or("portable", cruller_x86::Isa::name)
    }

    fn x86(self) -> Option<cruller_x86::Isa> {
        match self {
            Self::Avx512 => Some(cruller_x86::Isa::Avx512),
            Self::Avx2 => Some(cruller_x86::Isa::Avx2),
            Self::Portable => None,
        }
    }
}

/// Machine code and its constants.
#[derive(Clone, Debug)]
pub enum Code {
    X86(cruller_x86::Code),
    Portable(cruller_portable::Code),
}

impl Code {
    /// Compiles `entry` and what it calls, whose vectors have [`Isa::lanes`] lanes. Portable code always keeps denormals.
    pub fn new(module: &Module, entry: FunctionId, isa: Isa, denormals: Denormals) -> Self {
        match isa.x86() {
            Some(isa) => Self::X86(runner::timed("x86", || cruller_x86::compile(module, entry, isa, denormals))),
            None => Self::Portable(runner::timed("portable", || cruller_portable::compile(module, entry))),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::X86(code) => code.bytes(),
            Self::Portable(code) => code.bytes(),
        }
    }

    /// How many vector spills and reloads each source line causes, where the back end tells.
    pub fn spills(&self) -> &[(Location, u32)] {
        match self {
            Self::X86(code) => code.spills(),
            Self::Portable(_) => &[],
        }
    }
}

/// [`Code`] in memory that can run it.
#[derive(Debug)]
pub enum Executable {
    X86(cruller_x86::Executable),
    Portable(cruller_portable::Executable),
}

impl Executable {
    /// Fails if this processor lacks the code's instruction set, or the system refuses executable memory.
    pub fn new(code: &Code) -> io::Result<Self> {
        match code {
            Code::X86(code) => cruller_x86::Executable::new(code).map(Self::X86),
            Code::Portable(code) => cruller_portable::Executable::new(code).map(Self::Portable),
        }
    }

    /// The least that [`Self::call`] needs.
    pub fn stack_bytes(&self) -> usize {
        match self {
            Self::X86(executable) => executable.stack_bytes(),
            Self::Portable(executable) => executable.stack_bytes(),
        }
    }

    /// Runs the entry function on `stack`, in the default floating-point state.
    ///
    /// # Safety
    /// With these arguments, the function must touch only memory that the caller may.
    ///
    /// # Panics
    /// If the stack is shorter than [`Self::stack_bytes`].
    #[inline]
    pub unsafe fn call(&self, arguments: [u64; 4], stack: &mut [MaybeUninit<u8>]) {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::X86(executable) => executable.call(arguments, stack),
                Self::Portable(executable) => in_default_float_state(|| executable.call(arguments, stack)),
            }
        }
    }
}
