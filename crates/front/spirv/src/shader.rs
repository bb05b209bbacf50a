//! Reads a shader, as GLSL 4.50 would say it, or ES 3.20 if it was made from that language.

mod built_in;
mod functions;
mod images;
mod interface;
mod layout;
mod memory;
mod specialization;

use cruller_ir::shader::{Behavior, Mode, Opaque, Profile, Qualifier, Shader, Stage};
use cruller_ir::{Module, Space, Type};
use cruller_spirv_tables::{fragment_mode_from_spirv, mode_from_spirv, stage_from_spirv};
use spirv::{AddressingModel, Capability, ExecutionMode, StorageClass};

use crate::Result;
use crate::index::{Entry, Index};
use crate::reader::Reader;
use crate::words::{self, Instruction};

/// What GLSL needs for each capability, beyond its version.
const EXTENSIONS: [(Capability, &str); 27] = [
    (Capability::ShaderNonUniform, "GL_EXT_nonuniform_qualifier"),
    (Capability::DemoteToHelperInvocation, "GL_EXT_demote_to_helper_invocation"),
    (Capability::DrawParameters, "GL_ARB_shader_draw_parameters"),
    (Capability::MultiView, "GL_EXT_multiview"),
    (Capability::DeviceGroup, "GL_EXT_device_group"),
    (Capability::SubgroupVoteKHR, "GL_ARB_shader_group_vote"),
    (Capability::AtomicStorageOps, "GL_ARB_shader_atomic_counter_ops"),
    (Capability::SampleMaskPostDepthCoverage, "GL_ARB_post_depth_coverage"),
    (Capability::ShaderViewportIndexLayerEXT, "GL_ARB_shader_viewport_layer_array"),
    (Capability::ShaderLayer, "GL_ARB_shader_viewport_layer_array"),
    (Capability::ShaderViewportIndex, "GL_ARB_shader_viewport_layer_array"),
    (Capability::StorageImageReadWithoutFormat, "GL_EXT_shader_image_load_formatted"),
    (Capability::RuntimeDescriptorArray, "GL_EXT_nonuniform_qualifier"),
    (Capability::AtomicFloat32AddEXT, "GL_EXT_shader_atomic_float"),
    (Capability::Int64, "GL_ARB_gpu_shader_int64"),
    (Capability::Int64Atomics, "GL_EXT_shader_atomic_int64"),
    (Capability::Int16, "GL_EXT_shader_explicit_arithmetic_types"),
    (Capability::Int8, "GL_EXT_shader_explicit_arithmetic_types"),
    (Capability::Float16, "GL_EXT_shader_explicit_arithmetic_types"),
    (Capability::GroupNonUniform, "GL_KHR_shader_subgroup_basic"),
    (Capability::GroupNonUniformVote, "GL_KHR_shader_subgroup_vote"),
    (Capability::GroupNonUniformArithmetic, "GL_KHR_shader_subgroup_arithmetic"),
    (Capability::GroupNonUniformBallot, "GL_KHR_shader_subgroup_ballot"),
    (Capability::GroupNonUniformShuffle, "GL_KHR_shader_subgroup_shuffle"),
    (Capability::GroupNonUniformShuffleRelative, "GL_KHR_shader_subgroup_shuffle_relative"),
    (Capability::GroupNonUniformClustered, "GL_KHR_shader_subgroup_clustered"),
    (Capability::GroupNonUniformQuad, "GL_KHR_shader_subgroup_quad"),
];

/// These change the meaning of instructions that would otherwise be read without complaint.
const REFUSED: [Capability; 2] = [Capability::VulkanMemoryModel, Capability::Linkage];

/// Reads the module's one entry point, or its one of this stage.
///
/// The shader is for Vulkan if `vulkan` says so, or if it uses something that only Vulkan has.
pub fn read_shader(bytes: &[u8], stage: Option<Stage>, vulkan: bool) -> Result<Module> {
    let words = words::decode(bytes)?;
    let instructions = words::split(&words)?;
    let index = Index::new(&instructions)?;
    let (entry, stage) = choose_entry(&index, stage)?;
    if let Some(capability) = index.capabilities.iter().find(|it| REFUSED.contains(it)) {
        refuse!("the capability {capability:?} is not supported");
    }
    if index.addressing != Some(AddressingModel::Logical) {
        refuse!("a shader must have logical addressing");
    }
    let shader =
        if index.is_es { Shader::new(stage, 320, Profile::Es) } else { Shader::new(stage, 450, Profile::Unstated) };
    let mut reader = Reader::new(&index, Some(shader), None)?;
    for (_, extension) in EXTENSIONS.iter().filter(|row| index.capabilities.contains(&row.0)) {
        reader.enable(extension);
    }
    // The inputs and outputs of other entry points are no part of this one.
    reader.declare(|variable: &Instruction| match variable.operands.first() {
        Ok([_, id, class])
            if index.entries.len() > 1
                && [StorageClass::Input as u32, StorageClass::Output as u32].contains(&class) =>
        {
            entry.interface.contains(&id)
        }
        _ => true,
    })?;
    let main = reader.function(entry.function)?;
    if !reader.module[main].params().is_empty() || reader.module[main].result != Type::Void {
        refuse!("the entry point must take and give nothing");
    }
    reader.module[main].name = "main".into();
    reader.read_functions()?;
    reader.shader().is_vulkan = vulkan || needs_vulkan(&reader.module);
    reader.read_modes(entry)?;
    if !reader.shader().is_vulkan {
        reader.module.globals.values_mut().for_each(|global| global.qualifiers.remove(Qualifier::Set));
    }
    reader.finish()
}

