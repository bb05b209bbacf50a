//! Writes kernels for `clCreateProgramWithIL`.
//!
//! Every pointer is one to bytes, cast to what each access needs. Builtins that SPIR-V has instructions for are left
//! to the driver.

mod arguments;
mod builtins;
mod images;
mod memory;

use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{Function, Inline, Module, Op, Space, Type};
use spirv::{AddressingModel, Capability, ExecutionMode, MemoryModel, Op as S};

use crate::Error;
use crate::sections::string;
use crate::writer::Writer;

/// Readies top IR to be optimised for [`write_kernels`].
pub fn prepare_kernels(module: &mut Module) {
    // Only a kernel's own arguments are known to be images or samplers.
    let kernels = module.kernels().filter_map(|(_, function)| function.kernel.as_ref());
    let has_images = kernels.flat_map(|kernel| &kernel.arguments).any(|argument| argument.kind.is_image());
    for function in module.functions.values_mut() {
        if builtins::native(function).is_some() {
            *function = function.declaration();
        } else if function.kernel.is_some() {
            make_structs_private(function);
        } else if has_images {
            function.inline = Inline::Always;
        }
    }
}

/// SPIR-V gives a kernel its own copy of a struct.
fn make_structs_private(function: &mut Function) {
    let kinds = function.kernel.iter().flat_map(|kernel| &kernel.arguments).map(|argument| argument.kind);
    let structs = function.params().iter().zip(kinds).filter(|it| it.1 == ArgumentKind::Struct);
    for param in structs.map(|it| *it.0).collect::<Vec<_>>() {
        function[param].ty = Type::Ptr(Space::Private);
    }
    for value in function.nodes.keys() {
        if function[value].op == Op::PtrAdd {
            function[value].ty = function.ty(function[value].args[0]);
        }
    }
}

/// Writes the kernels of a module that was [prepared](prepare_kernels), and has no `mem_copy` or `mem_zero` left.
pub fn write_kernels(module: &Module) -> Result<Vec<u8>, Error> {
    let mut writer = Writer::new(module, 0);
    [Capability::Addresses, Capability::Kernel].into_iter().for_each(|capability| writer.out.require(capability));
    writer.out.entries.put(S::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32], &[]);
    let kernels: Vec<_> =
        module.kernels().map(|(id, function)| (writer.function((id, Vec::new())), function)).collect();
    if kernels.is_empty() {
        writer.out.require(Capability::Linkage);
    }
    writer.write_functions();
    for (id, function) in kernels {
        let mut operands = string(&function.name);
        operands.extend_from_slice(&writer.interface);
        writer.out.entries.put(S::EntryPoint, &[spirv::ExecutionModel::Kernel as u32, id], &operands);
        // What the source lets be contracted has been.
        writer.out.modes.put(S::ExecutionMode, &[id, ExecutionMode::ContractionOff as u32], &[]);
        if let Some(size) = function.kernel.as_ref().and_then(|kernel| kernel.required_group_size) {
            writer.out.modes.put(S::ExecutionMode, &[id, ExecutionMode::LocalSize as u32], &size);
        }
    }
    writer.finish()
}
