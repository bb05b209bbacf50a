//! Turns a full heap into `CL_OUT_OF_HOST_MEMORY`, where Rust would abort the process.
//!
//! The driver holds a block that it never touches. When the system refuses an allocation, the block is freed to let
//! the call finish, and later calls fail until it can be had again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::CL_OUT_OF_HOST_MEMORY;

use super::{Result, require};

/// It costs address space and no memory.
const BLOCK: Layout = Layout::new::<[u8; 64 << 20]>();

/// Null before the first call, and when it has been spent.
static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// Held while the reserve changes, so that no thread takes it back before the allocation that it was spent on.
static CHANGING: Mutex<()> = Mutex::new(());

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

/// Fails unless the reserve is there for the call that is about to start.
#[inline]
pub fn ensure() -> Result<()> {
    require(!RESERVE.load(Relaxed).is_null() || refill(), CL_OUT_OF_HOST_MEMORY)
}

#[cold]
fn refill() -> bool {
    let _changing = CHANGING.lock();
    if RESERVE.load(Relaxed).is_null() {
        // SAFETY: the layout is not empty.
        RESERVE.store(unsafe { System.alloc(BLOCK) }, Relaxed);
    }
    !RESERVE.load(Relaxed).is_null()
}

#[inline]
fn with_reserve(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let start = allocate();
    if start.is_null() { spend(&allocate) } else { start }
}

#[cold]
fn spend(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    let _changing = CHANGING.lock();
    let block = RESERVE.swap(null_mut(), Relaxed);
    if !block.is_null() {
        // SAFETY: `refill` allocated it, and the swap took the only pointer to it.
        unsafe { System.dealloc(block, BLOCK) };
    }
    allocate()
}

struct WithReserve;

// SAFETY: each method is the system allocator's, which may be called again after it has failed.
unsafe impl GlobalAlloc for WithReserve {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises the same.
        with_reserve(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises the same.
        with_reserve(|| unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises the same.
        with_reserve(|| unsafe { System.realloc(start, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller promises the same.
        unsafe { System.dealloc(start, layout) }
    }
}
