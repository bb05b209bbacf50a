//! Starting threads in somebody else's process.
//!
//! They are the C library's, since one of Rust's aborts the process if memory runs out while it starts.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::{hint, ptr};

use crate::{Error, Result};

/// Kernels and the compiler have stacks of their own, but the application's callbacks run on this one.
const STACK_SIZE: usize = 8 << 20;

/// A fault must reach the application's crash handler on the thread that caused it.
const FAULTS: [c_int; 6] = [libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGSYS, libc::SIGTRAP];

/// Starts a thread that takes none of the signals sent to the process, which may be waiting for them on another.
pub fn spawn<F: FnOnce() + Send + 'static>(work: F) -> Result<()> {
    let work = Box::into_raw(Box::new(work));
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each value is filled by the first call that gets it. The box goes to the thread, if there is one.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in FAULTS {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), STACK_SIZE);
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);

        // A thread starts with its parent's mask.
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), before.as_mut_ptr());
        let code = libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), start::<F>, work.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());

        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if code != 0 {
            drop(Box::from_raw(work));
            return Err(Error::OutOfMemory);
        }
    }
    Ok(())
}

extern "C" fn start<F: FnOnce()>(work: *mut c_void) -> *mut c_void {
    // The C library aborts if it has no room for the thread's variables. Asking first lets the allocator find some.
    let mut room = Vec::<u8>::new();
    let _ = room.try_reserve(64 << 10);
    drop(hint::black_box(room));
    // SAFETY: `spawn` gave this thread the box, and the name is short enough.
    let work = unsafe {
        libc::pthread_setname_np(libc::pthread_self(), c"cruller".as_ptr());
        Box::from_raw(work.cast::<F>())
    };
    let _ = panic::catch_unwind(AssertUnwindSafe(work));
    ptr::null_mut()
}
