//! Runs compiled code, and compares what it computes with the IR's own definition.
//!
//! Code for an instruction set that this processor lacks runs in the script that `CRULLER_EMULATOR` names (see
//! `crates/back/x86/tests/emulate.py`). Without one it is only compiled and disassembled, and the run says so.

mod cases;
mod generated;
mod ops;

use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::Once;

use cruller_ir::{FunctionId, Module, text};
use cruller_kernel::cpu::{Code, Denormals, Executable, Isa};

/// What the stack holds at first, and how much at its far end must be left for a signal handler.
const UNUSED: u8 = 0xa5;
const SIGNAL_BYTES: usize = 32 << 10;

/// Calls a function with the address of a copy of `memory`, and gives what that holds afterwards.
fn run(module: &Module, entry: FunctionId, isa: Isa, memory: &[u8]) -> Option<Vec<u8>> {
    cruller_ir::verify(module).unwrap_or_else(|error| panic!("{}\n{}", error.message, text::print(module)));
    let code = Code::new(module, entry, isa, Denormals::Keep);
    if let (false, Code::X86(code)) = (isa.is_supported(), &code) {
        let listing = code.listing(module);
        assert!(!listing.contains("(bad)"), "{listing}");
        static NOTICE: Once = Once::new();
        NOTICE.call_once(|| drop(writeln!(std::io::stderr(), "note: {} code is not run here", isa.name())));
        return None;
    }
    let executable = Executable::new(&code).unwrap();
    let mut stack = Box::<[u8]>::new_uninit_slice(executable.stack_bytes());
    stack.fill(MaybeUninit::new(UNUSED));
    let mut padded = vec![0; memory.len() + 64];
    let start = padded.as_ptr().align_offset(64);
    let copy = &mut padded[start..][..memory.len()];
    copy.copy_from_slice(memory);
    // SAFETY: the tests' programs stay inside their memory.
    unsafe { executable.call([copy.as_mut_ptr() as u64, 0, 0, 0], &mut stack) };
    // SAFETY: the stack was filled.
    let far_end = unsafe { stack[..SIGNAL_BYTES].assume_init_ref() };
    assert!(far_end == [UNUSED; SIGNAL_BYTES], "the code takes more stack than it says");
    Some(copy.to_vec())
}
