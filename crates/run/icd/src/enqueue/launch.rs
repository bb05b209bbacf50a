//! Launching kernels, and functions of the host's.

use runtime::{Buffer, Command, NdRange};

use crate::boundary::*;
use crate::kernel::Kernel;
use crate::memory::Memory;
use crate::queue::{Order, Queue};

#[inline]
fn launch(queue: &Queue, ty: cl_command_type, kernel: &Kernel, range: NdRange, order: Order) -> Result<()> {
    queue.context.check_same(&kernel.program.context)?;
    queue.enqueue(ty, Command::launch(&kernel.inner, kernel.arguments()?, range)?, order)
}

type Native = unsafe extern "C" fn(*mut c_void);

api!(
    fn clEnqueueNDRangeKernel(
        queue: &Queue,
        kernel: &Kernel,
        dimensions: cl_uint,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
        order: Order,
    ) -> Result<()> {
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        // SAFETY: each is null or has a size for every dimension.
        let [offset, global, local] =
            [offset, global, local].map(|it| unsafe { slice_from_c(it, dimensions as usize) });
        let mut range = NdRange::new(global.unwrap_or(&[0]));
        if let Some(offset) = offset {
            let fits =
                offset.iter().zip(global.unwrap_or_default()).all(|(start, size)| start.checked_add(*size).is_some());
            require(fits, CL_INVALID_GLOBAL_OFFSET)?;
            range = range.with_offset(offset);
        }
        if let Some(local) = local {
            let most = queue.inner.device().limits().group_size;
            require(local.iter().all(|&size| size <= most), CL_INVALID_WORK_ITEM_SIZE)?;
            range = range.with_local(local);
        }
        launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, range, order)
    }

    fn clEnqueueTask(queue: &Queue, kernel: &Kernel, order: Order) -> Result<()> {
        launch(queue, CL_COMMAND_TASK, kernel, NdRange::new(&[1]).with_local(&[1]), order)
    }

    /// The function gets a copy of the block, with each buffer's address at the place that the application names.
    fn clEnqueueNativeKernel(
        queue: &Queue,
        function: Callback<Native>,
        size: usize,
        objects: List<&Memory>,
        places: *mut *const c_void,
        order: Order,
    ) -> Result<()> {
        let (function, block) = function.parts().ok_or(Code(CL_INVALID_VALUE))?;
        require(block.is_null() == (size == 0) && places.is_null() == objects.is_empty(), CL_INVALID_VALUE)?;
        // SAFETY: the application gives a block of this size, and a place for each object.
        let (bytes, places) = unsafe { (slice_from_c(block.cast::<u8>(), size), slice_from_c(places, objects.len())) };
        let mut bytes = bytes.unwrap_or_default().to_vec();
        let mut buffers = Vec::new();
        for (memory, place) in objects.iter().zip(places.unwrap_or_default()) {
            let buffer = memory.buffer(&queue.context)?;
            let word = bytes.get_mut(place.addr().wrapping_sub(block.addr())..).and_then(|rest| rest.first_chunk_mut());
            *word.ok_or(Code(CL_INVALID_VALUE))? = buffer.addresses().start.to_ne_bytes();
            buffers.push(buffer.clone());
        }
        let copy = Buffer::from_slice(&bytes)?;
        let command = Command::call(buffers, move || {
            let block = if size == 0 { 0 } else { copy.addresses().start };
            // SAFETY: the application gave this function for this very purpose.
            unsafe { function(std::ptr::with_exposed_provenance_mut(block)) }
        });
        queue.enqueue(CL_COMMAND_NATIVE_KERNEL, command, order)
    }
);
