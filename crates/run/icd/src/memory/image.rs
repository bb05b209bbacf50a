//! Making images, and asking about them and their formats.

use runtime::{Buffer, Format, Image, ImageKind, Layout, Region};

use super::{Access, Contents, Flags, Memory};
use crate::boundary::*;
use crate::context::Context;

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
];

pub fn type_of(kind: ImageKind) -> cl_mem_object_type {
    KINDS[kind as usize].0
}

fn kind_of(ty: cl_mem_object_type) -> Option<ImageKind> {
    KINDS.iter().find_map(|&(known, kind)| (known == ty).then_some(kind))
}

fn describe(format: Format) -> cl_image_format {
    cl_image_format { image_channel_order: format.order as u32, image_channel_data_type: format.channel as u32 }
}

fn supported(kind: ImageKind, flags: Flags) -> impl Iterator<Item = Format> {
    Format::supported(kind).filter(move |format| format.is_writable() || !flags.lets_kernels(Access::Write))
}

/// A format that the specification knows, whether or not we support it.
#[derive(Clone, Copy)]
pub struct KnownFormat(cl_channel_order, cl_channel_type);

impl FromC for KnownFormat {
    type Raw = *const cl_image_format;

    unsafe fn from_c(raw: Self::Raw) -> Result<Self> {
        // SAFETY: it is null or leads to a format.
        let format = unsafe { raw.as_ref() }.map(|it| KnownFormat(it.image_channel_order, it.image_channel_data_type));
        let is_known = |&KnownFormat(order, channel): &Self| {
            let is_packed = (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&channel);
            (CL_R..=CL_ABGR).contains(&order)
                && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel)
                && is_packed == [CL_RGB, CL_RGBx].contains(&order)
        };
        format.filter(is_known).ok_or(Code(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))
    }
}

/// What a `cl_image_desc` says.
pub struct Shape<'a> {
    kind: ImageKind,
    size: Triple,
    pitches: [usize; 2],
    parent: Option<&'a Memory>,
}

impl FromC for Shape<'_> {
    type Raw = *const cl_image_desc;

    unsafe fn from_c(raw: Self::Raw) -> Result<Self> {
        let invalid = Code(CL_INVALID_IMAGE_DESCRIPTOR);
        // SAFETY: it is null or leads to a description.
        let it = unsafe { raw.as_ref() }.filter(|it| it.num_mip_levels == 0 && it.num_samples == 0).ok_or(invalid)?;
        let kind = kind_of(it.image_type).ok_or(invalid)?;
        let [height, depth] = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => [1, 1],
            ImageKind::D1Array => [it.image_array_size, 1],
            ImageKind::D2 => [it.image_height, 1],
            ImageKind::D2Array => [it.image_height, it.image_array_size],
            ImageKind::D3 => [it.image_height, it.image_depth],
        };
        // SAFETY: it is null or a live handle.
        let parent = unsafe { Option::from_c(it.buffer) }.map_err(|_| invalid)?;
        require(kind == ImageKind::D2 || parent.is_some() == (kind == ImageKind::D1Buffer), invalid.0)?;
        let pitches = [it.image_row_pitch, it.image_slice_pitch];
        Ok(Shape { kind, size: [it.image_width, height, depth], pitches, parent })
    }
}

