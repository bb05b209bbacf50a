//! What can be asked about a kernel, its parameters, its groups and its sub-groups.

use cruller_ir::Space;
use cruller_ir::kernel::Qualifiers;

use super::Kernel;
use crate::boundary::*;
use crate::context::check_devices;
use crate::device::Device;

const TYPE_QUALIFIERS: [(Qualifiers, cl_kernel_arg_type_qualifier); 3] = [
    (Qualifiers::CONST, CL_KERNEL_ARG_TYPE_CONST),
    (Qualifiers::RESTRICT, CL_KERNEL_ARG_TYPE_RESTRICT),
    (Qualifiers::VOLATILE, CL_KERNEL_ARG_TYPE_VOLATILE),
];

impl Kernel {
    /// The device that a query is about. It may be left out if the program has only one.
    fn device(&self, named: Option<&Device>) -> Result<&'static runtime::Device> {
        match (named, &self.program.devices[..]) {
            (Some(device), known) => check_devices(known, &[device]).map(|()| device.0),
            (None, [only]) => Ok(only.0),
            (None, _) => Err(Code(CL_INVALID_DEVICE)),
        }
    }

    fn required_group_size(&self) -> Option<Triple> {
        self.inner.signature().required_group_size.map(|size| size.map(|side| side as usize))
    }
}

api!(
    fn clGetKernelInfo(kernel: &Kernel, name: cl_kernel_info, reply: Reply) -> Result<()> {
        match name {
            CL_KERNEL_FUNCTION_NAME => reply.string(kernel.inner.name()),
            CL_KERNEL_NUM_ARGS => reply.uint(kernel.inner.signature().arguments.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => reply.uint(kernel.reference_count()),
            CL_KERNEL_CONTEXT => reply.handle(&kernel.program.context),
            CL_KERNEL_PROGRAM => reply.handle(&kernel.program),
            CL_KERNEL_ATTRIBUTES => reply.string(&kernel.inner.signature().attributes),
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetKernelArgInfo(kernel: &Kernel, index: cl_uint, name: cl_kernel_arg_info, reply: Reply) -> Result<()> {
        let parameter = kernel.parameter(index)?;
        require(kernel.program.has_argument_info(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        let has = |qualifier| parameter.qualifiers.contains(qualifier);
        match name {
            CL_KERNEL_ARG_NAME => reply.string(&parameter.name),
            CL_KERNEL_ARG_TYPE_NAME => reply.string(&parameter.type_name),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                reply.ulong(TYPE_QUALIFIERS.iter().filter(|it| has(it.0)).map(|it| u64::from(it.1)).sum())
            }
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => reply.uint(match kernel.inner.space_of(index as usize) {
                Space::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                Space::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                Space::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => reply.uint(match (has(Qualifiers::READ), has(Qualifiers::WRITE)) {
                (true, true) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                (true, false) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                (false, true) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                (false, false) => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetKernelWorkGroupInfo(
        kernel: &Kernel,
        device: Option<&Device>,
        name: cl_kernel_work_group_info,
        reply: Reply,
    ) -> Result<()> {
        let device = kernel.device(device)?;
        match name {
            CL_KERNEL_WORK_GROUP_SIZE => reply.size(device.limits().group_size),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => reply.array(&kernel.required_group_size().unwrap_or_default()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.size(device.sub_group_size()),
            CL_KERNEL_PRIVATE_MEM_SIZE => reply.ulong(kernel.inner.private_memory_size() as u64),
            CL_KERNEL_LOCAL_MEM_SIZE => {
                reply.ulong(kernel.inner.local_memory_size().saturating_add(kernel.local_arguments_size()) as u64)
            }
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetKernelSubGroupInfo(
        kernel: &Kernel,
        device: Option<&Device>,
        name: cl_kernel_sub_group_info,
        input_size: usize,
        input: *const c_void,
        reply: Reply,
    ) -> Result<()> {
        let device = kernel.device(device)?;
        let (lanes, most_items) = (device.sub_group_size(), device.limits().group_size);
        // A group's sizes, or a number of sub-groups.
        let product = || {
            // SAFETY: the application gives this many bytes of sizes.
            let sizes = unsafe { slice_from_c(input.cast::<usize>(), input_size / size_of::<usize>()) };
            let sizes = sizes.filter(|sizes| (1..=3).contains(&sizes.len()) && size_of_val(*sizes) == input_size);
            sizes.map(|sizes| sizes.iter().copied().fold(1, usize::saturating_mul)).ok_or(Code(CL_INVALID_VALUE))
        };
        match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => reply.size(product().map(|_| lanes)?),
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => reply.size(product()?.div_ceil(lanes)),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let items = product()?.saturating_mul(lanes);
                let local = kernel.required_group_size().unwrap_or([items, 1, 1]);
                let is_possible = (1..=most_items).contains(&items) && local.iter().product::<usize>() == items;
                let dimensions = reply.room_in_sizes().clamp(1, 3);
                reply.array(&if is_possible { local } else { [0; 3] }[..dimensions])
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => reply.size(most_items.div_ceil(lanes)),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => reply.size(0),
            _ => Reply::UNKNOWN,
        }
    }
);
