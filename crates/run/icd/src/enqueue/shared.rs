//! Shared virtual memory.

use std::ptr;

use runtime::{ALIGNMENT, Command, Layout};

use super::buffer::disjoint_copy;
use super::map::{check_map_flags, check_migration_flags};
use super::{HostSource, HostTarget};
use crate::boundary::*;
use crate::context::Context;
use crate::memory::Flags;
use crate::queue::{Order, Queue};

type Free = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

fn allocate(context: &Context, flags: cl_svm_mem_flags, size: usize, alignment: usize) -> Result<usize> {
    reserve::ensure()?;
    let access = flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    let has_atomics = flags & CL_MEM_SVM_ATOMICS != 0;
    Flags::new(access)?;
    require(
        access <= CL_MEM_READ_ONLY && (!has_atomics || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0),
        CL_INVALID_VALUE,
    )?;
    require(context.can_allocate(size) && alignment.is_power_of_two(), CL_INVALID_VALUE)?;
    Ok(context.inner.allocate_shared(size, alignment, has_atomics)?.addresses().start)
}

api!(
    fn clSVMAlloc(context: &Context, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> Address {
        let alignment = if alignment == 0 { ALIGNMENT } else { alignment as usize };
        ptr::with_exposed_provenance_mut(allocate(context, flags, size, alignment).unwrap_or(0))
    }

    fn clSVMFree(context: &Context, pointer: *mut c_void) -> Nothing {
        context.inner.free_shared(pointer.addr());
    }

    fn clEnqueueSVMFree(
        queue: &Queue,
        count: cl_uint,
        pointers: *mut *mut c_void,
        free: Callback<Free>,
        order: Order,
    ) -> Result<()> {
        // SAFETY: the application gives this many pointers.
        let pointers = unsafe { List::<*mut c_void>::from_c((count, pointers.cast_const())) }?;
        let addresses = Vec::from_iter(pointers.into_iter().map(|pointer| pointer.expose_provenance()));
        let kept = queue.share();
        let command = Command::call(Vec::new(), move || {
            if !free.is_given() {
                addresses.iter().for_each(|&address| kept.context.inner.free_shared(address));
            }
            let mut pointers = Vec::from_iter(addresses.iter().copied().map(ptr::with_exposed_provenance_mut));
            // SAFETY: the application gave this function for this very purpose.
            free.with(|free, data| unsafe { free(kept.handle(), count, pointers.as_mut_ptr(), data) });
        });
        queue.enqueue(CL_COMMAND_SVM_FREE, command, order)
    }

    fn clEnqueueSVMMemcpy(
        queue: &Queue,
        blocking: bool,
        target: HostTarget,
        source: HostSource,
        size: usize,
        order: Order,
    ) -> Result<()> {
        let layout = Layout::linear(size);
        let copy = match size {
            0 => Command::nothing(),
            _ => disjoint_copy(source.region(0, layout), target.region(0, layout))?,
        };
        queue.enqueue(CL_COMMAND_SVM_MEMCPY, copy, order.blocking(blocking))
    }

    fn clEnqueueSVMMemFill(
        queue: &Queue,
        target: HostTarget,
        pattern: HostSource,
        pattern_size: usize,
        size: usize,
        order: Order,
    ) -> Result<()> {
        let fill = Command::fill(target.region(0, Layout::linear(size)), pattern.pattern(pattern_size)?)?;
        require(target.0.addr().is_multiple_of(pattern_size), CL_INVALID_VALUE)?;
        queue.enqueue(CL_COMMAND_SVM_MEMFILL, fill, order)
    }

    fn clEnqueueSVMMap(
        queue: &Queue,
        blocking: bool,
        flags: cl_map_flags,
        _start: HostTarget,
        size: usize,
        order: Order,
    ) -> Result<()> {
        require(size > 0, CL_INVALID_VALUE)?;
        check_map_flags(flags)?;
        queue.enqueue(CL_COMMAND_SVM_MAP, Command::nothing(), order.blocking(blocking))
    }

    fn clEnqueueSVMUnmap(queue: &Queue, _start: HostTarget, order: Order) -> Result<()> {
        queue.enqueue(CL_COMMAND_SVM_UNMAP, Command::nothing(), order)
    }

    fn clEnqueueSVMMigrateMem(
        queue: &Queue,
        count: cl_uint,
        pointers: *mut *const c_void,
        _sizes: *const usize,
        flags: cl_mem_migration_flags,
        order: Order,
    ) -> Result<()> {
        // SAFETY: the application gives this many pointers.
        let pointers = unsafe { List::<HostSource>::from_c((count, pointers.cast_const())) }?;
        require(!pointers.is_empty(), CL_INVALID_VALUE)?;
        check_migration_flags(flags)?;
        queue.enqueue(CL_COMMAND_SVM_MIGRATE_MEM, Command::nothing(), order)
    }
);
