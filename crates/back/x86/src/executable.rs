//! Memory that holds [`Code`] and can run it.
#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;

use memmap2::{Mmap, MmapOptions};

use crate::Code;

/// Code in pages that are never writable and executable at once. Dropping it unmaps them.
#[derive(Debug)]
pub struct Executable {
    pages: Mmap,
    stack_bytes: usize,
    #[cfg(feature = "emulator")]
    is_emulated: bool,
}

/// The entry: four arguments, and the end of the stack to run on.
#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(u64, u64, u64, u64, *mut MaybeUninit<u8>);
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(u64, u64, u64, u64, *mut MaybeUninit<u8>);

impl Executable {
    /// Fails if this processor lacks the code's instruction set, or the system refuses executable memory.
    pub fn new(code: &Code) -> io::Result<Self> {
        if !code.isa.is_supported() {
            return Err(io::Error::new(io::ErrorKind::Unsupported, format!("the processor lacks {}", code.isa.name())));
        }
        let mut pages = MmapOptions::new().len(code.bytes.len()).populate().map_anon()?;
        pages.copy_from_slice(&code.bytes);
        Ok(Self {
            pages: pages.make_exec()?,
            stack_bytes: code.stack_bytes,
            #[cfg(feature = "emulator")]
            is_emulated: code.isa.is_emulated(),
        })
    }

    /// The least that [`Self::call`] needs.
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    /// Runs the entry function on `stack`, in the default floating-point state. Arguments past its parameters are
    /// ignored.
    ///
    /// # Safety
    /// With these arguments, the function must touch only memory that the caller may.
    ///
    /// # Panics
    /// If the stack is shorter than [`Self::stack_bytes`].
    #[inline]
    pub unsafe fn call(&self, [a, b, c, d]: [u64; 4], stack: &mut [MaybeUninit<u8>]) {
        assert!(stack.len() >= self.stack_bytes, "the stack is too short for this code");
        #[cfg(feature = "emulator")]
        if self.is_emulated {
            return crate::emulator::call(&self.pages, [a, b, c, d]);
        }
        // SAFETY: compiled code starts with an `Entry`, for an instruction set that `new` found. It stays inside the
        // stack that was just measured, and the caller vouches for its other accesses.
        unsafe {
            let entry = std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr());
            entry(a, b, c, d, stack.as_mut_ptr_range().end);
        }
    }
}
