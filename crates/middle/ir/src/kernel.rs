//! What kernels and their runtime agree on: arguments, work-item queries, images, samplers and `printf`.

use std::mem::offset_of;

use crate::{Space, Type, keywords};

/// What makes a function a kernel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    pub required_group_size: Option<[u32; 3]>,
    /// Whether it and what it calls may take denormal floats and doubles for zeros.
    pub flushes_denormals: bool,
    /// The attributes as the source spelled them, for `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: String,
    /// The type as the source spelled it, without qualifiers.
    pub type_name: String,
    pub kind: ArgumentKind,
    /// The size that `clSetKernelArg` must give for a value or struct: 16 for a `float3`.
    pub size: u32,
    /// Of a value or struct; for a pointer, of what it points to.
    pub align: u32,
    pub qualifiers: Qualifiers,
}

keywords! {
    pub enum ArgumentKind {
        /// A scalar or vector.
        Value = "value",
        /// A struct or union. The parameter is a constant pointer to its bytes.
        Struct = "struct",
        /// A global, constant or local pointer, as the parameter's type says.
        Pointer = "pointer",
        /// An `i32` of [`sampler`] bits.
        Sampler = "sampler",
        /// Images are constant pointers to an [`ImageDescriptor`].
        Image1d = "image1d",
        Image1dBuffer = "image1d_buffer",
        Image1dArray = "image1d_array",
        Image2d = "image2d",
        Image2dDepth = "image2d_depth",
        Image2dArray = "image2d_array",
        Image2dArrayDepth = "image2d_array_depth",
        Image3d = "image3d",
    }
}

impl ArgumentKind {
    pub fn is_image(self) -> bool {
        self >= Self::Image1d
    }

    /// The axes of an image, not counting its layers.
    pub fn image_dimensions(self) -> usize {
        1 + usize::from(self >= Self::Image2d) + usize::from(self == Self::Image3d)
    }

    pub fn is_layered_image(self) -> bool {
        matches!(self, Self::Image1dArray | Self::Image2dArray | Self::Image2dArrayDepth)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u8 {
        const CONST = 1 << 0;
        const RESTRICT = 1 << 1;
        const VOLATILE = 1 << 2;
        /// An image that the kernel may read.
        const READ = 1 << 3;
        /// An image that the kernel may write.
        const WRITE = 1 << 4;
    }
}

keywords! {
    /// What a work-item can ask about itself and its launch. Past the third dimension, sizes are 1 and the rest 0.
    pub enum Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// Smaller than the enqueued size in the last group of a range that it does not divide.
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        GroupCount = "group_count",
        GlobalOffset = "global_offset",
        Dimensions = "dimensions",
        /// Sub-groups are runs of this many items, in the order of their linear local ids.
        MaxSubgroupSize = "max_subgroup_size",
    }
}

impl Query {
    pub fn has_dimension(self) -> bool {
        self < Self::Dimensions
    }

    /// The answer for a dimension past the third.
    pub fn beyond_range(self) -> u64 {
        matches!(self, Self::GlobalSize | Self::LocalSize | Self::EnqueuedLocalSize | Self::GroupCount).into()
    }
}

keywords! {
    /// The `native_` functions that GPUs have instructions for.
    pub enum Native {
        Exp2 = "exp2",
        Log2 = "log2",
        Sin = "sin",
        Cos = "cos",
    }
}

/// An image as a kernel sees it. Texel `(x, y, z)` is at `data + z * slice_pitch + y * row_pitch + x * texel size`,
/// and the layer of any array, one-dimensional too, is its `z`. Unused extents are 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageDescriptor {
    pub data: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub width: u32,
    pub height: u32,
    /// The depth, or the number of layers.
    pub depth: u32,
    /// A `cl_channel_order`.
    pub order: u32,
    /// A `cl_channel_type`.
    pub data_type: u32,
}

keywords! {
    pub enum ImageField {
        Data = "data",
        RowPitch = "row_pitch",
        SlicePitch = "slice_pitch",
        Width = "width",
        Height = "height",
        Depth = "depth",
        Order = "order",
        DataType = "data_type",
    }
}

impl ImageField {
    /// Its offset in an [`ImageDescriptor`], and its type.
    pub fn layout(self) -> (usize, Type) {
        match self {
            Self::Data => (offset_of!(ImageDescriptor, data), Type::Ptr(Space::Global)),
            Self::RowPitch => (offset_of!(ImageDescriptor, row_pitch), Type::I64),
            Self::SlicePitch => (offset_of!(ImageDescriptor, slice_pitch), Type::I64),
            Self::Width => (offset_of!(ImageDescriptor, width), Type::I32),
            Self::Height => (offset_of!(ImageDescriptor, height), Type::I32),
            Self::Depth => (offset_of!(ImageDescriptor, depth), Type::I32),
            Self::Order => (offset_of!(ImageDescriptor, order), Type::I32),
            Self::DataType => (offset_of!(ImageDescriptor, data_type), Type::I32),
        }
    }
}

/// The bits of a sampler, which are those of OpenCL C's `CLK_` constants.
pub mod sampler {
    pub const NORMALIZED_COORDS: u32 = 1;
    /// The bits that hold the addressing mode.
    pub const ADDRESS_BITS: u32 = 14;
    pub const ADDRESS_NONE: u32 = 0;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 2;
    pub const ADDRESS_CLAMP: u32 = 4;
    pub const ADDRESS_REPEAT: u32 = 6;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 8;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}

/// The buffer that `printf` fills and the host formats, counted in 64-bit words.
///
/// Word [`USED`](printf::USED) counts the words that records have claimed, and may run past word
/// [`CAPACITY`](printf::CAPACITY); records start at word [`HEADER`](printf::HEADER), and one that does not fit writes
/// only a zero length, if that fits. A record is its length, the address of its format, and then for each argument a
/// [`tag`](printf::tag) and a word for each lane, holding the lane's bits.
pub mod printf {
    use crate::{Scalar, Type};

    pub const USED: usize = 0;
    pub const CAPACITY: usize = 1;
    pub const HEADER: usize = 2;

    /// Describes an argument. A pointer counts as an `i64`.
    pub fn tag(ty: Type) -> u64 {
        (ty.scalar().unwrap_or(Scalar::I64) as u64) << 8 | u64::from(ty.lanes())
    }

    /// The scalar and the number of lanes that a tag describes.
    pub fn untag(tag: u64) -> Option<(Scalar, u8)> {
        Some((*Scalar::ALL.get((tag >> 8) as usize)?, tag as u8))
    }
}
