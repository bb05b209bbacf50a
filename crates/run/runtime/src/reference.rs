//! The `reference` device: the interpreter, on the IR as the front end made it. It checks every access.

use std::ops::Range;
use std::ptr;

use cruller_interpret::{self as interpret, Argument, Machine, Pointer};
use cruller_ir::{Space, Type};
use parking_lot::Mutex;

use crate::cpu::{self, Pool};
use crate::device::Backend;
use crate::launch::{Launch, Resolved};
use crate::{Error, Result};

/// The fewest work-items worth setting up a machine for.
const ITEMS_PER_MACHINE: usize = 1024;

pub(crate) struct Reference;

impl Backend for Reference {
    fn name(&self) -> String {
        "Cruller reference interpreter".into()
    }

    /// That of the device whose results it checks.
    fn sub_group_size(&self) -> usize {
        cpu::Cpu.sub_group_size()
    }

    fn reaches_all_memory(&self) -> bool {
        false
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let failed = |fault: interpret::Fault| Error::Fault(fault.to_string().into());
        let module = launch.kernel.module();
        let flatten = || Ok(interpret::Program::new(module, &module[launch.kernel.function()]));
        let program = cruller_kernel::guarded(flatten)?.map_err(failed)?;

        let local = launch.range.group_size(self.sub_group_size());
        let range = interpret::Range {
            dimensions: launch.range.dimensions as u32,
            offset: launch.range.offset.map(|it| it as u64),
            global_size: launch.range.global.map(|it| it as u64),
            local_size: local.map(|it| it as u64),
            subgroup_size: self.sub_group_size() as u32,
        };
        // The fault of the lowest group is reported, however the threads share them out.
        let first_fault = Mutex::new(None);
        let grain = ITEMS_PER_MACHINE.div_ceil(local.iter().product());
        Pool::global().run(range.group_count() as usize, grain, |_, groups| {
            let comes_first = |fault: &Option<(usize, _)>| fault.as_ref().is_none_or(|fault| groups.start < fault.0);
            if !comes_first(&first_fault.lock()) {
                return;
            }
            let mut machine = Machine::new(&program);
            let arguments = lend_launch(&mut machine, launch);
            let run = || machine.run_groups(&arguments, &range, groups.start as u64..groups.end as u64);
            if let Err(fault) = cruller_kernel::in_default_float_state(run) {
                let mut first_fault = first_fault.lock();
                if comes_first(&first_fault) {
                    *first_fault = Some((groups.start, fault));
                }
            }
        });
        first_fault.into_inner().map_or(Ok(()), |(_, fault)| Err(failed(fault)))
    }
}

/// Shows the machine an object that the launch keeps alive.
pub(crate) fn lend(machine: &mut Machine, name: &str, space: Space, object: Range<usize>) -> Pointer {
    // SAFETY: the machine does not outlive the launch, and the host reaches these bytes only through raw pointers.
    unsafe { machine.borrow(name, space, object.start as u64, object.len() as u64) }
}

/// Shows the machine all the memory that the kernel may reach, and gives the arguments.
pub(crate) fn lend_launch<'a>(machine: &mut Machine, launch: &'a Launch) -> Vec<Argument<'a>> {
    let (kernel, module) = (launch.kernel, launch.kernel.module());
    for (id, global) in &module.globals {
        if let Type::Ptr(space @ (Space::Global | Space::Constant)) = global.ty {
            let start = kernel.globals().addresses()[id] as usize;
            let pointer = lend(machine, &global.name, space, start..start + global.size as usize);
            machine.place_global(id, pointer);
        }
    }
    for object in launch.context.shared_ranges() {
        lend(machine, "shared memory", Space::Global, object);
    }
    if launch.printf_buffer != 0 {
        let object = launch.printf_buffer..launch.printf_buffer + crate::printf::ALLOCATED_SIZE;
        let pointer = lend(machine, "printf buffer", Space::Global, object);
        machine.set_printf_buffer(pointer);
    }
    let parameters = kernel.signature().arguments.iter().enumerate();
    let bind_one = |((index, parameter), argument): ((usize, &cruller_ir::kernel::Argument), _)| match argument {
        Resolved::Bytes(bytes) => Argument::Bytes(bytes),
        Resolved::Pointer { address: 0, .. } => Argument::Pointer(Pointer::NULL),
        // Memory that the runtime does not know cannot be checked, so every access to it is a fault.
        Resolved::Pointer { address, object } if object.start == 0 => Argument::Pointer(Pointer::at(address as u64)),
        Resolved::Pointer { address, object } => {
            let offset = (address - object.start) as u64;
            Argument::Pointer(lend(machine, &parameter.name, kernel.space_of(index), object).offset(offset))
        }
        Resolved::Local(size) => Argument::Local(size as u64),
        Resolved::Image { descriptor, texels } => {
            lend(machine, &parameter.name, Space::Global, texels);
            let start = ptr::from_ref(descriptor).expose_provenance();
            Argument::Pointer(lend(machine, &parameter.name, Space::Constant, start..start + size_of_val(descriptor)))
        }
        Resolved::Sampler(bits) => Argument::Bits(bits.into()),
    };
    parameters.zip(launch.resolved_arguments()).map(bind_one).collect()
}
