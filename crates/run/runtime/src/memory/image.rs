//! Images: buffers with a shape and a texel format, stored row by row.

use std::sync::Arc;

use cruller_ir::kernel::ImageDescriptor;

use super::{Buffer, Format, Layout, Region};
use crate::{Error, Result};

/// Sizes and coordinates have three parts, and an array's layer follows its last dimension. Unused sizes are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    D1,
    /// One-dimensional, and as long as a buffer can be.
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageKind {
    /// The most texels or layers along each axis.
    pub const fn max_size(self) -> [usize; 3] {
        const SIDE: usize = 16384;
        const LAYERS: usize = 2048;
        match self {
            ImageKind::D1 => [SIDE, 1, 1],
            ImageKind::D1Buffer => [1 << 27, 1, 1],
            ImageKind::D1Array => [SIDE, LAYERS, 1],
            ImageKind::D2 => [SIDE, SIDE, 1],
            ImageKind::D2Array => [SIDE, SIDE, LAYERS],
            ImageKind::D3 => [2048; 3],
        }
    }

    /// Whether a slice pitch means anything for it.
    pub fn has_slices(self) -> bool {
        matches!(self, ImageKind::D1Array | ImageKind::D2Array | ImageKind::D3)
    }

    /// Lays out `size` texels with OpenCL's pitches, of which zero leaves no gaps.
    ///
    /// The layers of a one-dimensional array become rows, so that coordinates mean the same for every kind.
    pub fn layout(self, format: Format, size: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
        let extent = [size[0].checked_mul(format.texel_size()).ok_or(Error::OutOfBounds)?, size[1], size[2]];
        match self {
            ImageKind::D1Array if slice_pitch != 0 => Layout::pitched(extent, slice_pitch, 0),
            ImageKind::D2Array | ImageKind::D3 => Layout::pitched(extent, row_pitch, slice_pitch),
            _ => Layout::pitched(extent, row_pitch, 0),
        }
    }

    /// Whether an image of this kind can have this format and size.
    pub fn check(self, format: Format, size: [usize; 3]) -> Result<()> {
        if !Format::supported(self).any(|supported| supported == format) {
            return Err(Error::UnsupportedFormat);
        }
        let fits = size.iter().zip(self.max_size()).all(|(size, max)| (1..=max).contains(size));
        if fits { Ok(()) } else { Err(Error::InvalidImageSize) }
    }
}

/// Texels that kernels read and write through OpenCL C's image functions.
pub struct Image {
    kind: ImageKind,
    format: Format,
    size: [usize; 3],
    layout: Layout,
    buffer: Arc<Buffer>,
    descriptor: ImageDescriptor,
}

impl Image {
    /// An image whose bytes are zero.
    pub fn new(kind: ImageKind, format: Format, size: [usize; 3]) -> Result<Arc<Image>> {
        kind.check(format, size)?;
        Image::over(&Buffer::new(kind.layout(format, size, 0, 0)?.span())?, kind, format, size, [0, 0])
    }

    /// An image that shares the bytes of `buffer`, with the given row and slice pitches.
    pub fn over(
        buffer: &Arc<Buffer>,
        kind: ImageKind,
        format: Format,
        size: [usize; 3],
        [row_pitch, slice_pitch]: [usize; 2],
    ) -> Result<Arc<Image>> {
        kind.check(format, size)?;
        let layout = kind.layout(format, size, row_pitch, slice_pitch)?;
        let buffer = buffer.sub_buffer(0, layout.span())?;
        // To a kernel, the layer of any array is its third coordinate.
        let (height, depth, slice_pitch) = match kind {
            ImageKind::D1Array => (1, size[1], layout.row_pitch()),
            _ => (size[1], size[2], layout.slice_pitch()),
        };
        let descriptor = ImageDescriptor {
            data: buffer.addresses().start as u64,
            row_pitch: layout.row_pitch() as u64,
            slice_pitch: slice_pitch as u64,
            width: size[0] as u32,
            height: height as u32,
            depth: depth as u32,
            order: format.order as u32,
            data_type: format.channel as u32,
        };
        Ok(Arc::new(Image { kind, format, size, layout, buffer, descriptor }))
    }

    /// How many dimensions it has, and whether it is an array.
    pub fn kind(&self) -> ImageKind {
        self.kind
    }

    /// What its texels are made of.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Texels or layers along each axis.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Where its rows and slices lie in [`Image::buffer`].
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The bytes, from the first texel to the last.
    pub fn buffer(&self) -> &Arc<Buffer> {
        &self.buffer
    }

    /// The image as a kernel sees it.
    pub fn descriptor(&self) -> &ImageDescriptor {
        &self.descriptor
    }

    /// The box of `size` texels at `origin`.
    pub fn region(&self, origin: [usize; 3], size: [usize; 3]) -> Result<Region> {
        if (0..3).any(|axis| origin[axis] > self.size[axis] || size[axis] > self.size[axis] - origin[axis]) {
            return Err(Error::OutOfBounds);
        }
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.format.texel_size(), y, z];
        let layout = Layout::pitched(in_bytes(size), self.layout.row_pitch(), self.layout.slice_pitch())?;
        self.buffer.region(self.layout.offset_of(in_bytes(origin))?, layout)
    }
}
