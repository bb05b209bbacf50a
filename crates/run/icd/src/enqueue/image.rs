//! Reading, writing, copying and filling images.

use runtime::{ChannelOrder, Command, Image, Layout, Region};

use super::buffer::disjoint_copy;
use super::{HostSource, HostTarget};
use crate::boundary::*;
use crate::memory::{Access, Memory};
use crate::queue::{Order, Queue};

/// A box of texels that the host reads or writes, and the layout of the host's copy.
fn host_region(
    queue: &Queue,
    memory: &Memory,
    [origin, size]: [Triple; 2],
    [row_pitch, slice_pitch]: [usize; 2],
    access: Access,
) -> Result<(Region, Layout)> {
    let image = memory.image(&queue.context)?;
    let region = image.region(origin, size)?;
    memory.flags.check_host(access)?;
    Ok((region, image.kind().layout(image.format(), size, row_pitch, slice_pitch)?))
}

/// A box of texels, and the same without gaps in a buffer.
fn with_buffer(
    queue: &Queue,
    image: &Memory,
    [origin, size]: [Triple; 2],
    buffer: &Memory,
    offset: usize,
) -> Result<[Region; 2]> {
    let texels = image.image(&queue.context)?.region(origin, size)?;
    let bytes = buffer.buffer(&queue.context)?.region(offset, texels.layout().packed())?;
    Ok([texels, bytes])
}

/// Four components, or for a depth image only one.
fn color(image: &Image, color: HostSource) -> [u32; 4] {
    let count = if image.format().order == ChannelOrder::Depth { 1 } else { 4 };
    // SAFETY: the application gives this many components.
    let component = |index| unsafe { color.0.cast::<u32>().add(index).read_unaligned() };
    std::array::from_fn(|index| if index < count { component(index) } else { 0 })
}

api!(
    fn clEnqueueReadImage(
        queue: &Queue,
        image: &Memory,
        blocking: bool,
        origin: Triple,
        size: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host: HostTarget,
        order: Order,
    ) -> Result<()> {
        let (source, layout) = host_region(queue, image, [origin, size], [row_pitch, slice_pitch], Access::Read)?;
        queue.enqueue(CL_COMMAND_READ_IMAGE, Command::copy(source, host.region(0, layout))?, order.blocking(blocking))
    }

    fn clEnqueueWriteImage(
        queue: &Queue,
        image: &Memory,
        blocking: bool,
        origin: Triple,
        size: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host: HostSource,
        order: Order,
    ) -> Result<()> {
        let (target, layout) = host_region(queue, image, [origin, size], [row_pitch, slice_pitch], Access::Write)?;
        queue.enqueue(CL_COMMAND_WRITE_IMAGE, Command::copy(host.region(0, layout), target)?, order.blocking(blocking))
    }

    fn clEnqueueCopyImage(
        queue: &Queue,
        source: &Memory,
        target: &Memory,
        source_origin: Triple,
        target_origin: Triple,
        size: Triple,
        order: Order,
    ) -> Result<()> {
        let (source, target) = (source.image(&queue.context)?, target.image(&queue.context)?);
        require(source.format() == target.format(), CL_IMAGE_FORMAT_MISMATCH)?;
        let copy = disjoint_copy(source.region(source_origin, size)?, target.region(target_origin, size)?)?;
        queue.enqueue(CL_COMMAND_COPY_IMAGE, copy, order)
    }

    fn clEnqueueCopyImageToBuffer(
        queue: &Queue,
        image: &Memory,
        buffer: &Memory,
        origin: Triple,
        size: Triple,
        offset: usize,
        order: Order,
    ) -> Result<()> {
        let [texels, bytes] = with_buffer(queue, image, [origin, size], buffer, offset)?;
        queue.enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Command::copy(texels, bytes)?, order)
    }

    fn clEnqueueCopyBufferToImage(
        queue: &Queue,
        buffer: &Memory,
        image: &Memory,
        offset: usize,
        origin: Triple,
        size: Triple,
        order: Order,
    ) -> Result<()> {
        let [texels, bytes] = with_buffer(queue, image, [origin, size], buffer, offset)?;
        queue.enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Command::copy(bytes, texels)?, order)
    }

    fn clEnqueueFillImage(
        queue: &Queue,
        image: &Memory,
        given: HostSource,
        origin: Triple,
        size: Triple,
        order: Order,
    ) -> Result<()> {
        let image = image.image(&queue.context)?;
        let fill = Command::fill(image.region(origin, size)?, image.format().encode(color(image, given))?)?;
        queue.enqueue(CL_COMMAND_FILL_IMAGE, fill, order)
    }
);