impl Shape<'_> {
    fn layout(&self, format: Format) -> Result<Layout> {
        let [row_pitch, slice_pitch] = self.pitches;
        let layout = self.kind.layout(format, self.size, row_pitch, slice_pitch).ok();
        let is_whole = |layout: &Layout| layout.row_pitch().is_multiple_of(format.texel_size());
        layout.filter(is_whole).ok_or(Code(CL_INVALID_IMAGE_DESCRIPTOR))
    }

    /// An image over the bytes of a buffer, or of an image with texels of the same size.
    fn view_of(&self, parent: &Memory, format: Format) -> Result<Arc<Image>> {
        let mut pitches = [self.layout(format)?.row_pitch(), 0];
        if let Contents::Image(other) = &parent.contents {
            require((other.kind(), other.size()) == (self.kind, self.size), CL_INVALID_IMAGE_DESCRIPTOR)?;
            let texel = |format: Format| (format.channel, format.texel_size());
            require(texel(other.format()) == texel(format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
            pitches[0] = other.layout().row_pitch();
        }
        Image::over(parent.bytes(), self.kind, format, self.size, pitches).map_err(|_| Code(CL_INVALID_IMAGE_SIZE))
    }
}

api!(
    fn clCreateImageWithProperties(
        context: &Context,
        properties: Properties<cl_mem_properties>,
        flags: Flags,
        known: KnownFormat,
        shape: Shape,
        host: *mut c_void,
    ) -> Created<Memory> {
        properties.values([], CL_INVALID_PROPERTY)?;
        flags.check_host_pointer(host)?;
        let Shape { kind, size, pitches, parent } = shape;
        let flags = parent.map_or(Ok(flags), |parent| flags.within(parent.flags))?;
        let format = supported(kind, flags).find(|it| (it.order as u32, it.channel as u32) == (known.0, known.1));
        let format = format.ok_or(Code(CL_IMAGE_FORMAT_NOT_SUPPORTED))?;
        kind.check(format, size)?;
        let layout = shape.layout(format)?;
        require(context.can_allocate(layout.volume()), CL_INVALID_IMAGE_SIZE)?;

        let image = if let Some(parent) = parent {
            context.check_same(&parent.context)?;
            shape.view_of(parent, format)?
        } else if host.is_null() {
            require(pitches == [0, 0], CL_INVALID_IMAGE_DESCRIPTOR)?;
            Image::new(kind, format, size)?
        } else if flags.uses_host_memory() {
            // SAFETY: the application lends the texels, laid out so, for the life of the image.
            Image::over(&unsafe { Buffer::from_raw(host.cast(), layout.span()) }, kind, format, size, pitches)?
        } else {
            // SAFETY: the application gives the texels to copy, laid out so.
            let texels = unsafe { Region::from_raw(host.cast(), layout) };
            Image::over(&Buffer::copy_of(&texels)?, kind, format, size, [0, 0])?
        };
        Ok(Memory::create(context, Contents::Image(image), flags, parent, properties))
    }

    fn clCreateImage(
        context: &Context,
        flags: Flags,
        format: KnownFormat,
        shape: Shape,
        host: *mut c_void,
    ) -> Created<Memory> {
        clCreateImageWithProperties(context, Properties::default(), flags, format, shape, host)
    }

    fn clCreateImage2D(
        context: &Context,
        flags: Flags,
        format: KnownFormat,
        width: usize,
        height: usize,
        row_pitch: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        let shape = Shape { kind: ImageKind::D2, size: [width, height, 1], pitches: [row_pitch, 0], parent: None };
        clCreateImage(context, flags, format, shape, host).map_err(before_descriptors)
    }

    fn clCreateImage3D(
        context: &Context,
        flags: Flags,
        format: KnownFormat,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
        let shape = Shape { kind: ImageKind::D3, size, pitches, parent: None };
        clCreateImage(context, flags, format, shape, host).map_err(before_descriptors)
    }

    fn clGetSupportedImageFormats(
        _context: &Context,
        flags: cl_mem_flags,
        ty: cl_mem_object_type,
        results: Results<cl_image_format>,
    ) -> Result<()> {
        let flags = Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let formats = Vec::from_iter(supported(kind_of(ty).ok_or(Code(CL_INVALID_VALUE))?, flags));
        results.set(formats.into_iter().map(describe));
        Ok(())
    }

    fn clGetImageInfo(memory: &Memory, name: cl_image_info, reply: Reply) -> Result<()> {
        let image = memory.image(&memory.context)?;
        let [width, second, third] = image.size();
        let [height, depth, layers] = match image.kind() {
            ImageKind::D1 | ImageKind::D1Buffer => [0, 0, 0],
            ImageKind::D1Array => [0, 0, second],
            ImageKind::D2 => [second, 0, 0],
            ImageKind::D2Array => [second, 0, third],
            ImageKind::D3 => [second, third, 0],
        };
        match name {
            CL_IMAGE_FORMAT => reply.array(&[describe(image.format())]),
            CL_IMAGE_ELEMENT_SIZE => reply.size(image.format().texel_size()),
            CL_IMAGE_ROW_PITCH => reply.size(image.layout().row_pitch()),
            CL_IMAGE_SLICE_PITCH => reply.size(slice_pitch(image)),
            CL_IMAGE_WIDTH => reply.size(width),
            CL_IMAGE_HEIGHT => reply.size(height),
            CL_IMAGE_DEPTH => reply.size(depth),
            CL_IMAGE_ARRAY_SIZE => reply.size(layers),
            CL_IMAGE_BUFFER => reply.optional_handle(memory.parent.as_deref()),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => reply.uint(0),
            _ => Reply::UNKNOWN,
        }
    }
);

/// As the application sees it: zero unless the image has slices or layers.
pub fn slice_pitch(image: &Image) -> usize {
    if image.kind().has_slices() { image.descriptor().slice_pitch as usize } else { 0 }
}

/// The code that OpenCL 1.1 gave, for the calls that date from then.
fn before_descriptors(code: Code) -> Code {
    if code.0 == CL_INVALID_IMAGE_DESCRIPTOR { Code(CL_INVALID_IMAGE_SIZE) } else { code }
}
