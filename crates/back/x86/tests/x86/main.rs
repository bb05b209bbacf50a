//! Runs compiled code, and compares what it computes with the IR's own definition.
//!
//! Code for an instruction set that this processor lacks runs in the script that `CRULLER_EMULATOR` names (see
//! `tests/emulate.py`). Without one it is only compiled and disassembled, and the run says so.

mod generated;
mod ops;
mod quality;

use std::io::{Read, Write};
use std::mem::MaybeUninit;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, Once};

use cruller_ir::{FunctionId, Module, text};
use cruller_x86::{Executable, Isa, compile};

/// Calls a function with the address of a copy of `memory`, and gives what that holds afterwards.
fn run(module: &Module, entry: FunctionId, isa: Isa, memory: &[u8]) -> Option<Vec<u8>> {
    cruller_ir::verify(module).unwrap_or_else(|error| panic!("{}\n{}", error.message, text::print(module)));
    let code = compile(module, entry, isa);
    if !isa.is_supported() {
        let listing = code.listing(module);
        assert!(!listing.contains("(bad)"), "{listing}");
        // Bochs takes a gather's index in the upper sixteen registers for an invalid encoding.
        let is_high = |rest: &str| rest.get(..2).and_then(|number| number.parse::<u8>().ok()) >= Some(16);
        let has_high_index = ["+zmm", "+ymm"].iter().any(|index| listing.split(index).skip(1).any(is_high));
        let Some(emulator) = EMULATOR.as_ref().filter(|_| !has_high_index) else {
            static NOTICE: Once = Once::new();
            let notice = || drop(writeln!(std::io::stderr(), "note: some {} code is not run here", isa.name()));
            NOTICE.call_once(notice);
            return None;
        };
        let after = emulate(&mut emulator.lock().unwrap(), code.bytes(), memory);
        return Some(after.unwrap_or_else(|_| panic!("{listing}\nthe emulator stopped")));
    }
    let executable = Executable::new(&code).unwrap();
    let mut stack = Box::<[u8]>::new_uninit_slice(executable.stack_bytes());
    stack.fill(MaybeUninit::new(0xa5));
    let mut padded = vec![0; memory.len() + 64];
    let start = padded.as_ptr().align_offset(64);
    let copy = &mut padded[start..][..memory.len()];
    copy.copy_from_slice(memory);
    // SAFETY: the tests' programs stay inside their memory.
    unsafe { executable.call([copy.as_mut_ptr() as u64, 0, 0, 0], &mut stack) };
    Some(copy.to_vec())
}

static EMULATOR: LazyLock<Option<Mutex<Child>>> = LazyLock::new(|| {
    let script = std::env::var_os("CRULLER_EMULATOR")?;
    Some(Command::new("python3").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap().into())
});

fn emulate(emulator: &mut Child, code: &[u8], memory: &[u8]) -> std::io::Result<Vec<u8>> {
    let [code_length, memory_length] = [code, memory].map(|bytes| (bytes.len() as u32).to_le_bytes());
    emulator.stdin.as_mut().unwrap().write_all(&[&code_length, &memory_length, code, memory].concat())?;
    let mut after = vec![0; memory.len()];
    emulator.stdout.as_mut().unwrap().read_exact(&mut after)?;
    Ok(after)
}
