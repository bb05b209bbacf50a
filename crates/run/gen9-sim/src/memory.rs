//! Host memory that kernels may reach, and the only code that touches it.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

/// Bytes that a kernel may read and write. The default is none, at address zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Memory<'a> {
    start: usize,
    size: usize,
    /// Like a slice of cells, it may be copied but not shared between threads.
    borrow: PhantomData<&'a [std::cell::Cell<u8>]>,
}

impl<'a> Memory<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr().expose_provenance(), size: bytes.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Whichever of the addresses a kernel uses must be valid for that use, with exposed provenance, during `'a`.
    pub unsafe fn from_addresses(addresses: Range<usize>) -> Self {
        Self { start: addresses.start, size: addresses.len(), borrow: PhantomData }
    }

    pub fn address(self) -> u64 {
        self.start as u64
    }

    pub(crate) fn size(self) -> usize {
        self.size
    }

    /// The part at an offset, if it lies inside.
    pub(crate) fn part(self, offset: u64, size: usize) -> Option<Self> {
        let fits = offset.checked_add(size as u64)? <= self.size as u64;
        fits.then(|| Self { start: self.start + offset as usize, size, borrow: PhantomData })
    }

    /// The part at an address, if it lies inside.
    pub(crate) fn at(self, address: u64, size: usize) -> Option<Self> {
        self.part(address.checked_sub(self.address())?, size)
    }

    pub(crate) fn read(self, to: &mut [u8]) {
        assert!(to.len() <= self.size);
        // SAFETY: the constructors promise that the bytes are valid, and no more than they hold are read.
        unsafe { ptr::copy(ptr::with_exposed_provenance(self.start), to.as_mut_ptr(), to.len()) }
    }

    pub(crate) fn write(self, from: &[u8]) {
        assert!(from.len() <= self.size);
        // SAFETY: as in `read`.
        unsafe { ptr::copy(from.as_ptr(), ptr::with_exposed_provenance_mut(self.start), from.len()) }
    }

    /// The whole as a number. It has at most eight bytes.
    pub(crate) fn get(self) -> u64 {
        let mut bytes = [0; 8];
        self.read(&mut bytes[..self.size]);
        u64::from_le_bytes(bytes)
    }

    /// Stores as many of the low bytes as it holds.
    pub(crate) fn set(self, bits: u64) {
        self.write(&bits.to_le_bytes()[..self.size]);
    }
}
