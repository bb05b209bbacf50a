//! Writes a shader: SPIR-V 1.0 for OpenGL 4.5, or SPIR-V 1.5 for Vulkan 1.2.

mod capabilities;
mod entry;
mod images;
mod interface;
mod intrinsics;
mod memory;
mod slots;
mod synchronization;

use cruller_ir::Module;
use cruller_ir::shader::lower_exits;
pub(crate) use interface::{Holder, exists_in_spirv};
pub(crate) use memory::Storage;
use spirv::{AddressingModel, Capability, MemoryModel, Op};

use crate::Error;
use crate::writer::Writer;

/// Writes a shader for Vulkan if its source was, and otherwise for OpenGL.
///
/// Variables that lack a location or a binding are given one in `module`, where reflection then finds it.
pub fn write_shader(module: &mut Module) -> Result<Vec<u8>, Error> {
    slots::assign(module);
    module.functions.values_mut().for_each(lower_exits);
    let (Some(shader), Some(main)) = (module.shader.as_deref(), module.find_function("main")) else {
        return Err(Error { place: None, cause: "the shader has no `main`".into() });
    };
    let mut writer = Writer::new(module, if shader.is_vulkan { 5 } else { 0 });
    writer.out.require(Capability::Shader);
    writer.out.entries.put(Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32], &[]);
    let main = writer.function((main, Vec::new()));
    writer.declare_interface(shader);
    writer.write_functions();
    writer.entry_point(shader, main);
    writer.finish()
}
