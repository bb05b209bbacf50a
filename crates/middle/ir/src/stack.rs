//! Room for recursion. Front ends limit nesting, and passes recurse that deep, whatever stack the caller has.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use corosensei::stack::DefaultStack;

/// Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Mapping a stack and faulting its pages in would take as long as a small build, so a few are kept.
static SPARE: [Mutex<Option<DefaultStack>>; 4] = [const { Mutex::new(None) }; _];

thread_local! {
    static IS_LARGE: Cell<bool> = const { Cell::new(false) };
}

/// [`try_on_large_stack`], for a program that may panic if the system refuses the stack.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    try_on_large_stack(work).expect("the system has room for a stack")
}

/// Runs `work` on this thread, switched to a large stack unless it is on one. A panic passes to the caller.
pub fn try_on_large_stack<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    if IS_LARGE.get() {
        return Ok(work());
    }
    let (mut spare, mut own) = (SPARE.iter().find_map(|spare| spare.try_lock().ok()), None);
    let stack = match spare.as_deref_mut().unwrap_or(&mut own) {
        Some(stack) => stack,
        empty => empty.insert(DefaultStack::new(STACK_BYTES)?),
    };
    IS_LARGE.set(true);
    let outcome = corosensei::on_stack(stack, || panic::catch_unwind(AssertUnwindSafe(work)));
    IS_LARGE.set(false);
    drop(spare);
    Ok(outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)))
}
