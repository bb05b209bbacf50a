//! Room for recursion. Front ends limit nesting, and passes recurse that deep, whatever stack the caller has.

use std::cell::Cell;
use std::{panic, thread};

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static IS_LARGE: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a thread with a large stack, or right here if this is one. A panic passes to the caller.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    if IS_LARGE.get() {
        return work();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            IS_LARGE.set(true);
            work()
        });
        thread.expect("the system has room for a thread").join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
