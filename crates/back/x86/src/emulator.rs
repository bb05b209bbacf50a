//! Runs AVX-512 code on a processor that lacks it, for tests. `tests/emulate.py` says how to set it up.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

/// The way to the script that `CRULLER_EMULATOR` names, which ends when this closes.
static EMULATOR: LazyLock<Option<Mutex<UnixStream>>> = LazyLock::new(|| {
    let script = std::env::var_os("CRULLER_EMULATOR")?;
    let start = || {
        let (ours, theirs) = UnixStream::pair()?;
        let memory = File::options().read(true).write(true).open("/proc/self/mem")?;
        Command::new("python3").arg(script).stdin(OwnedFd::from(theirs)).stdout(memory).spawn()?;
        io::Result::Ok(ours)
    };
    Some(start().expect("the emulator starts").into())
});

pub fn is_active() -> bool {
    EMULATOR.is_some()
}

/// Runs code on this process's memory, one call at a time.
pub fn call(code: &[u8], [a, b, c, d]: [u64; 4]) {
    let mut stream = EMULATOR.as_ref().expect("the emulator is active").lock().expect("no earlier call failed");
    let request = [code.as_ptr() as u64, code.len() as u64, a, b, c, d].map(u64::to_le_bytes);
    stream
        .write_all(request.as_flattened())
        .and_then(|()| stream.read_exact(&mut [0]))
        .expect("the code runs to its end");
}
