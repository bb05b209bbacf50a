//! Vectors of bools: mask registers with AVX-512, and with AVX2 vectors whose 32-bit lanes are all ones or all zeros.

use cruller_ir::{Node, Op, Scalar, Value};

use super::compare::is_comparison;
use super::write::by_width;
use super::{Operand, Selector, lane_of};
use crate::machine::{Condition, Constant, Inst, Kind, Reg, Size};
use crate::opcode::*;

impl Selector<'_> {
    /// Masks that come from comparing 64-bit lanes are combined as they are too, in case only that form is needed.
    pub(super) fn mask_logic(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.in_both_forms(a, b, |this, a, b| this.logic_on_registers(op, a, b))
    }

    fn in_both_forms(
        &mut self,
        a: Operand,
        b: Operand,
        combine: impl Fn(&mut Self, Operand, Operand) -> Operand,
    ) -> Operand {
        let mut result = combine(self, a, b);
        if self.is_born_wide(a) && self.is_born_wide(b) {
            let half = |mask: Operand, part: usize| Operand::vector(Scalar::Bool, mask.halves[part]);
            result.halves = [0, 1].map(|part| combine(self, half(a, part), half(b, part)).reg());
        }
        result
    }

    /// Whether a mask's halves cost nothing to get.
    fn is_born_wide(&self, mask: Operand) -> bool {
        let compares_wide =
            |node: &Node| is_comparison(node.op) && lane_of(self.function.ty(node.args[0])).bits() == 64;
        mask.halves[0].is_some() && self.origin(mask).is_none_or(compares_wide)
    }

    fn logic_on_registers(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let (on_masks, on_vectors) = match op {
            Op::And => (KAND, PANDD),
            Op::Or => (KOR, PORD),
            Op::Xor | Op::INe => (KXOR, PXORD),
            Op::IEq => (KXNOR, PCMPEQD),
            _ if self.is_avx512() => return a.map(|_| self.op1(KNOT, a.reg())),
            _ => {
                let ones = self.like(a, 1);
                return self.each(PXORD, a, ones);
            }
        };
        a.map(|_| self.combine(on_masks, on_vectors, a.reg(), b.reg()))
    }

    /// The lanes of `b` that are not in `a`.
    pub(super) fn and_not(&mut self, a: Operand, b: Operand) -> Operand {
        let opcode = by_width(a, [PANDND, PANDNQ]);
        self.in_both_forms(a, b, |this, a, b| a.map(|part| this.combine(KANDN, opcode, a.regs[part], b.regs[part])))
    }

    fn combine(&mut self, on_masks: Opcode, on_vectors: Opcode, a: Reg, b: Reg) -> Reg {
        match self.kind(a) {
            Kind::Mask => self.make(Kind::Mask, Inst::op(on_masks, Size::Ymm).a(a).b(b)),
            _ => self.op2(on_vectors, a, b),
        }
    }

    /// A mask or, where that is cheaper, its opposite; and whether it is the opposite.
    pub(super) fn polarized(&mut self, mask: Value) -> (Operand, bool) {
        self.polarized_within(mask, 3)
    }

    fn polarized_within(&mut self, mask: Value, depth: u32) -> (Operand, bool) {
        let node = &self.function[mask];
        match self.foldable(mask) {
            _ if node.op == Op::Not => {
                let (inner, is_inverted) = self.polarized_within(node.args[0], depth);
                (inner, !is_inverted)
            }
            Some((op, &[a, b])) if is_comparison(op) && self.function.ty(a).is_int() && !self.is_avx512() => {
                let (a, b) = (self.operand(a), self.operand(b));
                self.compare_lanes(op, a, b)
            }
            Some((op @ (Op::And | Op::Or), &[a, b])) if depth > 0 && !self.is_avx512() => {
                self.junction(op, [a, b], depth - 1)
            }
            _ => (self.operand(mask), false),
        }
    }

    /// `And` or `Or` of two masks, polarized. De Morgan's laws turn every case into one instruction.
    pub(super) fn junction(&mut self, op: Op, masks: [Value; 2], depth: u32) -> (Operand, bool) {
        let dual = if op == Op::And { Op::Or } else { Op::And };
        match masks.map(|mask| self.polarized_within(mask, depth)) {
            [(a, false), (b, false)] => (self.binary(op, a, b), false),
            [(a, true), (b, true)] => (self.binary(dual, a, b), true),
            [(negated, true), (plain, false)] | [(plain, false), (negated, true)] => {
                if op == Op::And {
                    (self.and_not(negated, plain), false)
                } else {
                    (self.and_not(plain, negated), true)
                }
            }
        }
    }

    /// A mask as it applies to each register of a 64-bit vector.
    pub(super) fn halves(&mut self, mask: Operand) -> [Reg; 2] {
        if mask.halves[0].is_some() {
            mask.halves
        } else if self.is_avx512() {
            [mask.reg(), self.op1_immediate(KSHIFTR, mask.reg(), 8)]
        } else {
            self.widen_lanes(PMOVSXDQ, mask.reg())
        }
    }

    /// The mask for each register of `data`.
    pub(super) fn masks_for(&mut self, mask: Operand, data: Operand) -> [Reg; 2] {
        if data.is_wide() { self.halves(mask) } else { mask.regs }
    }

    pub(super) fn mask_from_halves(&mut self, halves: [Reg; 2]) -> Operand {
        let reg = if self.is_avx512() {
            self.make(Kind::Mask, Inst::op(KUNPCKBW, Size::Ymm).a(halves[1]).b(halves[0]))
        } else {
            self.words_at(0, halves)
        };
        Operand { halves, ..Operand::vector(Scalar::Bool, reg) }
    }

    /// Sets the flags for `Any` or `All`.
    pub(super) fn test_lanes(&mut self, op: Op, mask: Value) -> Condition {
        let (mask, is_inverted) = self.polarized(mask);
        let condition = if (op == Op::All) == is_inverted { self.test_any(mask) } else { self.test_all(mask) };
        if is_inverted { !condition } else { condition }
    }

    fn test_any(&mut self, mask: Operand) -> Condition {
        self.put(self.on(if self.is_avx512() { KORTEST } else { TESTPS }, mask.reg()).a(mask.reg()));
        Condition::NOT_EQUAL
    }

    pub(super) fn test_all(&mut self, mask: Operand) -> Condition {
        if self.is_avx512() {
            self.test_any(mask);
            return Condition::BELOW;
        }
        let bits = self.mask_to_bits(mask);
        let all = self.like(bits, 0xff);
        self.set_flags(Op::IEq, bits, all)
    }

    pub(super) fn mask_to_bits(&mut self, mask: Operand) -> Operand {
        let opcode = if self.is_avx512() { KMOV_TO_GENERAL } else { MOVMSKPS };
        Operand::scalar(Scalar::I32, self.make(Kind::General, self.on(opcode, mask.reg())))
    }

    pub(super) fn mask_from_bits(&mut self, bits: Operand) -> Operand {
        if self.is_avx512() {
            return Operand::vector(
                Scalar::Bool,
                self.make(Kind::Mask, Inst::op(KMOV_FROM_GENERAL, Size::Xmm).b(bits.reg())),
            );
        }
        let (everywhere, own) = (self.splat(bits), Operand::vector(Scalar::I32, self.words(|lane| 1 << lane)));
        let picked = self.binary(Op::And, everywhere, own);
        self.binary(Op::IEq, picked, own)
    }

    pub(super) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        if self.kind(a.reg()) == Kind::General {
            let holds = self.test(condition);
            return self.conditional_move(holds, a, b);
        }
        let mask = if condition.is_vector { condition } else { self.splat(condition) };
        if a.scalar == Scalar::Bool && self.is_avx512() {
            let (from_a, from_b) = (self.binary(Op::And, mask, a), self.and_not(mask, b));
            return self.binary(Op::Or, from_a, from_b);
        }
        let masks = if condition.is_vector { self.masks_for(mask, a) } else { [mask.reg(); 2] };
        a.map(|part| self.blend(a.is_wide(), masks[part], a.regs[part], b.regs[part]))
    }

    /// Chooses between two registers, from `a` where the mask is set.
    pub(super) fn blend(&mut self, is_wide: bool, mask: Reg, a: Reg, b: Reg) -> Reg {
        let is_zero = |reg: Reg| self.program.regs[reg].constant == Some(Constant::Repeated(0));
        let size = self.kind(a).size(self.isa);
        let inst = match (self.is_avx512(), self.words_of(mask)) {
            (true, _) if is_zero(b) => Inst::op(if is_wide { MOVUPD } else { MOVUPS }, size).b(a).zeroing(mask),
            (true, _) => Inst::op(if is_wide { BLENDMPD } else { BLENDMPS }, size).a(b).b(a).masked(mask),
            (false, _) if is_zero(b) => Inst::op(PANDD, size).a(mask).b(a),
            (false, _) if is_zero(a) => Inst::op(PANDND, size).a(mask).b(b),
            (false, Some(words)) => {
                let bits = words[..8].iter().rev().fold(0, |bits, word| bits << 1 | word & 1);
                Inst::op(PBLENDD, size).a(b).b(a).immediate(bits as i32)
            }
            (false, None) => Inst::op(BLENDVPS, size).a(b).b(a).masked(mask),
        };
        self.make(self.kind(a), inst)
    }

    /// Chooses each 32-bit word from `a` if its bit is set.
    pub(super) fn blend_words(&mut self, bits: u16, a: Reg, b: Reg) -> Reg {
        if self.is_avx512() {
            let mask = self.intern(Kind::Mask, Constant::Repeated(bits.into()));
            return self.blend(false, mask, a, b);
        }
        self.op2_immediate(PBLENDD, b, a, i32::from(bits & 0xff))
    }
}
