//! Buffers and sub-buffers.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::recycle::{Contents, Recycled};
use super::{ALIGNMENT, Layout, Region, transfer};
use crate::cuda::Mirror;
use crate::{DropHooks, Error, Result};

/// A run of bytes that kernels and commands read and write.
pub struct Buffer {
    address: usize,
    size: usize,
    mirror: Mirror,
    // Before `backing`, so that a sub-buffer's hooks run ahead of its parent's.
    hooks: DropHooks,
    backing: Backing,
}

enum Backing {
    Owned { _allocation: Recycled },
    Part { parent: Arc<Buffer> },
    Borrowed,
}

impl Buffer {
    /// A buffer of `size` zero bytes.
    pub fn new(size: usize) -> Result<Arc<Buffer>> {
        Buffer::allocate(size, ALIGNMENT, Contents::Zeros).inspect(|buffer| buffer.mirror.mark_blank())
    }

    /// Shared virtual memory.
    pub(crate) fn shared(size: usize, alignment: usize) -> Result<Arc<Buffer>> {
        Buffer::allocate(size, alignment, Contents::Zeros).inspect(|buffer| buffer.mirror.mark_shared())
    }

    fn allocate(size: usize, alignment: usize, contents: Contents) -> Result<Arc<Buffer>> {
        let allocation = Recycled::new(size, alignment, contents)?;
        Ok(Buffer::over(allocation.address(), size, Backing::Owned { _allocation: allocation }))
    }

    /// A buffer that holds a copy of `data`.
    pub fn from_slice<T: Pod>(data: &[T]) -> Result<Arc<Buffer>> {
        // SAFETY: the region is only read, and dies while `data` is still borrowed.
        Buffer::copy_of(&unsafe { Region::from_raw(data.as_ptr().cast(), Layout::linear(size_of_val(data))) })
    }

    /// A buffer that holds the bytes of `source`, without its gaps.
    pub fn copy_of(source: &Region) -> Result<Arc<Buffer>> {
        let buffer = Buffer::allocate(source.layout().volume(), ALIGNMENT, Contents::Anything)?;
        source.move_to_host(false)?;
        transfer::copy(source, &buffer.region(0, source.layout().packed())?);
        Ok(buffer)
    }

    /// A buffer that works in place on the caller's memory, which needs no particular alignment.
    ///
    /// # Safety
    /// The `size` bytes at `start` must stay valid until the buffer is dropped.
    pub unsafe fn from_raw(start: *mut u8, size: usize) -> Arc<Buffer> {
        Buffer::over(start.expose_provenance(), size, Backing::Borrowed)
    }

    /// A buffer that shares `size` bytes of this one.
    pub fn sub_buffer(self: &Arc<Self>, offset: usize, size: usize) -> Result<Arc<Buffer>> {
        Ok(Buffer::over(self.address_of(offset, size)?, size, Backing::Part { parent: self.clone() }))
    }

    fn over(address: usize, size: usize, backing: Backing) -> Arc<Buffer> {
        Arc::new(Buffer { address, size, mirror: Mirror::default(), hooks: DropHooks::default(), backing })
    }

    /// Whether its memory was allocated here, and so has padding around it.
    pub(crate) fn is_own(&self) -> bool {
        match &self.backing {
            Backing::Owned { .. } => true,
            Backing::Part { parent } => parent.is_own(),
            Backing::Borrowed => false,
        }
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Where the bytes lie in the host's address space.
    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// Calls `hook` once nothing uses the buffer any more, queued commands included.
    pub fn on_drop(&self, hook: impl FnOnce() + Send + 'static) {
        self.hooks.push(hook);
    }

    /// The `size` bytes from `offset`.
    pub fn range(self: &Arc<Self>, offset: usize, size: usize) -> Result<Region> {
        self.region(offset, Layout::linear(size))
    }

    /// The box of bytes that starts at `offset`.
    pub fn region(self: &Arc<Self>, offset: usize, layout: Layout) -> Result<Region> {
        Ok(Region::within(self.clone(), self.address_of(offset, layout.span())?, layout))
    }

    /// The buffer that it is a part of, or else itself.
    pub(crate) fn whole(&self) -> &Buffer {
        if let Backing::Part { parent } = &self.backing { parent.whole() } else { self }
    }

    pub(crate) fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    fn address_of(&self, offset: usize, size: usize) -> Result<usize> {
        let fits = offset <= self.size && size <= self.size - offset;
        fits.then(|| self.address + offset).ok_or(Error::OutOfBounds)
    }
}
