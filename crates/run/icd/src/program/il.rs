//! Programs in SPIR-V, and their specialisation constants.

use cruller_kernel::spirv;
use parking_lot::Mutex;

use super::{Origin, Program};
use crate::boundary::*;
use crate::context::Context;

api!(
    fn clCreateProgramWithIL(context: &Context, il: *const c_void, size: usize) -> Created<Program> {
        // SAFETY: the application gives this many bytes.
        let module = unsafe { slice_from_c(il.cast::<u8>(), size) }.filter(|module| spirv::holds_kernels(module));
        let given = module.ok_or(Code(CL_INVALID_VALUE))?.to_vec();
        Program::create(context, &[], Origin::Il { specialized: Mutex::new(given.clone()), given })
    }

    /// The value is written into the module, and so into the program's binary too.
    fn clSetProgramSpecializationConstant(
        program: &Program,
        id: cl_uint,
        size: usize,
        value: *const c_void,
    ) -> Result<()> {
        let Origin::Il { specialized, .. } = &program.origin else { return Err(Code(CL_INVALID_PROGRAM)) };
        // SAFETY: the application gives this many bytes.
        let value = unsafe { slice_from_c(value.cast::<u8>(), size) }.ok_or(Code(CL_INVALID_VALUE))?;
        let mut module = specialized.lock();
        let changed = spirv::specialize(&module, id, value).map_err(|_| Code(CL_INVALID_VALUE))?;
        *module = changed.ok_or(Code(CL_INVALID_SPEC_ID))?;
        Ok(())
    }
);
