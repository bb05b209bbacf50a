//! A kernel's objects, pointers and accesses, and the guards that keep its arithmetic defined.

use cruller_ir::{Constant, Flags, GlobalId, Node, Op, Scalar, Space, Type, Value};
use cruller_spirv_tables::{GroupForm, Opcode, space_to_spirv};
use spirv::{Decoration, MemoryAccess, MemorySemantics, Op as S, OpenclStd100Op};

use crate::body::Body;
use crate::sections::{Id, Ids, Subject};
use crate::writer::Writer;

const ALL_MEMORY: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY.union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

impl Writer<'_> {
    /// An array that takes this many bytes, and its element: the widest integer that the alignment allows.
    pub(super) fn bytes(&mut self, size: u64, align: u32) -> (Id, Scalar) {
        let scalar = Scalar::int(8 << (size | u64::from(align) | 8).trailing_zeros()).unwrap_or(Scalar::I8);
        let operands = [self.ty(scalar.into()), self.scalar(Scalar::I64, (size / u64::from(scalar.bytes())).max(1))];
        (self.out.share(S::TypeArray, None, &operands), scalar)
    }

    fn object(&mut self, id: GlobalId) -> Id {
        let (global, known) = (&self.module[id], self.globals[id].id);
        let (0, Type::Ptr(space)) = (known, global.ty) else { return known };
        let (ty, scalar) = self.bytes(global.size, global.align);
        let mut operands = Ids::from_elem(space_to_spirv(space).map_or(0, |class| class as u32), 1);
        operands.extend(match &global.initializer {
            _ if space == Space::Local => None,
            Some(Constant::Bytes { relocations, .. }) if !relocations.is_empty() => {
                Some(self.refuse(format_args!("room here for the addresses that `{}` starts with", global.name)))
            }
            Some(Constant::Bytes { data, .. }) if !data.is_empty() => {
                let (mut data, width) = (data.to_vec(), scalar.bytes() as usize);
                data.resize(global.size as usize, 0);
                let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let parts: Ids = data.chunks(width).map(|bytes| self.scalar(scalar, bits(bytes))).collect();
                Some(self.out.declare(S::ConstantComposite, Some(ty), &parts))
            }
            _ => Some(self.out.share(S::ConstantNull, Some(ty), &[])),
        });
        let pointer = self.pointer_into(space, ty);
        let variable = self.out.declare(S::Variable, Some(pointer), &operands);
        self.out.decorate(Subject::Whole(variable), Decoration::Alignment, &[global.align.max(1)]);
        if space == Space::Constant {
            self.out.decorate(Subject::Whole(variable), Decoration::Constant, &[]);
        }
        self.out.name(Subject::Whole(variable), &global.name);
        self.globals[id].id = variable;
        variable
    }
}

