//! Kernel objects, and the arguments that they remember between launches.

pub mod info;

use std::sync::Weak;

use cruller_ir::Space;
use cruller_ir::kernel::{self as ir, ArgumentKind, Qualifiers};
use parking_lot::Mutex;
use runtime::{Argument, Arguments};

use crate::boundary::*;
use crate::memory::sampler::Sampler;
use crate::memory::{Access, Contents, Memory};
use crate::program::Program;

pub type Kernel = Object<KernelState>;

pub struct KernelState {
    pub inner: Arc<runtime::Kernel>,
    slots: Mutex<Vec<Slot>>,
    /// Keeps the program from being built again.
    executable: Arc<runtime::Program>,
    pub program: Arc<Program>,
}

impl Kind for KernelState {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

/// An argument. Setting one must not keep its memory from being freed, so only a launch holds on to that.
#[derive(Clone)]
enum Slot {
    Unset,
    Plain(Argument),
    Buffer(Weak<runtime::Buffer>),
    Image(Weak<runtime::Image>),
    Shared(usize),
}

impl Kernel {
    fn create(program: &Program, executable: &Arc<runtime::Program>, inner: &Arc<runtime::Kernel>) -> Arc<Kernel> {
        let slots = Mutex::new(vec![Slot::Unset; inner.signature().arguments.len()]);
        Object::new(KernelState {
            inner: inner.clone(),
            slots,
            executable: executable.clone(),
            program: program.share(),
        })
    }

    /// The arguments as they are now, for a launch.
    #[inline]
    pub fn arguments(&self) -> Result<Arguments> {
        let released = Code(CL_INVALID_MEM_OBJECT);
        let mut arguments = Arguments::new();
        for slot in self.slots.lock().iter() {
            arguments.push(match slot {
                Slot::Unset => return Err(Code(CL_INVALID_KERNEL_ARGS)),
                Slot::Plain(argument) => argument.clone(),
                Slot::Buffer(buffer) => Argument::Buffer(buffer.upgrade().ok_or(released)?),
                Slot::Image(image) => Argument::Image(image.upgrade().ok_or(released)?),
                &Slot::Shared(address) => self.program.context.inner.pointer_argument(address),
            });
        }
        Ok(arguments)
    }

    /// The bytes of local memory that the arguments so far ask for.
    fn local_arguments_size(&self) -> usize {
        let size = |slot: &Slot| if let &Slot::Plain(Argument::Local(size)) = slot { size } else { 0 };
        self.slots.lock().iter().map(size).fold(0, usize::saturating_add)
    }

    fn parameter(&self, index: cl_uint) -> Result<&ir::Argument> {
        self.inner.signature().arguments.get(index as usize).ok_or(Code(CL_INVALID_ARG_INDEX))
    }

