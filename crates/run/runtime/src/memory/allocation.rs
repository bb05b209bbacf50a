//! Zeroed host memory, placed for the caches and the TLB.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapMut;

use crate::{Error, Result};

/// The alignment of every allocation: that of the widest type, `long16`.
pub const ALIGNMENT: usize = 128;

/// Real kernels stray a vector or two past their buffers, and get away with it on GPUs. This keeps the heap safe,
/// and the CPU's code relies on it to read whole vectors.
const SLACK: usize = cruller_kernel::cpu::BUFFER_PADDING;

const HUGE_PAGE: usize = 2 << 20;

/// Allocations from this size up would all start at the same offset in a page. Kernels walk their buffers in step, so
/// those would fight over cache sets, and loads would wait for stores to what looks like the same address.
const STAGGERED_SIZE: usize = 64 << 10;
/// A page and five eighths: neighbours land far apart, both within a page and across the L2 cache's sets.
const STAGGER_STEP: usize = 4096 + 2560;
const STAGGER_STEPS: usize = 8;

pub struct Allocation {
    address: usize,
    _block: Block,
}

enum Block {
    Heap { _block: HeapBlock },
    Mapping { _mapping: MmapMut },
}

impl Allocation {
    /// `alignment` is a power of two.
    pub fn new(size: usize, alignment: usize) -> Result<Allocation> {
        static LARGE_ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
        let alignment = alignment.max(ALIGNMENT);
        let steps = if size < STAGGERED_SIZE { 0 } else { LARGE_ALLOCATIONS.fetch_add(1, Relaxed) % STAGGER_STEPS };
        let offset = (SLACK + steps * STAGGER_STEP).next_multiple_of(alignment);

        let boundary = if size < HUGE_PAGE { alignment } else { alignment.max(HUGE_PAGE) };
        let length = size.checked_add(boundary + offset + SLACK).ok_or(Error::OutOfMemory)?;
        let (base, block) = if size < HUGE_PAGE {
            let block = HeapBlock::new(length).ok_or(Error::OutOfMemory)?;
            (block.start.as_ptr(), Block::Heap { _block: block })
        } else {
            let mut mapping = MmapMut::map_anon(length).map_err(|_| Error::OutOfMemory)?;
            // Only advice: small pages work too.
            #[cfg(target_os = "linux")]
            let _ = mapping.advise(memmap2::Advice::HugePage);
            (mapping.as_mut_ptr(), Block::Mapping { _mapping: mapping })
        };
        Ok(Allocation { address: base.expose_provenance().next_multiple_of(boundary) + offset, _block: block })
    }

    /// Memory of which little is likely to be touched, and which therefore gets small pages.
    pub fn sparse(size: usize) -> Result<Allocation> {
        let mut mapping = MmapMut::map_anon(size).map_err(|_| Error::OutOfMemory)?;
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        Ok(Allocation {
            address: mapping.as_mut_ptr().expose_provenance(),
            _block: Block::Mapping { _mapping: mapping },
        })
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

/// From the system's allocator, since the program's may go to great lengths not to fail, and this is allowed to.
struct HeapBlock {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the block is plain bytes that this value owns.
unsafe impl Send for HeapBlock {}
// SAFETY: a shared reference gives no access to the bytes.
unsafe impl Sync for HeapBlock {}

impl HeapBlock {
    /// Asks for no alignment, which lets the allocator hand out fresh pages without touching them.
    fn new(length: usize) -> Option<HeapBlock> {
        let layout = Layout::array::<u8>(length.max(1)).ok()?;
        // SAFETY: the layout is not empty.
        Some(HeapBlock { start: NonNull::new(unsafe { System.alloc_zeroed(layout) })?, layout })
    }
}

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this block with this layout.
        unsafe { System.dealloc(self.start.as_ptr(), self.layout) }
    }
}
