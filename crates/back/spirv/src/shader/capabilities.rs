//! What Vulkan must be told of descriptors that differ between invocations, and of narrow scalars in the interface.

use cruller_ir::shader::{Dimension, Intrinsic, Opaque};
use cruller_ir::{Op, Space, Type, Value};
use spirv::Capability::{self, *};
use spirv::StorageClass;

use crate::body::Body;
use crate::sections::Id;
use crate::writer::Writer;

impl Body<'_, '_> {
    /// Decorates `id`, which is made from a handle or a reference, if a non-uniform index chose that.
    pub fn inherit_nonuniformity(&mut self, id: Id, source: Value) -> Id {
        let node = &self.function[source];
        match (node.op, &node.args[..]) {
            (Op::Access, &[_, index]) if self.function[index].op == Op::Intrinsic(Intrinsic::NonUniform) => {
                let capability = self.nonuniform_indexing(node.ty);
                [ShaderNonUniform, capability].into_iter().for_each(|capability| self.writer.out.require(capability));
                self.writer.out.decorate_nonuniform(id);
            }
            (Op::Access | Op::Load(_), &[whole, ..]) => _ = self.inherit_nonuniformity(id, whole),
            (Op::Intrinsic(Intrinsic::Combine), handles) => {
                handles.iter().for_each(|&handle| _ = self.inherit_nonuniformity(id, handle));
            }
            _ => {}
        }
        id
    }

    fn nonuniform_indexing(&self, reference: Type) -> Capability {
        let types = &self.writer.module.types;
        let Type::Opaque(handle) = types.innermost(types.pointee(reference).unwrap_or_default()) else {
            let is_buffer = types.space(reference) == Some(Space::Global);
            return if is_buffer { StorageBufferArrayNonUniformIndexing } else { UniformBufferArrayNonUniformIndexing };
        };
        match (handle, handle.shape().is_some_and(|shape| shape.dimension == Dimension::Buffer)) {
            (Opaque::SubpassInput { .. }, _) => InputAttachmentArrayNonUniformIndexing,
            (Opaque::Image(_), true) => StorageTexelBufferArrayNonUniformIndexing,
            (Opaque::Image(_), false) => StorageImageArrayNonUniformIndexing,
            (_, true) => UniformTexelBufferArrayNonUniformIndexing,
            (_, false) => SampledImageArrayNonUniformIndexing,
        }
    }
}

impl Writer<'_> {
    /// Asks for what a variable needs to hold scalars of 8 or 16 bits.
    pub(super) fn require_narrow_storage(&mut self, ty: Type, class: StorageClass) {
        let module = self.module;
        let bits = match module.types.innermost(ty) {
            Type::Number(scalar, _) | Type::Matrix { scalar, .. } => scalar.bits(),
            Type::Struct(id) if class != StorageClass::Private && class != StorageClass::Workgroup => {
                return module.types[id]
                    .members
                    .iter()
                    .for_each(|member| self.require_narrow_storage(member.ty, class));
            }
            _ => return,
        };
        self.out.require(match (bits, class) {
            (8, StorageClass::StorageBuffer) => StorageBuffer8BitAccess,
            (8, StorageClass::Uniform) => UniformAndStorageBuffer8BitAccess,
            (8, StorageClass::PushConstant) => StoragePushConstant8,
            (16, StorageClass::StorageBuffer) => StorageBuffer16BitAccess,
            (16, StorageClass::Uniform) => UniformAndStorageBuffer16BitAccess,
            (16, StorageClass::PushConstant) => StoragePushConstant16,
            (16, StorageClass::Input | StorageClass::Output) => StorageInputOutput16,
            _ => return,
        });
    }
}
