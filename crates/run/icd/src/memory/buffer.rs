//! Making buffers and sub-buffers.

use runtime::{ALIGNMENT, Buffer, Layout, Region};

use super::{Contents, Flags, Memory};
use crate::boundary::*;
use crate::context::Context;

api!(
    fn clCreateBuffer(context: &Context, flags: Flags, size: usize, host: *mut c_void) -> Created<Memory> {
        clCreateBufferWithProperties(context, Properties::default(), flags, size, host)
    }

    fn clCreateBufferWithProperties(
        context: &Context,
        properties: Properties<cl_mem_properties>,
        flags: Flags,
        size: usize,
        host: *mut c_void,
    ) -> Created<Memory> {
        properties.values([], CL_INVALID_PROPERTY)?;
        require(context.can_allocate(size), CL_INVALID_BUFFER_SIZE)?;
        flags.check_host_pointer(host)?;
        let buffer = if host.is_null() {
            Buffer::new(size)?
        } else if !flags.uses_host_memory() {
            // SAFETY: the application gives this many bytes to copy.
            Buffer::copy_of(&unsafe { Region::from_raw(host.cast(), Layout::linear(size)) })?
        } else if let Some(shared) = context.inner.find_shared(host.addr()) {
            let offset = host.addr() - shared.addresses().start;
            shared.sub_buffer(offset, size).map_err(|_| Code(CL_INVALID_BUFFER_SIZE))?
        } else {
            // SAFETY: the application lends this many bytes for the life of the buffer.
            unsafe { Buffer::from_raw(host.cast(), size) }
        };
        Ok(Memory::create(context, Contents::Buffer(buffer), flags, None, properties))
    }

    fn clCreateSubBuffer(
        parent: &Memory,
        flags: Flags,
        ty: cl_buffer_create_type,
        info: *const c_void,
    ) -> Created<Memory> {
        let whole = parent.buffer(&parent.context)?;
        require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        let flags = flags.within(parent.flags)?;
        require(ty == CL_BUFFER_CREATE_TYPE_REGION && !info.is_null(), CL_INVALID_VALUE)?;
        // SAFETY: for this type, the application gives a region.
        let cl_buffer_region { origin, size } = unsafe { *info.cast() };
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        let part = whole.sub_buffer(origin, size)?;
        require(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        Ok(Memory::create(&parent.context, Contents::Buffer(part), flags, Some(parent), Properties::default()))
    }
);
