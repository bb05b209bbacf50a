//! Memory that holds [`Code`] and can run it.
#![allow(unsafe_code, reason = "it runs generated code")]

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;

use corosensei::stack::{STACK_ALIGNMENT, Stack, StackPointer};
use memmap2::{Mmap, MmapOptions};

use crate::Code;

/// Room on the stack for the routines that the code calls, and for a signal handler that interrupts it.
const SPARE_STACK_BYTES: usize = 64 << 10;

/// Code in pages that are never writable and executable at once. Dropping it unmaps them.
#[derive(Debug)]
pub struct Executable {
    pages: Mmap,
    stack_bytes: usize,
}

type Entry = unsafe extern "C" fn(u64, u64, u64, u64);

impl Executable {
    /// Fails if the system refuses executable memory.
    pub fn new(code: &Code) -> io::Result<Self> {
        let mut pages = MmapOptions::new().len(code.bytes.len()).populate().map_anon()?;
        pages.copy_from_slice(&code.bytes);
        let pages = pages.make_exec()?;
        #[cfg(not(target_arch = "x86_64"))]
        clear_instruction_cache(&pages);
        Ok(Self { pages, stack_bytes: code.frame_bytes + SPARE_STACK_BYTES })
    }

    /// The least that [`Self::call`] needs.
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    /// Runs the entry function on `stack`. Arguments past its parameters are ignored.
    ///
    /// # Safety
    /// With these arguments, the function must touch only memory that the caller may.
    ///
    /// # Panics
    /// If the stack is shorter than [`Self::stack_bytes`].
    #[inline]
    pub unsafe fn call(&self, [a, b, c, d]: [u64; 4], stack: &mut [MaybeUninit<u8>]) {
        assert!(stack.len() >= self.stack_bytes, "the stack is too short for this code");
        // SAFETY: the barrier only drops what this core fetched before another one wrote the code.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        // SAFETY: compiled code starts with an `Entry` for this processor. It stays inside the stack that was just
        // measured, and the caller vouches for its other accesses.
        corosensei::on_stack(Borrowed(stack.as_mut_ptr_range()), || unsafe {
            std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr())(a, b, c, d);
        });
    }
}

/// Only x86 fetches instructions through the data that it has just written.
#[cfg(not(target_arch = "x86_64"))]
fn clear_instruction_cache(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let Range { start, end } = code.as_ptr_range();
    // SAFETY: the range is mapped, and no byte of it changes.
    unsafe { __clear_cache(start, end) }
}

/// The caller's memory, as a stack.
struct Borrowed(Range<*mut MaybeUninit<u8>>);

impl Borrowed {
    fn pointer(address: usize) -> StackPointer {
        StackPointer::new(address).expect("a stack is not at the null address")
    }
}

// SAFETY: both ends are aligned and inside the memory. It needs no guard page, as the code's depth is known.
unsafe impl Stack for Borrowed {
    fn base(&self) -> StackPointer {
        Self::pointer(self.0.end.expose_provenance() / STACK_ALIGNMENT * STACK_ALIGNMENT)
    }

    fn limit(&self) -> StackPointer {
        Self::pointer(self.0.start.expose_provenance().next_multiple_of(STACK_ALIGNMENT))
    }
}
