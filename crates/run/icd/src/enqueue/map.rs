//! Mapping and migrating. Every object has its bytes in the host's memory, and moves to a GPU when a kernel needs it.

use runtime::{Command, Region};

use crate::boundary::*;
use crate::memory::{Access, Memory, image};
use crate::queue::{Order, Queue};

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    require(flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    require(flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0, CL_INVALID_VALUE)
}

fn map(
    queue: &Queue,
    ty: cl_command_type,
    memory: &Memory,
    part: Region,
    flags: cl_map_flags,
    order: Order,
) -> Result<usize> {
    check_map_flags(flags)?;
    for (bits, access) in [(CL_MAP_READ, Access::Read), (!CL_MAP_READ, Access::Write)] {
        if flags & bits != 0 {
            memory.flags.check_host(access)?;
        }
    }
    queue.enqueue(ty, Command::map(part.clone()), order)?;
    let address = part.address();
    memory.mappings.lock().push(part);
    Ok(address)
}

api!(
    fn clEnqueueMapBuffer(
        queue: &Queue,
        buffer: &Memory,
        blocking: bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        order: Order,
    ) -> Result<usize> {
        let part = buffer.buffer(&queue.context)?.range(offset, size)?;
        require(size > 0, CL_INVALID_VALUE)?;
        map(queue, CL_COMMAND_MAP_BUFFER, buffer, part, flags, order.blocking(blocking))
    }

    fn clEnqueueMapImage(
        queue: &Queue,
        memory: &Memory,
        blocking: bool,
        flags: cl_map_flags,
        origin: Triple,
        size: Triple,
        row_pitch: Out<usize>,
        slice_pitch: Out<usize>,
        order: Order,
    ) -> Result<usize> {
        let image = memory.image(&queue.context)?;
        let part = image.region(origin, size)?;
        require(row_pitch.is_wanted() && (slice_pitch.is_wanted() || !image.kind().has_slices()), CL_INVALID_VALUE)?;
        row_pitch.set(image.layout().row_pitch());
        slice_pitch.set(image::slice_pitch(image));
        map(queue, CL_COMMAND_MAP_IMAGE, memory, part, flags, order.blocking(blocking))
    }

    fn clEnqueueUnmapMemObject(queue: &Queue, memory: &Memory, mapped: *mut c_void, order: Order) -> Result<()> {
        queue.context.check_same(&memory.context)?;
        let mut mappings = memory.mappings.lock();
        let index = mappings.iter().rposition(|part| part.address() == mapped.addr()).ok_or(Code(CL_INVALID_VALUE))?;
        let part = mappings.remove(index);
        drop(mappings);
        let outcome = queue.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, Command::unmap(part.clone()), order);
        outcome.inspect_err(|_| memory.mappings.lock().push(part))
    }

    fn clEnqueueMigrateMemObjects(
        queue: &Queue,
        objects: List<&Memory>,
        flags: cl_mem_migration_flags,
        order: Order,
    ) -> Result<()> {
        require(!objects.is_empty(), CL_INVALID_VALUE)?;
        objects.iter().try_for_each(|memory| queue.context.check_same(&memory.context))?;
        check_migration_flags(flags)?;
        queue.enqueue(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::nothing(), order)
    }
);
