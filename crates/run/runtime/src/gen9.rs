//! The `gen9-sim` device: compiles a kernel to Gen9 machine code, and runs that on the simulator.

mod printf;

use std::sync::OnceLock;

use cruller_gen9::{Options, SUB_GROUP_SIZE};
use cruller_gen9_isa::Model;
use cruller_gen9_isa::layout::{LOCAL_MEMORY_SIZE, MAX_GROUP_SIZE};
use cruller_gen9_sim::{self as sim, Argument, Code, Memory};
use cruller_ir::{Space, Type};

use crate::device::{Backend, Limits};
use crate::launch::{Launch, Resolved};
use crate::{Error, Kernel, Result};

pub(crate) struct Simulated;

/// A kernel's code: with flat addresses for its buffers, and with the binding table.
#[derive(Default)]
pub(crate) struct Variants([OnceLock<Result<Box<Code>>>; 2]);

impl Backend for Simulated {
    fn name(&self) -> String {
        "Cruller Gen9 simulator".into()
    }

    fn limits(&self) -> Limits {
        Limits { is_gpu: true, group_size: MAX_GROUP_SIZE, local_memory: LOCAL_MEMORY_SIZE, has_own_memory: false }
    }

    fn sub_group_size(&self) -> usize {
        SUB_GROUP_SIZE.into()
    }

    fn reaches_all_memory(&self) -> bool {
        false
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let kernel = launch.kernel;
        // SAFETY: the launch keeps all that is lent alive, and the host reaches its bytes only through raw pointers.
        let lend = |addresses| unsafe { Memory::from_addresses(addresses) };
        let (mut others, mut binds_buffers): (Vec<Memory>, _) =
            (launch.context.shared_ranges().into_iter().map(lend).collect(), true);
        let mut arguments = Vec::new();
        for (parameter, argument) in kernel.signature().arguments.iter().zip(launch.resolved_arguments()) {
            arguments.push(match argument {
                Resolved::Bytes(bytes) => Argument::Bytes(bytes),
                Resolved::Pointer { address, object } => {
                    // A surface starts at a dword, and its 32-bit offsets cannot reach back before it.
                    binds_buffers &= address == object.start && address % 4 == 0 && u32::try_from(object.len()).is_ok();
                    // Memory that the runtime does not know cannot be checked, so every access to it is a fault.
                    let object = if object.start == 0 { address..address } else { object };
                    others.push(lend(object.clone()));
                    Argument::Buffer(lend(address..object.end))
                }
                Resolved::Local(size) => Argument::Local(size),
                Resolved::Image { descriptor, texels } => {
                    Argument::Image(sim::Image { kind: parameter.kind, descriptor: *descriptor, texels: lend(texels) })
                }
                Resolved::Sampler(bits) => Argument::Sampler(bits),
            });
        }
        for (id, global) in kernel.module().globals.iter().filter(|(_, global)| global.ty != Type::Ptr(Space::Local)) {
            let start = kernel.globals().addresses()[id] as usize;
            others.push(lend(start..start + global.size as usize));
        }
        let variant =
            kernel.gen9_variants().0[usize::from(binds_buffers)].get_or_init(|| compile(kernel, binds_buffers));
        let code = variant.as_ref().map_err(Error::clone)?;
        let mut printed = if launch.printf_buffer == 0 { Vec::new() } else { printf::new_buffer() };
        let (range, printf_buffer) = (range(launch)?, Memory::new(&mut printed));
        let outcome = code.run(&sim::Launch { range, arguments: &arguments, other_memory: &others, printf_buffer });
        if launch.printf_buffer != 0 {
            let records = printf::records(&printed, kernel.globals());
            // SAFETY: the address is that of the launch's own buffer, which nothing else uses now.
            unsafe { crate::printf::fill(launch.printf_buffer, &records) };
        }
        outcome.map(drop).map_err(|fault| Error::Fault(fault.to_string().into()))
    }
}

fn compile(kernel: &Kernel, binds_buffers: bool) -> Result<Box<Code>> {
    let options = Options { binds_buffers, binds_printf_buffer: true, ..Options::default() };
    let compiled = cruller_kernel::guarded(|| Ok(cruller_gen9::compile(kernel.module(), kernel.function(), &options)))?;
    let compiled = compiled.map_err(|cause| Error::Launch(cause.into()))?;
    let addresses: Vec<u64> =
        compiled.symbols.iter().map(|symbol| kernel.globals().addresses()[symbol.global]).collect();
    Code::load(compiled.kernel, &addresses, Model::Broxton)
        .map(Box::new)
        .map_err(|fault| Error::Fault(fault.to_string().into()))
}

fn range(Launch { range, .. }: &Launch) -> Result<sim::Range> {
    if (0..3).any(|axis| u32::try_from(range.offset[axis] + range.global[axis]).is_err()) {
        return Err(Error::InvalidRange);
    }
    let [offset, global, local] = [range.offset, range.global, range.group_size(SUB_GROUP_SIZE.into())]
        .map(|sizes| sizes.map(|size| size as u32));
    Ok(sim::Range { dimensions: range.dimensions as u32, offset, global, local })
}
