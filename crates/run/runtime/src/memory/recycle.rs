//! Keeps the memory of a few freed buffers for the next ones.
//!
//! Array libraries make a buffer for each intermediate result, and faulting in its pages takes several times as long as
//! the kernel that fills it.

use std::collections::VecDeque;
use std::mem;
use std::ops::RangeInclusive;

use parking_lot::Mutex;

use super::{ALIGNMENT, Allocation, Layout, Pattern, Region, transfer};
use crate::Result;

/// The heap reuses smaller blocks well, and larger ones would be missed by the rest of the process.
const KEPT_SIZES: RangeInclusive<usize> = 128 << 10..=32 << 20;
const KEPT_TOTAL: usize = 96 << 20;
const KEPT_COUNT: usize = 16;

/// Each with its size, the oldest first. No thread ever waits for the lock.
static KEPT: Mutex<VecDeque<(Allocation, usize)>> = Mutex::new(VecDeque::new());

/// An allocation that is offered for reuse when it is dropped.
pub struct Recycled(Option<(Allocation, usize)>);

/// What new memory must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Zeros,
    /// It is about to be overwritten.
    Anything,
}

impl Recycled {
    /// What has been kept is given up before this fails.
    pub fn new(size: usize, alignment: usize, contents: Contents) -> Result<Recycled> {
        let Some((allocation, capacity)) = take(size).filter(|_| alignment <= ALIGNMENT) else {
            let allocation = Allocation::new(size, alignment).or_else(|_| {
                drop(KEPT.try_lock().map(|mut kept| mem::take(&mut *kept)));
                Allocation::new(size, alignment)
            })?;
            return Ok(Recycled(Some((allocation, size))));
        };
        if contents == Contents::Zeros {
            let start = std::ptr::with_exposed_provenance(allocation.address());
            // SAFETY: the allocation is at least this long, and nothing else has it.
            transfer::fill(&unsafe { Region::from_raw(start, Layout::linear(size)) }, &Pattern::new(&[0])?);
        }
        Ok(Recycled(Some((allocation, capacity))))
    }

    pub fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |(allocation, _)| allocation.address())
    }
}

/// The latest that fits with little waste, since it is the likeliest to be in the caches.
fn take(size: usize) -> Option<(Allocation, usize)> {
    let mut kept = KEPT_SIZES.contains(&size).then(|| KEPT.try_lock())??;
    let index = kept.iter().rposition(|(_, capacity)| (size..=size + size / 4).contains(capacity))?;
    kept.remove(index)
}

impl Drop for Recycled {
    fn drop(&mut self) {
        if let Some(freed) = self.0.take().filter(|(_, capacity)| KEPT_SIZES.contains(capacity))
            && let Some(mut kept) = KEPT.try_lock()
        {
            kept.push_back(freed);
            while kept.len() > KEPT_COUNT || kept.iter().map(|(_, capacity)| capacity).sum::<usize>() > KEPT_TOTAL {
                kept.pop_front();
            }
        }
    }
}
