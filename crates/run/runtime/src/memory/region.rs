//! Boxes of bytes. Every read, write, copy and fill, of buffers and images alike, is done on these.

use std::sync::Arc;

use super::Buffer;
use crate::{Error, Result};

/// The shape of a box of bytes: `extent` is bytes in a row, rows in a slice, and slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    extent: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

impl Layout {
    /// One row of `size` bytes.
    pub fn linear(size: usize) -> Layout {
        Layout { extent: [size, 1, 1], row_pitch: size, slice_pitch: size }
    }

    /// Rows and slices that start the given numbers of bytes apart. A pitch of zero leaves no gaps.
    pub fn pitched(extent: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
        let at_least = |pitch, least| match pitch {
            0 => Ok(least),
            _ if pitch >= least => Ok(pitch),
            _ => Err(Error::InvalidLayout),
        };
        let row_pitch = at_least(row_pitch, extent[0])?;
        let slice_pitch = at_least(slice_pitch, row_pitch.checked_mul(extent[1]).ok_or(Error::OutOfBounds)?)?;
        slice_pitch.checked_mul(extent[2]).ok_or(Error::OutOfBounds)?;
        if extent.contains(&0) { Err(Error::InvalidLayout) } else { Ok(Layout { extent, row_pitch, slice_pitch }) }
    }

    /// The same box without gaps.
    pub fn packed(&self) -> Layout {
        Layout { extent: self.extent, row_pitch: self.extent[0], slice_pitch: self.extent[0] * self.extent[1] }
    }

    /// Bytes in a row, rows in a slice, and slices.
    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    /// Bytes from the start of one row to the start of the next.
    pub fn row_pitch(&self) -> usize {
        self.row_pitch
    }

    /// Bytes from the start of one slice to the start of the next.
    pub fn slice_pitch(&self) -> usize {
        self.slice_pitch
    }

    /// The offset of a byte, row and slice, which may lie outside the box.
    pub fn offset_of(&self, [byte, row, slice]: [usize; 3]) -> Result<usize> {
        let offset = || row.checked_mul(self.row_pitch)?.checked_add(slice.checked_mul(self.slice_pitch)?);
        offset().and_then(|offset| offset.checked_add(byte)).ok_or(Error::OutOfBounds)
    }

    /// The number of bytes in the box.
    pub fn volume(&self) -> usize {
        self.extent.iter().product()
    }

    /// The number of bytes in all the slices, each with its padding.
    pub fn padded_size(&self) -> usize {
        self.slice_pitch * self.extent[2]
    }

    /// The number of bytes from the first to the last, gaps included.
    pub fn span(&self) -> usize {
        let [bytes, rows, slices] = self.extent;
        (slices - 1) * self.slice_pitch + (rows - 1) * self.row_pitch + bytes
    }
}

/// A box of bytes in a buffer, an image or the host's memory. It keeps its buffer or image alive.
#[derive(Clone)]
pub struct Region {
    address: usize,
    layout: Layout,
    owner: Option<Arc<Buffer>>,
}

impl Region {
    pub(super) fn within(owner: Arc<Buffer>, address: usize, layout: Layout) -> Region {
        Region { address, layout, owner: Some(owner) }
    }

    /// A box in the host's memory.
    ///
    /// # Safety
    /// Its bytes must stay valid, for writing too if it is a target, until the commands that use it have finished.
    pub unsafe fn from_raw(start: *const u8, layout: Layout) -> Region {
        Region { address: start.expose_provenance(), layout, owner: None }
    }

    /// Where the first byte lies in the host's address space.
    pub fn address(&self) -> usize {
        self.address
    }

    /// Its shape.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether the two have a byte in common. Boxes can interleave without touching.
    pub fn overlaps(&self, other: &Region) -> bool {
        if self.address + self.layout.span() <= other.address || other.address + other.layout.span() <= self.address {
            return false;
        }
        let (mut ours, mut theirs) = (0, 0);
        while ours < self.rows() && theirs < other.rows() {
            if self.row_address(ours) + self.layout.extent[0] <= other.row_address(theirs) {
                ours += 1;
            } else if other.row_address(theirs) + other.layout.extent[0] <= self.row_address(ours) {
                theirs += 1;
            } else {
                return true;
            }
        }
        false
    }

    pub(crate) fn owner(&self) -> Option<&Buffer> {
        self.owner.as_deref()
    }

    pub(crate) fn move_to_host(&self, may_write: bool) -> Result<()> {
        self.owner().map_or(Ok(()), |buffer| buffer.move_to_host(may_write))
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.layout.span() != self.layout.volume()
    }

    fn rows(&self) -> usize {
        self.layout.extent[1] * self.layout.extent[2]
    }

    /// Rows are numbered on through the slices.
    pub(super) fn row_address(&self, row: usize) -> usize {
        let Layout { extent: [_, rows, _], row_pitch, slice_pitch } = self.layout;
        self.address + row / rows * slice_pitch + row % rows * row_pitch
    }
}
