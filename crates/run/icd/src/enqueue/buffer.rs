//! Reading, writing, copying and filling buffers.

use runtime::{Command, Layout, Region};

use super::{HostSource, HostTarget};
use crate::boundary::*;
use crate::memory::{Access, Memory};
use crate::queue::{Order, Queue};

/// The offset and layout of a rectangle.
fn rectangle(origin: Triple, extent: Triple, row_pitch: usize, slice_pitch: usize) -> Result<(usize, Layout)> {
    let layout = Layout::pitched(extent, row_pitch, slice_pitch)?;
    require(layout.slice_pitch().is_multiple_of(layout.row_pitch()), CL_INVALID_VALUE)?;
    Ok((layout.offset_of(origin)?, layout))
}

fn region(queue: &Queue, memory: &Memory, (offset, layout): (usize, Layout)) -> Result<Region> {
    Ok(memory.buffer(&queue.context)?.region(offset, layout)?)
}

/// A part of a buffer that the host reads or writes.
fn host_region(queue: &Queue, memory: &Memory, place: (usize, Layout), access: Access) -> Result<Region> {
    let region = region(queue, memory, place)?;
    memory.flags.check_host(access).map(|()| region)
}

/// Unlike the runtime, OpenCL does not let a region be copied onto itself.
pub fn disjoint_copy(source: Region, target: Region) -> Result<Command> {
    require(source.address() != target.address(), CL_MEM_COPY_OVERLAP)?;
    Ok(Command::copy(source, target)?)
}

api!(
    fn clEnqueueReadBuffer(
        queue: &Queue,
        buffer: &Memory,
        blocking: bool,
        offset: usize,
        size: usize,
        host: HostTarget,
        order: Order,
    ) -> Result<()> {
        let layout = Layout::linear(size);
        let copy = Command::copy(host_region(queue, buffer, (offset, layout), Access::Read)?, host.region(0, layout))?;
        queue.enqueue(CL_COMMAND_READ_BUFFER, copy, order.blocking(blocking))
    }

    fn clEnqueueWriteBuffer(
        queue: &Queue,
        buffer: &Memory,
        blocking: bool,
        offset: usize,
        size: usize,
        host: HostSource,
        order: Order,
    ) -> Result<()> {
        let layout = Layout::linear(size);
        let copy = Command::copy(host.region(0, layout), host_region(queue, buffer, (offset, layout), Access::Write)?)?;
        queue.enqueue(CL_COMMAND_WRITE_BUFFER, copy, order.blocking(blocking))
    }

    fn clEnqueueCopyBuffer(
        queue: &Queue,
        source: &Memory,
        target: &Memory,
        source_offset: usize,
        target_offset: usize,
        size: usize,
        order: Order,
    ) -> Result<()> {
        let source = region(queue, source, (source_offset, Layout::linear(size)))?;
        let target = region(queue, target, (target_offset, Layout::linear(size)))?;
        require(size > 0, CL_INVALID_VALUE)?;
        queue.enqueue(CL_COMMAND_COPY_BUFFER, disjoint_copy(source, target)?, order)
    }

    fn clEnqueueFillBuffer(
        queue: &Queue,
        buffer: &Memory,
        pattern: HostSource,
        pattern_size: usize,
        offset: usize,
        size: usize,
        order: Order,
    ) -> Result<()> {
        let fill =
            Command::fill(region(queue, buffer, (offset, Layout::linear(size)))?, pattern.pattern(pattern_size)?)?;
        require(offset.is_multiple_of(pattern_size), CL_INVALID_VALUE)?;
        queue.enqueue(CL_COMMAND_FILL_BUFFER, fill, order)
    }

    fn clEnqueueReadBufferRect(
        queue: &Queue,
        buffer: &Memory,
        blocking: bool,
        origin: Triple,
        host_origin: Triple,
        extent: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: HostTarget,
        order: Order,
    ) -> Result<()> {
        let source = host_region(queue, buffer, rectangle(origin, extent, row_pitch, slice_pitch)?, Access::Read)?;
        let (offset, layout) = rectangle(host_origin, extent, host_row_pitch, host_slice_pitch)?;
        let copy = Command::copy(source, host.region(offset, layout))?;
        queue.enqueue(CL_COMMAND_READ_BUFFER_RECT, copy, order.blocking(blocking))
    }

    fn clEnqueueWriteBufferRect(
        queue: &Queue,
        buffer: &Memory,
        blocking: bool,
        origin: Triple,
        host_origin: Triple,
        extent: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        host: HostSource,
        order: Order,
    ) -> Result<()> {
        let target = host_region(queue, buffer, rectangle(origin, extent, row_pitch, slice_pitch)?, Access::Write)?;
        let (offset, layout) = rectangle(host_origin, extent, host_row_pitch, host_slice_pitch)?;
        let copy = Command::copy(host.region(offset, layout), target)?;
        queue.enqueue(CL_COMMAND_WRITE_BUFFER_RECT, copy, order.blocking(blocking))
    }

    fn clEnqueueCopyBufferRect(
        queue: &Queue,
        source: &Memory,
        target: &Memory,
        source_origin: Triple,
        target_origin: Triple,
        extent: Triple,
        source_row_pitch: usize,
        source_slice_pitch: usize,
        target_row_pitch: usize,
        target_slice_pitch: usize,
        order: Order,
    ) -> Result<()> {
        let source = region(queue, source, rectangle(source_origin, extent, source_row_pitch, source_slice_pitch)?)?;
        let target = region(queue, target, rectangle(target_origin, extent, target_row_pitch, target_slice_pitch)?)?;
        queue.enqueue(CL_COMMAND_COPY_BUFFER_RECT, disjoint_copy(source, target)?, order)
    }
);