    fn image_slot(&self, index: cl_uint, memory: &Memory) -> Result<Slot> {
        let Contents::Image(image) = &memory.contents else { return Err(Code(CL_INVALID_MEM_OBJECT)) };
        self.inner.check_argument(index as usize, &image.into())?;
        let qualifiers = self.parameter(index)?.qualifiers;
        let allows = |used, access| !qualifiers.contains(used) || memory.flags.lets_kernels(access);
        require(
            allows(Qualifiers::READ, Access::Read) && allows(Qualifiers::WRITE, Access::Write),
            CL_INVALID_ARG_VALUE,
        )?;
        Ok(Slot::Image(Arc::downgrade(image)))
    }
}

/// The object, if any, whose handle is the value of an argument.
///
/// # Safety
/// `value` must be null, or lead to null or a live handle.
unsafe fn object_in<'a, T: Kind>(size: usize, value: *const c_void) -> Result<Option<&'a Object<T>>> {
    require(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
    // SAFETY: as the caller promises.
    if value.is_null() { Ok(None) } else { unsafe { Option::from_c(value.cast::<cl_mem>().read_unaligned()) } }
}

api!(
    fn clCreateKernel(program: &Program, name: Option<&CStr>) -> Created<Kernel> {
        let executable = program.executable()?;
        let name = name.ok_or(Code(CL_INVALID_VALUE))?.to_string_lossy();
        Ok(Kernel::create(program, &executable, &executable.kernel(&name)?))
    }

    fn clCreateKernelsInProgram(program: &Program, results: Results<cl_kernel>) -> Result<()> {
        let executable = program.executable()?;
        require(!results.cuts_short(executable.kernels().len()), CL_INVALID_VALUE)?;
        results.set(executable.kernels().iter().map(|inner| Kernel::create(program, &executable, inner).into_handle()));
        Ok(())
    }

    fn clCloneKernel(kernel: &Kernel) -> Created<Kernel> {
        let clone = Kernel::create(&kernel.program, &kernel.executable, &kernel.inner);
        clone.slots.lock().clone_from(&kernel.slots.lock());
        Ok(clone)
    }

    fn clSetKernelArg(kernel: &Kernel, index: cl_uint, size: usize, value: *const c_void) -> Result<()> {
        let parameter = kernel.parameter(index)?;
        let slot = match parameter.kind {
            ArgumentKind::Value | ArgumentKind::Struct => {
                require(size == parameter.size as usize, CL_INVALID_ARG_SIZE)?;
                // SAFETY: the application gives this many bytes.
                let bytes = unsafe { slice_from_c(value.cast::<u8>(), size) }.ok_or(Code(CL_INVALID_ARG_VALUE))?;
                Slot::Plain(Argument::Value(smallvec::SmallVec::from_slice(bytes)))
            }
            ArgumentKind::Pointer if kernel.inner.space_of(index as usize) == Space::Local => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require(size > 0, CL_INVALID_ARG_SIZE)?;
                Slot::Plain(Argument::Local(size))
            }
            // SAFETY: for a pointer, the application gives a buffer's handle or null.
            ArgumentKind::Pointer => match unsafe { object_in(size, value) }?.map(|memory: &Memory| &memory.contents) {
                None => Slot::Plain(Argument::NULL),
                Some(Contents::Buffer(buffer)) => Slot::Buffer(Arc::downgrade(buffer)),
                Some(Contents::Image(_)) => return Err(Code(CL_INVALID_MEM_OBJECT)),
            },
            ArgumentKind::Sampler => {
                // SAFETY: for a sampler, the application gives its handle.
                let sampler: &Sampler = unsafe { object_in(size, value) }?.ok_or(Code(CL_INVALID_SAMPLER))?;
                Slot::Plain(Argument::Sampler(sampler.inner))
            }
            // SAFETY: for an image, the application gives its handle.
            _ => kernel.image_slot(index, unsafe { object_in(size, value) }?.ok_or(Code(CL_INVALID_ARG_VALUE))?)?,
        };
        kernel.slots.lock()[index as usize] = slot;
        Ok(())
    }

    fn clSetKernelArgSVMPointer(kernel: &Kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
        kernel.inner.check_argument(index as usize, &Argument::NULL)?;
        kernel.slots.lock()[index as usize] = Slot::Shared(pointer.expose_provenance());
        Ok(())
    }

    /// Kernels reach all shared memory without being told of it, so this only checks.
    fn clSetKernelExecInfo(
        kernel: &Kernel,
        name: cl_kernel_exec_info,
        size: usize,
        value: *const c_void,
    ) -> Result<()> {
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => {
                require(size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null()), CL_INVALID_VALUE)
            }
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                require(size == size_of::<cl_bool>() && !value.is_null(), CL_INVALID_VALUE)?;
                // SAFETY: the application gives a `cl_bool`.
                let is_wanted = unsafe { value.cast::<cl_bool>().read_unaligned() } != CL_FALSE;
                let is_possible = kernel.program.devices.iter().any(|device| device.0.reaches_all_memory());
                require(is_possible || !is_wanted, CL_INVALID_OPERATION)
            }
            _ => Err(Code(CL_INVALID_VALUE)),
        }
    }
);
