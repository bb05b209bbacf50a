//! Starting threads in somebody else's process.

use std::mem::MaybeUninit;
use std::{io, ptr, thread};

/// Kernels and the compiler have stacks of their own, but the application's callbacks run on this one.
const STACK_SIZE: usize = 8 << 20;

/// A fault must reach the application's crash handler on the thread that caused it.
const FAULTS: [libc::c_int; 6] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

/// Starts a thread that takes none of the signals sent to the process, which may be waiting for them on another.
pub fn spawn(name: String, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in FAULTS {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), before.as_mut_ptr());
    }
    // A thread starts with its parent's mask.
    let started = thread::Builder::new().name(name).stack_size(STACK_SIZE).spawn(work);
    // SAFETY: the call above filled the set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    started.map(drop)
}