fn choose_entry<'i, 'a>(index: &'i Index<'a>, wanted: Option<Stage>) -> Result<(&'i Entry<'a>, Stage)> {
    let shaders = index.entries.iter().filter_map(|entry| Some((entry, stage_from_spirv(entry.model)?)));
    match shaders.filter(|&(_, stage)| wanted.is_none_or(|wanted| wanted == stage)).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => refuse!(
            "the module has no entry point for {}",
            wanted.map_or("a stage of GLSL".into(), |it| format!("the stage `{it}`"))
        ),
        _ if wanted.is_none() => refuse!("the module has several entry points; choose one by its stage"),
        _ => refuse!("the module has several entry points for that stage"),
    }
}

fn needs_vulkan(module: &Module) -> bool {
    module.globals.values().any(|global| {
        let ty = module.types.innermost(module.types.pointee(global.ty).unwrap_or_default());
        matches!(ty, Type::Opaque(Opaque::Texture(_) | Opaque::Sampler { .. } | Opaque::SubpassInput { .. }))
            || module.types.space(global.ty) == Some(Space::PushConstant)
            || global.qualifiers.value(Qualifier::Set).is_some_and(|set| set > 0)
            || global.qualifiers.has(Qualifier::ConstantId)
            || matches!(&global.name[..], "gl_VertexIndex" | "gl_InstanceIndex")
    })
}

impl Reader<'_, '_> {
    fn shader(&mut self) -> &mut Shader {
        self.module.shader.as_mut().expect("only a reader of shaders gets here")
    }

    fn enable(&mut self, extension: &str) {
        if !self.shader().enables(extension) {
            self.shader().extensions.push((extension.into(), Behavior::Require));
        }
    }

    fn read_modes(&mut self, entry: &Entry) -> Result<()> {
        let (stage, is_vulkan) = (self.shader().stage, self.shader().is_vulkan);
        for &(mode, operands, _) in self.index.modes(entry.function) {
            match (mode, mode_from_spirv(mode), fragment_mode_from_spirv(mode)) {
                (ExecutionMode::OriginLowerLeft | ExecutionMode::DepthReplacing | ExecutionMode::Xfb, ..) => {}
                (ExecutionMode::OriginUpperLeft, ..) if is_vulkan => {}
                (ExecutionMode::LocalSize, ..) => {
                    Mode::LOCAL_SIZE
                        .into_iter()
                        .zip(operands.first::<3>()?)
                        .for_each(|(axis, size)| self.shader().modes.set(axis, size));
                }
                (ExecutionMode::LocalSizeId, ..) => self.set_group_size(operands.first()?)?,
                (_, Some(Mode::Vertices), _) if stage == Stage::TessEvaluation => {}
                (_, Some(Mode::Vertices), _) if stage == Stage::Geometry => {
                    self.shader().modes.set(Mode::MaxVertices, operands.at(0)?)
                }
                (_, Some(Mode::Invocations), _) if operands.0 == [1] => {}
                (_, Some(word), _) if word.is_numbered() => self.shader().modes.set(word, operands.at(0)?),
                (_, Some(word), _) => self.shader().modes.insert(word),
                (_, _, Some(word)) => {
                    let name = if word < Qualifier::DepthAny { "gl_FragCoord" } else { "gl_FragDepth" };
                    for global in self.module.globals.values_mut().filter(|global| global.name == name) {
                        global.qualifiers.extend([(word, None), (Qualifier::Redeclared, None)]);
                    }
                }
                _ => refuse!("the execution mode {mode:?} is not supported"),
            }
        }
        let modes = &mut self.shader().modes;
        let is_split = match stage {
            Stage::TessControl => modes.iter().any(|(word, _)| word != Mode::Vertices),
            Stage::TessEvaluation => {
                modes.first_of(&Mode::SPACINGS).and(modes.first_of(&[Mode::Cw, Mode::Ccw])).is_none()
            }
            _ => false,
        };
        if is_split {
            modes.insert(Mode::SplitTessellation);
        }
        self.read_group_size()
    }
}
