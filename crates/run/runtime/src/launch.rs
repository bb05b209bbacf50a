//! A launch: its arguments and range, and the form in which a device gets it.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use cruller_ir::kernel::ImageDescriptor;
use smallvec::SmallVec;

use crate::cuda::Turn;
use crate::printf::PrintfBuffer;
use crate::{Buffer, Context, Device, Image, Kernel, Result, Sampler};

/// The most items of a group whose size is left to us. Every device takes that many.
const CHOSEN_GROUP_LIMIT: usize = 256;

/// What a kernel gets for one parameter.
#[derive(Clone)]
pub enum Argument {
    /// The bytes of a scalar, vector or struct.
    Value(SmallVec<[u8; 16]>),
    /// A global or constant pointer to the start of a buffer.
    Buffer(Arc<Buffer>),
    /// See [`Context::pointer_argument`].
    Pointer {
        /// Where it points.
        address: usize,
        /// The shared allocation that it points into, if any.
        within: Option<Arc<Buffer>>,
        /// Whether the host may use that while the kernel runs.
        concurrent: bool,
    },
    /// This many bytes of local memory for each group.
    Local(usize),
    /// An image of the kind that the parameter declares.
    Image(Arc<Image>),
    /// A `sampler_t`.
    Sampler(Sampler),
}

/// One for each of a kernel's parameters. Most lists need no allocation.
pub type Arguments = SmallVec<[Argument; 12]>;

impl Argument {
    /// A null pointer.
    pub const NULL: Argument = Argument::Pointer { address: 0, within: None, concurrent: false };

    /// A scalar, a vector (as an array; three elements take the room of four) or a struct.
    pub fn value<T: Pod>(value: T) -> Argument {
        Argument::Value(bytemuck::bytes_of(&value).into())
    }

    /// Whether any memory that it points to was allocated here, and is left alone by the host during a launch.
    pub(crate) fn is_own(&self) -> bool {
        match self {
            Argument::Pointer { address, within, concurrent } => *address == 0 || within.is_some() && !concurrent,
            _ => self.buffer().is_none_or(Buffer::is_own),
        }
    }

    /// The buffer or image that it hands over.
    pub(crate) fn buffer(&self) -> Option<&Buffer> {
        match self {
            Argument::Buffer(buffer) => Some(buffer),
            Argument::Image(image) => Some(image.buffer()),
            _ => None,
        }
    }
}

impl From<&Arc<Buffer>> for Argument {
    fn from(buffer: &Arc<Buffer>) -> Argument {
        Argument::Buffer(buffer.clone())
    }
}

impl From<&Arc<Image>> for Argument {
    fn from(image: &Arc<Image>) -> Argument {
        Argument::Image(image.clone())
    }
}

/// The work-items of a launch. Past `dimensions`, sizes are 1 and offsets 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub(crate) dimensions: usize,
    pub(crate) offset: [usize; 3],
    pub(crate) global: [usize; 3],
    /// Left to the device if absent, which must then choose one that divides `global`.
    pub(crate) local: Option<[usize; 3]>,
}

impl NdRange {
    /// A range of up to three dimensions, in groups of the device's choosing.
    pub fn new(global: &[usize]) -> NdRange {
        NdRange { dimensions: global.len(), offset: [0; 3], global: padded(global, 1), local: None }
    }

    /// Sets the size of a group.
    pub fn with_local(self, local: &[usize]) -> NdRange {
        NdRange { local: Some(padded(local, 1)), ..self }
    }

    /// Starts the global ids at `offset`.
    pub fn with_offset(self, offset: &[usize]) -> NdRange {
        NdRange { offset: padded(offset, 0), ..self }
    }

    /// The size of a group on a device with `lanes` items to a sub-group.
    ///
    /// If it is left to us, it has the largest sides that divide the range, in whole sub-groups where they can be.
    pub(crate) fn group_size(&self, lanes: usize) -> [usize; 3] {
        self.local.unwrap_or_else(|| {
            let mut room = CHOSEN_GROUP_LIMIT;
            self.global.map(|size| {
                let step = if size.is_multiple_of(lanes) && room >= lanes { lanes } else { 1 };
                let mut sides = (1..=room.min(size) / step).map(|count| count * step);
                let side = sides.rfind(|&side| size.is_multiple_of(side)).unwrap_or(1);
                room /= side;
                side
            })
        })
    }
}

fn padded(values: &[usize], rest: usize) -> [usize; 3] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(rest))
}

/// The little-endian number that the first eight bytes, or fewer, stand for.
pub(crate) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// An argument as addresses and bits.
pub(crate) enum Resolved<'a> {
    /// Not aligned in any way.
    Bytes(&'a [u8]),
    /// A global or constant pointer, which the application may have aligned to no more than a byte.
    Pointer {
        address: usize,
        /// The memory that it can reach: none if it is null, and all if the runtime does not know it.
        object: Range<usize>,
    },
    Local(usize),
    Image {
        descriptor: &'a ImageDescriptor,
        texels: Range<usize>,
    },
    Sampler(u32),
}

/// Everything that a device needs to run a kernel, checked and kept alive for as long as it runs.
///
/// The range is not empty. Its local size, if it has one, is the kernel's required size, if that has one, and may
/// leave smaller groups at the far edges.
pub(crate) struct Launch<'a> {
    pub context: &'a Context,
    pub kernel: &'a Kernel,
    pub arguments: &'a [Argument],
    pub range: &'a NdRange,
    /// The address of the words that [`cruller_ir::kernel::printf`] describes; zero if the kernel never prints.
    pub printf_buffer: usize,
    /// On a device that has streams.
    pub turn: Option<&'a Turn<'a>>,
}

impl Launch<'_> {
    /// One for each of the kernel's parameters.
    #[inline]
    pub fn resolved_arguments(&self) -> impl Iterator<Item = Resolved<'_>> {
        self.arguments.iter().map(|argument| match argument {
            Argument::Value(bytes) => Resolved::Bytes(bytes),
            Argument::Buffer(buffer) => {
                Resolved::Pointer { address: buffer.addresses().start, object: buffer.addresses() }
            }
            &Argument::Pointer { address, ref within, .. } => {
                let unknown = if address == 0 { 0..0 } else { 0..usize::MAX };
                Resolved::Pointer { address, object: within.as_ref().map_or(unknown, |buffer| buffer.addresses()) }
            }
            &Argument::Local(size) => Resolved::Local(size),
            Argument::Image(image) => {
                Resolved::Image { descriptor: image.descriptor(), texels: image.buffer().addresses() }
            }
            Argument::Sampler(sampler) => Resolved::Sampler(sampler.bits()),
        })
    }

    /// Runs it, and hands what it printed to the context.
    pub fn run_on(mut self, device: &Device) -> Result<()> {
        let printed = self.kernel.prints().then(PrintfBuffer::new).transpose()?;
        self.printf_buffer = printed.as_ref().map_or(0, PrintfBuffer::address);
        let outcome = device.launch(&self);
        if let Some(printed) = printed {
            self.context.print(&printed.format(self.kernel.globals()));
        }
        outcome
    }
}
