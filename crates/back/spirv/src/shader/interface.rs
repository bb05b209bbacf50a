//! Declares a shader's globals, with their names and decorations.

use cruller_ir::shader::{BuiltIn, Mode, Opaque, Qualifier, Qualifiers, Rules, Shader, Stage, is_built_in};
use cruller_ir::{Constant, Global, GlobalId, Scalar, Space, Type};
use cruller_spirv_tables::{built_in_to_spirv, qualifier_to_spirv};
use spirv::{Capability, Decoration, Op, StorageClass};

use super::Storage;
use crate::sections::{Id, Subject};
use crate::types::Form;
use crate::writer::Writer;

/// What stands for a global.
#[derive(Clone, Copy, Default)]
pub struct Holder {
    pub id: Id,
    /// With none, the id is not a variable but the global's value: a limit, or a specialisation constant.
    pub storage: Option<Storage>,
}

/// False for the built-in variables that only the compatibility profile has.
pub fn exists_in_spirv(name: &str) -> bool {
    !is_built_in(name) || BuiltIn::of(name).is_some()
}

impl Writer<'_> {
    /// Declares what the application and the other stages can see, used or not. The rest waits for its first use.
    pub(super) fn declare_interface(&mut self, shader: &Shader) {
        let module = self.module;
        let is_constant = |global: &Global| global.qualifiers.has(Qualifier::ConstantId);
        // The lengths of arrays may depend on these.
        for (id, _) in module.globals.iter().filter(|(_, global)| is_constant(global)) {
            self.holder(id);
        }
        if shader.modes.first_of(&Mode::LOCAL_SIZE_ID).is_some() {
            self.group_size = Some(self.declare_group_size(shader));
        }
        for (id, global) in &module.globals {
            let is_own = !is_built_in(&global.name) && module.types.space(global.ty) != Some(Space::Private);
            if is_own || global.qualifiers.has(Qualifier::XfbOffset) {
                self.holder(id);
            }
        }
    }

    fn declare_group_size(&mut self, shader: &Shader) -> Id {
        let ty = Type::U32.with_lanes(3);
        let lanes = [0, 1, 2].map(|axis| {
            let size = shader.modes.value(Mode::LOCAL_SIZE[axis]).unwrap_or(1);
            match shader.modes.value(Mode::LOCAL_SIZE_ID[axis]) {
                Some(number) => self.specialization(number, Scalar::U32, size.into()),
                None => self.word(size),
            }
        });
        if lanes.iter().all(|lane| self.constants.contains(lane)) {
            return self.composite(ty, &lanes);
        }
        let ty = self.ty(ty);
        let id = self.out.declare(Op::SpecConstantComposite, Some(ty), &lanes);
        self.out.decorate(Subject::Whole(id), Decoration::BuiltIn, &[spirv::BuiltIn::WorkgroupSize as u32]);
        id
    }

    pub fn holder(&mut self, id: GlobalId) -> Holder {
        if self.globals[id].id == 0 {
            self.globals[id] = self.declare_global(&self.module[id]);
        }
        self.globals[id]
    }

    fn declare_global(&mut self, global: &Global) -> Holder {
        let (Some(shader), Type::Ref(reference)) = (self.shader, global.ty) else { return Holder::default() };
        let (types, name, qualifiers) = (&self.module.types, &global.name[..], &global.qualifiers);
        let (ty, space) = (types[reference].pointee, types[reference].space);
        let id = match (qualifiers.value(Qualifier::ConstantId), &global.initializer, ty) {
            (Some(number), initializer, Type::Number(scalar, 1)) => {
                let default = if let Some(Constant::Scalar(bits)) = *initializer { bits } else { 0 };
                let id = self.specialization(number, scalar, default);
                self.out.name(Subject::Whole(id), name);
                id
            }
            _ if BuiltIn::of(name) == Some(BuiltIn::WorkGroupSize) => {
                self.group_size.unwrap_or_else(|| self.declare_group_size(shader))
            }
            (_, Some(limit), _) if is_built_in(name) => self.initializer(ty, limit),
            _ if exists_in_spirv(name) || qualifiers.has(Qualifier::Block) => {
                return self.declare_variable(shader, global, ty, space);
            }
            _ => self.refuse(format_args!("`{name}`")),
        };
        Holder { id, storage: None }
    }

    fn declare_variable(&mut self, shader: &Shader, global: &Global, ty: Type, space: Space) -> Holder {
        let (types, qualifiers) = (&self.module.types, &global.qualifiers);
        let (is_block, element) = (qualifiers.has(Qualifier::Block), types.innermost(ty));
        let class = match space {
            Space::Input => StorageClass::Input,
            Space::Output => StorageClass::Output,
            Space::Local => StorageClass::Workgroup,
            Space::PushConstant => StorageClass::PushConstant,
            Space::Private | Space::Generic => StorageClass::Private,
            Space::Global if shader.is_vulkan => StorageClass::StorageBuffer,
            _ if is_block => StorageClass::Uniform,
            _ if element == Type::Opaque(Opaque::AtomicCounter) => StorageClass::AtomicCounter,
            _ => StorageClass::UniformConstant,
        };
        let is_in_buffer = is_block && matches!(space, Space::Constant | Space::Global | Space::PushConstant);
        let block =
            if space == Space::Global && !shader.is_vulkan { Decoration::BufferBlock } else { Decoration::Block };
        let rules = is_in_buffer.then(|| Rules::of_block(qualifiers, space));
        let form = Form { rules, block: is_block.then_some(block), format: None }.with_format_of(qualifiers);
        let storage = Storage { class, form };
        self.require_narrow_storage(ty, class);
        let initializer = global.initializer.as_ref().map(|constant| self.initializer(ty, constant));
        let id = self.variable(ty, storage, initializer);

        let (subject, built_in) = (Subject::Whole(id), BuiltIn::of(&global.name));
        // Names that start with `gl_` would not survive a tool that turns this back into GLSL.
        let is_colour = matches!(built_in, Some(BuiltIn::FragColor | BuiltIn::FragData));
        let mut qualifiers = qualifiers.clone();
        // SPIR-V takes these promises of one array of resources, but not of an array of arrays.
        if types.part(ty, 0).is_some_and(|part| matches!((ty, part), (Type::Array(_), Type::Array(_)))) {
            qualifiers.remove(Qualifier::ReadOnly);
            qualifiers.remove(Qualifier::WriteOnly);
        }
        self.describe(subject, if is_colour { &global.name["gl_".len()..] } else { &global.name }, &qualifiers);
        if class == StorageClass::AtomicCounter {
            self.out.decorate(subject, Decoration::Offset, &[qualifiers.value(Qualifier::Offset).unwrap_or(0)]);
        }
        let is_fragment_input = shader.stage == Stage::Fragment && space == Space::Input;
        let implied = [
            (Qualifier::Flat, built_in.is_some() && is_fragment_input && element.is_int()),
            (Qualifier::Patch, matches!(built_in, Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter))),
            (Qualifier::Invariant, space == Space::Output && shader.modes.has(Mode::InvariantAll)),
        ];
        let implied = implied.into_iter().filter(|&(word, holds)| holds && !qualifiers.has(word));
        self.describe(subject, "", &implied.map(|(word, _)| word).collect());
        built_in.into_iter().for_each(|built_in| self.use_built_in(built_in));
        Holder { id, storage: Some(storage) }
    }

    fn variable(&mut self, ty: Type, storage: Storage, initializer: Option<Id>) -> Id {
        let (pointer, operands) = (self.pointer_to(ty, storage), [storage.class as u32, initializer.unwrap_or(0)]);
        let id = self.out.declare(Op::Variable, Some(pointer), &operands[..1 + usize::from(initializer.is_some())]);
        if self.out.minor_version >= 4 || matches!(storage.class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// A private variable that holds a constant.
    pub fn table(&mut self, ty: Type, constant: Id) -> Id {
        self.tables.get(&constant).copied().unwrap_or_else(|| {
            let id = self.variable(ty, Storage::plain(StorageClass::Private), Some(constant));
            self.tables.insert(constant, id);
            id
        })
    }

    /// Names and decorates a variable or a member.
    pub fn describe(&mut self, subject: Subject, name: &str, qualifiers: &Qualifiers) {
        self.out.name(subject, name);
        if let Some(built_in) = BuiltIn::of(name).and_then(built_in_to_spirv) {
            self.out.decorate(subject, Decoration::BuiltIn, &[built_in as u32]);
        }
        for (word, number) in qualifiers.iter() {
            match (word, number) {
                (Qualifier::Stream, Some(0)) => continue,
                (Qualifier::Stream, _) => self.out.require(Capability::GeometryStreams),
                (Qualifier::Sample, _) => self.out.require(Capability::SampleRateShading),
                (Qualifier::XfbBuffer | Qualifier::XfbStride | Qualifier::XfbOffset, _) => {
                    self.out.require(Capability::TransformFeedback);
                }
                _ => {}
            }
            if let Some(decoration) = qualifier_to_spirv(word) {
                self.out.decorate(subject, decoration, number.as_slice());
            }
        }
    }

    /// Asks for what a use of a built-in variable needs.
    pub(super) fn use_built_in(&mut self, built_in: BuiltIn) {
        use BuiltIn::*;
        use Stage::{Fragment, Geometry, TessControl, TessEvaluation, Vertex};

        let Some(shader) = self.shader else { return };
        let capabilities: &[Capability] = match (built_in, shader.stage) {
            (PointSize, Geometry) => &[Capability::GeometryPointSize],
            (PointSize, TessControl | TessEvaluation) => &[Capability::TessellationPointSize],
            (ClipDistance, _) => &[Capability::ClipDistance],
            (CullDistance, _) => &[Capability::CullDistance],
            (BaseVertex | BaseInstance | DrawId, _) => &[Capability::DrawParameters],
            (ViewIndex, _) => &[Capability::MultiView],
            (DeviceIndex, _) => &[Capability::DeviceGroup],
            (Layer, Vertex | TessEvaluation) if shader.is_vulkan => &[Capability::ShaderLayer],
            (ViewportIndex, Vertex | TessEvaluation) if shader.is_vulkan => {
                &[Capability::ShaderViewportIndex, Capability::MultiViewport]
            }
            (Layer | ViewportIndex, Vertex | TessEvaluation) => &[Capability::ShaderViewportIndexLayerEXT],
            (PrimitiveId | Layer, Fragment) => &[Capability::Geometry],
            (ViewportIndex, _) => &[Capability::MultiViewport],
            (SampleId | SamplePosition, _) => &[Capability::SampleRateShading],
            (NumSubgroups | SubgroupId | SubgroupSize | SubgroupInvocationId, _) => &[Capability::GroupNonUniform],
            (SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask, _) => {
                &[Capability::GroupNonUniform, Capability::GroupNonUniformBallot]
            }
            _ => &[],
        };
        capabilities.iter().for_each(|&capability| self.out.require(capability));
    }
}
