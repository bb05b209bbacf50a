//! What a kernel is given: its arguments, and the answers to its queries.

use cruller_ir::kernel::{Argument, ArgumentKind, Qualifiers, Query};
use cruller_ir::{Node, Scalar, Space, Type, Value};
use cruller_spirv_tables::query_to_spirv;
use spirv::{BuiltIn, Capability, Decoration, FunctionParameterAttribute as Attribute, Op as S, StorageClass};

use crate::body::Body;
use crate::sections::{Id, Subject};

impl Body<'_, '_> {
    /// Declares a kernel's parameter, and gives its type and id.
    pub fn kernel_argument(&mut self, param: Value, argument: &Argument) -> (Id, Id) {
        let (id, own) = (self.writer.out.id(), self.function.ty(param));
        self.writer.out.name(Subject::Whole(id), &argument.name);
        self.ids[param] = id;
        let (ty, attribute) = match argument.kind {
            ArgumentKind::Struct => {
                let bytes = self.writer.bytes(argument.size.into(), argument.align).0;
                let whole = self.writer.out.share(S::TypeStruct, None, &[bytes]);
                self.writer.out.decorate(Subject::Whole(id), Decoration::Alignment, &[argument.align]);
                self.ids[param] = self.early(S::Bitcast, own, id);
                (self.writer.pointer_into(Space::Private, whole), Some(Attribute::ByVal))
            }
            ArgumentKind::Sampler => (self.writer.out.share(S::TypeSampler, None, &[]), None),
            kind if kind.is_image() => (self.writer.kernel_image(argument), None),
            _ => (self.ty(own), argument.qualifiers.contains(Qualifiers::RESTRICT).then_some(Attribute::NoAlias)),
        };
        if let Some(attribute) = attribute {
            self.writer.out.decorate(Subject::Whole(id), Decoration::FuncParamAttr, &[attribute as u32]);
        }
        (ty, id)
    }

    pub(super) fn load_built_in(&mut self, built_in: BuiltIn, ty: Type) -> Id {
        let (ty, writer) = (self.ty(ty), &mut *self.writer);
        let variable = writer.queries.get(&built_in).copied().unwrap_or_else(|| {
            let pointer = writer.pointer(StorageClass::Input, ty);
            let id = writer.out.declare(S::Variable, Some(pointer), &[StorageClass::Input as u32]);
            writer.out.decorate(Subject::Whole(id), Decoration::BuiltIn, &[built_in as u32]);
            writer.interface.push(id);
            writer.queries.insert(built_in, id);
            id
        });
        if (BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32).contains(&(built_in as u32)) {
            [Capability::GroupNonUniform, Capability::GroupNonUniformBallot]
                .into_iter()
                .for_each(|it| writer.out.require(it));
        }
        self.emit_once(S::Load, ty, &[variable])
    }

    pub(super) fn query(&mut self, query: Query, node: &Node) -> Id {
        let built_in = query_to_spirv(query).unwrap_or(BuiltIn::WorkDim);
        let Some(&dimension) = node.args.first() else {
            let answer = self.load_built_in(built_in, Type::I32);
            return self.emit(S::UConvert, Type::I64, &[answer]);
        };
        let answers = self.load_built_in(built_in, Type::I64.with_lanes(3));
        if let Some(axis @ 0..3) = self.function.as_constant(dimension) {
            return self.emit(S::CompositeExtract, Type::I64, &[answers, axis as u32]);
        }
        let (dimension, beyond) = (self.id(dimension), self.writer.scalar(Scalar::I64, query.beyond_range()));
        (0..3).fold(beyond, |otherwise, axis| {
            let (answer, axis) = (self.emit(S::CompositeExtract, Type::I64, &[answers, axis]), self.writer.word(axis));
            let is_asked = self.emit(S::IEqual, Type::BOOL, &[dimension, axis]);
            self.emit(S::Select, Type::I64, &[is_asked, answer, otherwise])
        })
    }
}
