//! Arithmetic, conversions and selection.

use cruller_ir::{Node, Op, Scalar, Type, Value};
use cruller_spirv_tables::{Kind, Opcode, op_to_opencl, op_to_spirv};
use spirv::Op as S;

use crate::body::Body;
use crate::sections::{Id, Ids};

impl Body<'_, '_> {
    pub fn lanewise(&mut self, node: &Node) -> Id {
        let function = self.function;
        if let Some(splat) = self.scaling(node) {
            let operands = [self.id(node.args[1 - splat]), self.id(function[node.args[splat]].args[0])];
            return self.emit(S::VectorTimesScalar, node.ty, &operands);
        }
        let (ty, from, mut ids) = (node.ty, function.ty(node.args[0]), self.args(node));
        let is_signed = ty.scalar().is_some_and(|scalar| self.writer.is_signed(scalar));
        if self.writer.shader.is_none() {
            self.keep_defined(node, &mut ids);
        }
        let opcode = match node.op {
            op if let Some(op) = op_to_opencl(op).filter(|_| self.writer.shader.is_none()) => Some(Opcode::OpenCl(op)),
            Op::ZExt | Op::SExt if from.is_bool() => {
                let if_true = if node.op == Op::ZExt { 1 } else { ty.scalar().map_or(0, Scalar::mask) };
                ids.extend([self.writer.filled(ty, if_true), self.writer.filled(ty, 0)]);
                Some(S::Select.into())
            }
            Op::FastRcp => {
                ids.insert(0, self.writer.filled(ty, ty.scalar().map_or(0, |scalar| scalar.float_bits(1.0))));
                Some(S::FDiv.into())
            }
            Op::SMulHigh | Op::UMulHigh => {
                let op = if node.op == Op::SMulHigh { S::SMulExtended } else { S::UMulExtended };
                return self.without_sign(node, op == S::UMulExtended && is_signed, ids, |body, ty, ids| {
                    let pair = body.pair(op.into(), [ty, ty], ids);
                    body.emit(S::CompositeExtract, ty, &[pair, 1])
                });
            }
            op => Kind::look_up(from.scalar(), |kind| op_to_spirv((op, kind))),
        };
        let Some(opcode) = opcode else { return self.writer.refuse(format_args!("`{}` for shaders", node.op)) };
        let is_unsigned_only = matches!(node.op, Op::UDiv | Op::URem | Op::FToU | Op::ZExt) && !from.is_bool();
        self.without_sign(node, is_unsigned_only && is_signed, ids, |body, ty, ids| body.emit(opcode, ty, ids))
    }

    /// Computes a node, if need be in the unsigned type that some instructions insist on.
    fn without_sign(
        &mut self,
        node: &Node,
        must: bool,
        mut ids: Ids,
        compute: impl FnOnce(&mut Self, Type, &[Id]) -> Id,
    ) -> Id {
        let Type::Number(scalar, lanes) = node.ty else { return compute(self, node.ty, &ids) };
        if !must {
            return compute(self, node.ty, &ids);
        }
        let unsigned = Type::Number(scalar.with_sign(false), lanes);
        if self.function.ty(node.args[0]) == node.ty {
            ids = node.args.iter().map(|&arg| self.cast(arg, unsigned)).collect();
        }
        let result = compute(self, unsigned, &ids);
        self.emit(S::Bitcast, node.ty, &[result])
    }

    /// Writes an instruction whose result is a struct of two members.
    pub fn pair(&mut self, opcode: Opcode, members: [Type; 2], operands: &[Id]) -> Id {
        let members = members.map(|ty| self.ty(ty));
        let ty = self.writer.out.share(S::TypeStruct, None, &members);
        self.emit_as(opcode, ty, operands)
    }

    /// For a vector times a scalar, which operand is the splat.
    pub fn scaling(&self, node: &Node) -> Option<usize> {
        (node.op == Op::FMul).then(|| node.args.iter().rposition(|&arg| self.function[arg].op == Op::Splat))?
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: Value, to: Type) -> Id {
        let from = self.function.ty(value);
        if let Some(bits) = self.function.as_constant(value).filter(|_| from.lanes() == to.lanes()) {
            return self.writer.filled(to, bits);
        }
        let (id, from, to) = (self.id(value), self.ty(from), self.ty(to));
        if from == to { id } else { self.emit_once(S::Bitcast, to, &[id]) }
    }

    /// Before SPIR-V 1.4, only scalars and vectors are selected, by a condition of the same length.
    pub fn select(&mut self, ty: Type, (mut condition, of): (Id, Type), if_true: Id, if_false: Id) -> Id {
        let types = &self.writer.module.types;
        match types.part_count(ty) {
            _ if self.writer.out.minor_version >= 4 || of.is_vector() => {}
            None => {}
            Some(lanes) if ty.is_vector() => {
                let mask = self.ty(ty.with_scalar(Scalar::Bool));
                condition = self.emit_once(S::CompositeConstruct, mask, &Ids::from_elem(condition, lanes as usize));
            }
            Some(_) => {
                return self.rebuild(ty, |body, part, index| {
                    let [a, b] = [if_true, if_false].map(|whole| body.emit(S::CompositeExtract, part, &[whole, index]));
                    body.select(part, (condition, of), a, b)
                });
            }
        }
        self.emit(S::Select, ty, &[condition, if_true, if_false])
    }

    /// Makes an aggregate from each of its parts, given their types and indices.
    fn rebuild(&mut self, ty: Type, make: impl FnMut(&mut Self, Type, u32) -> Id) -> Id {
        let parts = self.each_part(ty, make);
        self.emit(S::CompositeConstruct, ty, &parts)
    }

    pub fn each_part(&mut self, ty: Type, mut make: impl FnMut(&mut Self, Type, u32) -> Id) -> Ids {
        let types = &self.writer.module.types;
        let Some(count) = types.part_count(ty) else {
            return Ids::from_elem(self.writer.refuse("way to copy an array whose length is not fixed"), 1);
        };
        if matches!(ty, Type::Array(_) | Type::Struct(_)) && !self.writer.may_repeat(count as usize) {
            return Ids::new();
        }
        (0..count).filter_map(|index| Some(make(self, types.part(ty, index)?, index))).collect()
    }
}
