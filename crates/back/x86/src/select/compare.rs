//! Comparisons, into the flags or into masks.

use cruller_ir::{Op, Scalar, Value, Yields};

use super::float::suited;
use super::write::{by_width, general};
use super::{Operand, Selector, lane_of};
use crate::machine::{Condition, Inst, Kind, Reg, Size};
use crate::opcode::*;

/// The predicate of `vcmpps` and `vpcmpd`.
fn predicate(op: Op) -> i32 {
    match op {
        Op::FEq | Op::IEq => 0,
        Op::FLt | Op::SLt | Op::ULt => 1,
        Op::FLe | Op::SLe | Op::ULe => 2,
        _ => 4,
    }
}

pub(super) fn is_comparison(op: Op) -> bool {
    op.signature().is_some_and(|signature| signature.yields == Yields::Bool)
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        if !a.is_vector {
            let condition = self.set_flags(op, a, b);
            return self.materialize(condition);
        }
        let (mask, is_inverted) = self.compare_lanes(op, a, b);
        if is_inverted { self.unary(Op::Not, mask) } else { mask }
    }

    /// A comparison's mask or, where that is cheaper, its opposite; and whether it is the opposite.
    pub(super) fn compare_lanes(&mut self, op: Op, a: Operand, b: Operand) -> (Operand, bool) {
        let (masks, is_inverted) = if a.scalar.is_float() {
            (a.map(|part| self.compare_floats(predicate(op), a, b, part)), false)
        } else if self.is_avx512() {
            let opcode = by_width(a, if matches!(op, Op::ULt | Op::ULe) { [PCMPUD, PCMPUQ] } else { [PCMPD, PCMPQ] });
            let inst =
                |this: &Self, part: usize| this.on(opcode, b.regs[part]).a(a.regs[part]).immediate(predicate(op));
            (a.map(|part| self.make(Kind::Mask, inst(self, part))), false)
        } else {
            self.compare_integers(op, a, b)
        };
        let mask = if a.is_wide() { self.mask_from_halves(masks.regs) } else { masks.as_type(Scalar::Bool) };
        (mask, is_inverted)
    }

    /// AVX2 has only equality and signed order.
    fn compare_integers(&mut self, op: Op, a: Operand, b: Operand) -> (Operand, bool) {
        let (equal, greater) = (by_width(a, [PCMPEQD, PCMPEQQ]), by_width(a, [PCMPGTD, PCMPGTQ]));
        match op {
            Op::IEq | Op::INe => (self.each(equal, a, b), op == Op::INe),
            Op::SLt => (self.each(greater, b, a), false),
            Op::SLe => (self.each(greater, a, b), true),
            _ if a.is_wide() => {
                let sign = a.scalar.sign_bit();
                let [a, b] = [a, b].map(|operand| match self.bits_of(operand) {
                    Some(bits) => self.like(operand, bits ^ sign),
                    None => self.with(Op::Xor, operand, sign),
                });
                self.compare_integers(if op == Op::ULt { Op::SLt } else { Op::SLe }, a, b)
            }
            _ => {
                let (extreme, is_inverted) = match (op, self.bits_of(b)) {
                    (Op::ULt, Some(limit @ 1..)) => (self.with(Op::UMin, a, limit - 1), false),
                    (Op::ULt, _) => (self.binary(Op::UMax, a, b), true),
                    _ => (self.binary(Op::UMin, a, b), false),
                };
                (self.each(equal, a, extreme), is_inverted)
            }
        }
    }

    /// The mask for one register of two floats or float vectors.
    pub(super) fn compare_floats(&mut self, predicate: i32, a: Operand, b: Operand, part: usize) -> Reg {
        // Only the second source can be memory, where constants are. "Greater" counts down from 15 as "less" counts up.
        let is_swapped = matches!(predicate, 1 | 2) && self.bits_of(a).is_some();
        let (predicate, a, b) = if is_swapped { (15 - predicate, b, a) } else { (predicate, a, b) };
        let (kind, opcode) = if self.is_avx512() { (Kind::Mask, CMPPS_TO_MASK) } else { (self.kind(a.reg()), CMPPS) };
        self.make(kind, self.on(suited(opcode, a), b.regs[part]).a(a.regs[part]).immediate(predicate))
    }

    /// A mask that chooses between two scalar floats as a comparison of two others says.
    pub(super) fn float_mask(&mut self, op: Op, a: Operand, b: Operand) -> Reg {
        self.compare_floats(predicate(op), a, b, 0)
    }

    /// Compares two scalars, and gives the condition under which the comparison holds.
    pub(super) fn set_flags(&mut self, op: Op, a: Operand, b: Operand) -> Condition {
        let size = general(a.scalar);
        match op {
            Op::FLt | Op::FLe => {
                // A NaN reads as "below", so the operands change places.
                self.put(Inst::op(by_width(a, [UCOMISS, UCOMISD]), Size::Xmm).a(b.reg()).b(a.reg()));
                return if op == Op::FLt { Condition::ABOVE } else { Condition::ABOVE_OR_EQUAL };
            }
            Op::FEq | Op::FNe => {
                let mask = self.float_mask(op, a, b);
                let inst = if self.is_avx512() {
                    Inst::op(KMOV_TO_GENERAL, Size::Xmm).b(mask)
                } else {
                    Inst::op(MOVD_FROM_VECTOR, Size::Dword).a(mask)
                };
                let bits = self.make(Kind::General, inst);
                return self.test(Operand::scalar(Scalar::I32, bits));
            }
            _ => {}
        }
        let is_swapped = self.immediate(a).is_some();
        let (a, b) = if is_swapped { (b, a) } else { (a, b) };
        self.put(match self.immediate(b) {
            Some(0) => Inst::op(TEST, size).a(a.reg()).b(a.reg()),
            Some(immediate) => Inst::op(CMP.with_immediate(), size).b(a.reg()).immediate(immediate),
            None => Inst::op(CMP, size).a(a.reg()).b(b.reg()),
        });
        let conditions = match op {
            Op::IEq => [Condition::EQUAL; 2],
            Op::INe => [Condition::NOT_EQUAL; 2],
            Op::SLt => [Condition::LESS, Condition::GREATER],
            Op::SLe => [Condition::LESS_OR_EQUAL, Condition::GREATER_OR_EQUAL],
            Op::ULt => [Condition::BELOW, Condition::ABOVE],
            _ => [Condition::BELOW_OR_EQUAL, Condition::ABOVE_OR_EQUAL],
        };
        conditions[usize::from(is_swapped)]
    }

    /// The condition under which a scalar is not zero.
    pub(super) fn test(&mut self, a: Operand) -> Condition {
        self.put(Inst::op(TEST, general(a.scalar)).a(a.reg()).b(a.reg()));
        Condition::NOT_EQUAL
    }

    /// Sets the flags from a scalar bool. A comparison in the same loop is done again, which is cheaper than keeping it.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        let (node, facts) = (&self.function[value], self.facts(value));
        let is_near = facts.nest == self.here.nest;
        match (node.op, &node.args[..]) {
            (Op::Not, &[a]) => !self.condition(a),
            (Op::Any | Op::All, &[mask]) if is_near && (facts.uses == 1 || facts.epoch == self.here.epoch) => {
                self.test_lanes(node.op, mask)
            }
            (op, &[a, b]) if is_near && is_comparison(op) && lane_of(self.function.ty(a)).bits() >= 32 => {
                let (a, b) = (self.operand(a), self.operand(b));
                self.set_flags(op, a, b)
            }
            _ => {
                let operand = self.operand(value);
                self.test(operand)
            }
        }
    }

    /// A condition as a scalar bool.
    pub(super) fn materialize(&mut self, condition: Condition) -> Operand {
        let byte = self.make(Kind::General, Inst::op(SET.plus(condition.0), Size::Dword));
        Operand::scalar(Scalar::Bool, self.make(Kind::General, Inst::op(MOVZX_BYTE, Size::Dword).b(byte)))
    }
}