impl Body<'_, '_> {
    /// Writes a node that only kernels have.
    pub fn kernel_node(&mut self, node: &Node) -> Id {
        let is_volatile = node.flags.contains(Flags::VOLATILE);
        let access =
            (MemoryAccess::ALIGNED | if is_volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE }).bits();
        let plain = match node.op {
            Op::PtrAdd => S::PtrAccessChain,
            Op::PtrToInt => S::ConvertPtrToU,
            Op::IntToPtr => S::ConvertUToPtr,
            Op::SpaceCast => return self.space_cast(node.args[0], node.ty),
            Op::InSpace(space) => {
                let operands = [self.id(node.args[0]), space_to_spirv(space).map_or(0, |class| class as u32)];
                let cast = self.emit(S::GenericCastToPtrExplicit, Type::Ptr(space), &operands);
                let operands = [self.emit(S::ConvertPtrToU, Type::I64, &[cast]), self.writer.filled(Type::I64, 0)];
                return self.emit(S::INotEqual, Type::BOOL, &operands);
            }
            Op::Alloca(size, align) => {
                let ty = self.writer.bytes(size.into(), align).0;
                let variable = self.variable(ty);
                self.writer.out.decorate(Subject::Whole(variable), Decoration::Alignment, &[align]);
                return self.early(S::Bitcast, node.ty, variable);
            }
            Op::Load(align) => {
                let pointer = self.typed_pointer(node.args[0], node.ty);
                return self.emit(S::Load, node.ty, &[pointer, access, align.max(1)]);
            }
            Op::Store(align) => {
                let (pointer, value) =
                    (self.typed_pointer(node.args[0], self.function.ty(node.args[1])), self.id(node.args[1]));
                return self.effect(S::Store, &[pointer, value, access, align.max(1)]);
            }
            Op::Atomic(atomic) => {
                let pointer =
                    self.typed_pointer(node.args[0], node.args.get(1).map_or(node.ty, |&it| self.function.ty(it)));
                return self.atomic_at(pointer, atomic, node);
            }
            Op::Fence(scope) => return self.fence(scope, ALL_MEMORY),
            Op::Barrier(scope) => {
                let (scope, semantics) = (
                    self.scope(scope),
                    self.writer.word((ALL_MEMORY | MemorySemantics::SEQUENTIALLY_CONSISTENT).bits()),
                );
                return self.effect(S::ControlBarrier, &[scope, scope, semantics]);
            }
            Op::SubgroupShuffle => {
                let args = self.args(node);
                return self.subgroup(S::GroupNonUniformShuffle, GroupForm::Plain, node.ty, args);
            }
            Op::SubgroupBallot => {
                let args = self.args(node);
                let ballot = self.subgroup(S::GroupNonUniformBallot, GroupForm::Plain, Type::I32.with_lanes(4), args);
                let halves = self.emit(S::Bitcast, Type::I64.with_lanes(2), &[ballot]);
                return self.emit(S::CompositeExtract, Type::I64, &[halves, 0]);
            }
            Op::Printf => {
                let args = self.args(node);
                return self.emit(Opcode::OpenCl(OpenclStd100Op::printf), node.ty, &args);
            }
            Op::Query(query) => return self.query(query, node),
            Op::Image(field) => return self.image_field(field, node.args[0]),
            Op::Call(callee) if self.writer.module[callee].is_defined => return self.call(callee, node),
            Op::Call(callee) => return self.builtin(&self.writer.module[callee], node),
            op => return self.writer.refuse(format_args!("`{op}` for kernels")),
        };
        let args = self.args(node);
        self.emit(plain, node.ty, &args)
    }

    /// Writes a cast at the start of the function.
    pub(super) fn early(&mut self, op: S, ty: Type, operand: Id) -> Id {
        let (ty, id) = (self.ty(ty), self.writer.out.id());
        self.prologue.put(op, &[ty, id, operand], &[]);
        id
    }

    /// The address of a global, or a number as an address.
    pub fn fixed_address(&mut self, node: &Node) -> Id {
        let (op, operand) = match node.op {
            Op::Global(global) => (S::Bitcast, self.writer.object(global)),
            Op::Const(bits) => (S::ConvertUToPtr, self.writer.scalar(Scalar::I64, bits)),
            _ => return self.writer.undefined(node.ty),
        };
        self.early(op, node.ty, operand)
    }

    pub(super) fn typed_pointer(&mut self, pointer: Value, pointee: Type) -> Id {
        let (id, Type::Ptr(space)) = (self.id(pointer), self.function.ty(pointer)) else { return 0 };
        let ty = self.ty(pointee);
        let ty = self.writer.pointer_into(space, ty);
        if pointee == Type::I8 { id } else { self.emit_once(S::Bitcast, ty, &[id]) }
    }

    fn space_cast(&mut self, pointer: Value, to: Type) -> Id {
        let id = self.id(pointer);
        let is_within_generic = |space| matches!(space, Space::Private | Space::Local | Space::Global);
        match (self.function.ty(pointer), to) {
            (Type::Ptr(from), Type::Ptr(Space::Generic)) if is_within_generic(from) => {
                self.emit(S::PtrCastToGeneric, to, &[id])
            }
            (Type::Ptr(Space::Generic), Type::Ptr(space)) if is_within_generic(space) => {
                self.emit(S::GenericCastToPtr, to, &[id])
            }
            _ => {
                let address = self.emit(S::ConvertPtrToU, Type::I64, &[id]);
                self.emit(S::ConvertUToPtr, to, &[address])
            }
        }
    }

    /// The IR counts shifts modulo the width, and may move a division to where its divisor is zero. SPIR-V defines
    /// neither, so this changes the second operand.
    pub fn keep_defined(&mut self, node: &Node, ids: &mut Ids) {
        let (ty, Some(scalar), Some(&second)) = (node.ty, node.ty.scalar(), node.args.get(1)) else { return };
        let (constant, test) = (self.function.as_constant(second), ty.with_scalar(Scalar::Bool));
        let is_equal = |body: &mut Self, id: Id, bits: u64| {
            let bits = body.writer.filled(ty, bits);
            body.emit(S::IEqual, test, &[id, bits])
        };
        match node.op {
            Op::Shl | Op::LShr | Op::AShr if constant.is_none_or(|count| count >= scalar.bits().into()) => {
                let mask = self.writer.filled(ty, (scalar.bits() - 1).into());
                ids[1] = self.emit(S::BitwiseAnd, ty, &[ids[1], mask]);
            }
            Op::SDiv | Op::SRem | Op::UDiv | Op::URem if constant.is_none_or(|it| it == 0 || it == scalar.mask()) => {
                let mut traps = is_equal(self, ids[1], 0);
                if matches!(node.op, Op::SDiv | Op::SRem) {
                    let operands = [is_equal(self, ids[0], scalar.sign_bit()), is_equal(self, ids[1], scalar.mask())];
                    let overflows = self.emit(S::LogicalAnd, test, &operands);
                    traps = self.emit(S::LogicalOr, test, &[traps, overflows]);
                }
                let one = self.writer.filled(ty, 1);
                ids[1] = self.emit(S::Select, ty, &[traps, one, ids[1]]);
            }
            _ => {}
        }
    }
}
