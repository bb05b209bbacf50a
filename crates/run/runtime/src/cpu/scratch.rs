//! Each thread's memory for kernels: their stack, and their local and private variables.

use std::cell::Cell;

use crate::Result;
use crate::memory::Allocation;

/// A thread keeps no more than this between launches.
const KEPT_SIZE: usize = 16 << 20;
const LEAST_SIZE: usize = 256 << 10;

thread_local! {
    static KEPT: Cell<Option<(Allocation, usize)>> = const { Cell::new(None) };
}

/// Calls `work` with the address of `size` bytes, aligned to a page, that nothing else uses meanwhile.
#[inline]
pub fn with_scratch(size: usize, work: impl FnOnce(usize)) -> Result<()> {
    // A thread that is exiting has no storage left, and makes do without.
    let kept = KEPT.try_with(Cell::take).ok().flatten().filter(|&(_, capacity)| capacity >= size);
    let capacity = size.max(LEAST_SIZE);
    let (memory, capacity) = kept.map_or_else(|| Allocation::sparse(capacity).map(|memory| (memory, capacity)), Ok)?;
    work(memory.address());
    if capacity <= KEPT_SIZE {
        let _ = KEPT.try_with(|kept| kept.set(Some((memory, capacity))));
    }
    Ok(())
}
