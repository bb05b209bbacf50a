//! Each thread's memory for kernels: their stack below one address, and their local and private variables above it.
//!
//! Valgrind follows this. What has been stack is never data, and no thread's own stack is near enough for the switch to
//! look like a call.

use std::cell::Cell;

use crate::Result;
use crate::memory::Allocation;

/// A thread keeps no more than this between launches.
const KEPT_SIZE: usize = 24 << 20;
/// On each side. Only the pages that are touched take memory.
const LEAST_ROOM: usize = 3 << 20;

struct Scratch {
    memory: Allocation,
    below: usize,
    above: usize,
}

thread_local! {
    static KEPT: Cell<Option<Scratch>> = const { Cell::new(None) };
}

impl Scratch {
    #[cold]
    fn new(below: usize, above: usize) -> Result<Scratch> {
        let [below, above] = [below, above].map(|size| size.max(1).next_multiple_of(LEAST_ROOM));
        Ok(Scratch { memory: Allocation::sparse(below + above)?, below, above })
    }
}

/// Calls `work` with the start of a page. Nothing else uses these numbers of bytes below and above it meanwhile.
#[inline]
pub fn with_scratch(below: usize, above: usize, work: impl FnOnce(usize)) -> Result<()> {
    // A thread that is exiting has no storage left, and makes do without.
    let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|kept| kept.below >= below && kept.above >= above);
    let scratch = kept.map_or_else(|| Scratch::new(below, above), Ok)?;
    work(scratch.memory.address() + scratch.below);
    if scratch.below + scratch.above <= KEPT_SIZE {
        let _ = KEPT.try_with(|kept| kept.set(Some(scratch)));
    }
    Ok(())
}
