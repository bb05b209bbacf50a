//! Gathers the words that a kernel's code reads.

use std::ptr;

use cruller_ir::kernel::{ArgumentKind, ImageDescriptor, ImageField, Query};
use cruller_kernel::cpu::{BUFFER_PADDING, Input, Interface};
use smallvec::SmallVec;

use super::shape::{Geometry, Part};
use crate::launch::{Launch, Resolved, word};

/// The alignment of a struct or `local` argument: that of the widest type.
const ALIGNMENT: usize = 128;

pub struct Inputs {
    pub words: SmallVec<[u64; 24]>,
    /// With the `local` arguments.
    pub shared_bytes: u64,
    /// Aligned copies of the structs that the words point to.
    pub structs: Vec<Vec<u8>>,
}

impl Inputs {
    pub fn new(launch: &Launch, geometry: &Geometry, part: &Part, interface: &Interface) -> Inputs {
        let arguments: SmallVec<[Resolved; 12]> = launch.resolved_arguments().collect();
        let local_offset = |end: usize| {
            let sizes = arguments[..end].iter().filter_map(|argument| match argument {
                &Resolved::Local(size) => Some(size),
                _ => None,
            });
            sizes.chain([interface.shared_bytes as usize]).map(|size| size.next_multiple_of(ALIGNMENT) as u64).sum()
        };
        let (shared_bytes, mut structs) = (local_offset(arguments.len()), Vec::new());
        let word_for = |input: &Input| match *input {
            Input::Argument { index, offset } => match arguments[index as usize] {
                Resolved::Bytes(bytes)
                    if launch.kernel.signature().arguments[index as usize].kind == ArgumentKind::Struct =>
                {
                    let mut copy = vec![0; bytes.len() + ALIGNMENT + 2 * BUFFER_PADDING];
                    let start = copy.as_ptr().align_offset(ALIGNMENT) + BUFFER_PADDING;
                    copy[start..][..bytes.len()].copy_from_slice(bytes);
                    let address = copy.as_ptr().expose_provenance() + start;
                    structs.push(copy);
                    address as u64
                }
                Resolved::Bytes(bytes) => word(&bytes[offset as usize..]),
                Resolved::Pointer { address, .. } => address as u64,
                Resolved::Image { descriptor, .. } => ptr::from_ref(descriptor).expose_provenance() as u64,
                Resolved::Sampler(bits) => bits.into(),
                Resolved::Local(_) => unreachable!("a local argument is an offset"),
            },
            Input::LocalOffset { index } => local_offset(index as usize),
            Input::Image { index, field } => match arguments[index as usize] {
                Resolved::Image { descriptor, .. } => image_field(descriptor, field),
                _ => unreachable!("the arguments have been checked"),
            },
            Input::Query { query, dimension } => {
                let dimension = usize::from(dimension);
                match query {
                    Query::GlobalSize => geometry.global[dimension],
                    Query::GlobalOffset => geometry.offset[dimension],
                    Query::GroupCount => geometry.global[dimension].div_ceil(geometry.group[dimension]),
                    Query::Dimensions => launch.range.dimensions as u64,
                    _ => unreachable!("the code knows its ids and its group"),
                }
            }
            Input::Origin { dimension } => part.origin[usize::from(dimension)],
            Input::SharedBytes => shared_bytes,
            Input::PrintfBuffer => launch.printf_buffer as u64,
        };
        Inputs { words: interface.inputs.iter().map(word_for).collect(), shared_bytes, structs }
    }
}

fn image_field(image: &ImageDescriptor, field: ImageField) -> u64 {
    match field {
        ImageField::Data => image.data,
        ImageField::RowPitch => image.row_pitch,
        ImageField::SlicePitch => image.slice_pitch,
        ImageField::Width => image.width.into(),
        ImageField::Height => image.height.into(),
        ImageField::Depth => image.depth.into(),
        ImageField::Order => image.order.into(),
        ImageField::DataType => image.data_type.into(),
    }
}
