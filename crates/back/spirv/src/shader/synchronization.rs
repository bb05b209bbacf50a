//! Atomics, barriers and sub-group functions.

use cruller_ir::shader::{Intrinsic, Stage};
use cruller_ir::{Atomic, Node, Op, Scalar, Scope, Space, Type, Value};
use cruller_spirv_tables::{
    FENCES, GroupForm, Kind, SCANS, SHADER_MEMORY, atomic_to_spirv, counter_to_spirv, reduction_to_spirv,
    scope_to_spirv, subgroup_to_spirv,
};
use spirv::{Capability, GroupOperation, MemorySemantics, Op as S};

use crate::body::Body;
use crate::sections::{Id, Ids};

impl Body<'_, '_> {
    pub fn scope(&mut self, scope: Scope) -> Id {
        self.writer.word(scope_to_spirv(scope).map_or(0, |scope| scope as u32))
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, node: &Node) -> Id {
        let pointer = self.pointer(node.args[0]).0;
        self.atomic_at(pointer, atomic, node)
    }

    /// Writes an `atomic` node, given its pointer.
    pub fn atomic_at(&mut self, pointer: Id, atomic: Atomic, node: &Node) -> Id {
        let is_local = self.writer.module.types.space(self.function.ty(node.args[0])) == Some(Space::Local);
        let scope = if is_local { Scope::Workgroup } else { Scope::Device };
        self.relaxed(atomic_to_spirv(atomic).unwrap_or(S::Nop), node.ty, (pointer, scope), &node.args[1..])
    }

    /// Writes an atomic instruction that orders nothing else.
    pub(super) fn relaxed(&mut self, op: S, ty: Type, (pointer, scope): (Id, Scope), values: &[Value]) -> Id {
        let scalar = values.first().map_or(ty, |&value| self.function.ty(value)).scalar();
        match (op, scalar) {
            (S::AtomicFAddEXT, Some(Scalar::F64)) => self.writer.out.require(Capability::AtomicFloat64AddEXT),
            (S::AtomicFAddEXT, _) => self.writer.out.require(Capability::AtomicFloat32AddEXT),
            (S::AtomicFMinEXT | S::AtomicFMaxEXT, Some(Scalar::F64)) => {
                self.writer.out.require(Capability::AtomicFloat64MinMaxEXT)
            }
            (S::AtomicFMinEXT | S::AtomicFMaxEXT, _) => self.writer.out.require(Capability::AtomicFloat32MinMaxEXT),
            (_, Some(Scalar::I64 | Scalar::U64)) => self.writer.out.require(Capability::Int64Atomics),
            _ => {}
        }
        let relaxed = self.writer.word(0);
        let mut operands = Ids::from_slice(&[pointer, self.scope(scope), relaxed]);
        if op == S::AtomicCompareExchange {
            operands.push(relaxed);
        }
        // The value to store comes before the one to compare with.
        operands.extend(self.all(values).into_iter().rev());
        if ty == Type::Void { self.effect(op, &operands) } else { self.emit(op, ty, &operands) }
    }

    pub(super) fn barrier(&mut self, op: Op, scope: Scope) -> Id {
        let memory = match (op, scope) {
            (Op::Fence(_), _) => return self.fence(scope, SHADER_MEMORY),
            _ if self.writer.shader.is_some_and(|shader| shader.stage == Stage::TessControl) => {
                let operands =
                    [self.scope(scope), self.writer.word(spirv::Scope::Invocation as u32), self.writer.word(0)];
                return self.effect(S::ControlBarrier, &operands);
            }
            (_, Scope::Subgroup) => {
                self.writer.out.require(Capability::GroupNonUniform);
                SHADER_MEMORY
            }
            _ => MemorySemantics::WORKGROUP_MEMORY,
        };
        let (scope, semantics) =
            (self.scope(scope), self.writer.word((memory | MemorySemantics::ACQUIRE_RELEASE).bits()));
        self.effect(S::ControlBarrier, &[scope, scope, semantics])
    }

    pub fn fence(&mut self, scope: Scope, mut memory: MemorySemantics) -> Id {
        if self.writer.is_vulkan() && memory.contains(MemorySemantics::ATOMIC_COUNTER_MEMORY) {
            memory = (memory - MemorySemantics::ATOMIC_COUNTER_MEMORY) | MemorySemantics::UNIFORM_MEMORY;
        }
        let operands = [self.scope(scope), self.writer.word((memory | MemorySemantics::ACQUIRE_RELEASE).bits())];
        self.effect(S::MemoryBarrier, &operands)
    }

    /// Writes a function of GLSL, if it is one of these.
    pub(super) fn synchronization(&mut self, intrinsic: Intrinsic, node: &Node) -> Option<Id> {
        if let Some(&(_, scope, memory)) = FENCES.iter().find(|fence| fence.0 == intrinsic) {
            if scope == Scope::Subgroup {
                self.writer.out.require(Capability::GroupNonUniform);
            }
            return Some(self.fence(scope, memory));
        }
        if let Some(op) = counter_to_spirv(intrinsic) {
            if node.args.len() > 1 {
                self.writer.out.require(Capability::AtomicStorageOps);
            }
            let pointer = self.pointer(node.args[0]).0;
            let old = self.relaxed(op, node.ty, (pointer, Scope::Device), &node.args[1..]);
            if intrinsic != Intrinsic::AtomicCounterDecrement {
                return Some(old);
            }
            let one = self.writer.word(1);
            return Some(self.emit(S::ISub, node.ty, &[old, one]));
        }
        let (op, form) = subgroup_to_spirv(intrinsic).or_else(|| {
            let column = |row: &[Intrinsic]| row.iter().position(|&it| it == intrinsic);
            let (over, column) = SCANS.iter().find_map(|(over, row)| Some((*over, column(row)?)))?;
            let op = Kind::look_up(node.ty.scalar(), |kind| reduction_to_spirv((SCANS[0].1[column], kind)))?;
            Some((op, GroupForm::Over(over)))
        })?;
        let args = self.args(node);
        Some(self.subgroup(op, form, node.ty, args))
    }

    pub fn subgroup(&mut self, op: S, form: GroupForm, ty: Type, mut operands: Ids) -> Id {
        let is_within = |first: S, last: S| (first as u32..=last as u32).contains(&(op as u32));
        self.writer.out.require(Capability::GroupNonUniform);
        self.writer.out.require(match op {
            S::GroupNonUniformElect => Capability::GroupNonUniform,
            S::GroupNonUniformShuffle | S::GroupNonUniformShuffleXor => Capability::GroupNonUniformShuffle,
            S::GroupNonUniformShuffleUp | S::GroupNonUniformShuffleDown => Capability::GroupNonUniformShuffleRelative,
            S::GroupNonUniformQuadBroadcast | S::GroupNonUniformQuadSwap => Capability::GroupNonUniformQuad,
            _ if is_within(S::GroupNonUniformAll, S::GroupNonUniformAllEqual) => Capability::GroupNonUniformVote,
            _ if is_within(S::GroupNonUniformBroadcast, S::GroupNonUniformBallotFindMSB) => {
                Capability::GroupNonUniformBallot
            }
            _ if form == GroupForm::Over(GroupOperation::ClusteredReduce) => Capability::GroupNonUniformClustered,
            _ => Capability::GroupNonUniformArithmetic,
        });
        match form {
            GroupForm::Plain => {}
            GroupForm::Over(over) => operands.insert(0, over as u32),
            GroupForm::Toward(direction) => operands.push(self.writer.word(direction)),
        }
        operands.insert(0, self.scope(Scope::Subgroup));
        self.emit(op, ty, &operands)
    }
}
