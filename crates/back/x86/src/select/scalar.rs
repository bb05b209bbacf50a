//! Integers and bools in general registers.

use cruller_ir::{Op, Scalar};

use super::write::general;
use super::{Operand, Selector};
use crate::machine::{Address, Condition, DEF, Inst, Kind, Reg, Size, frame};
use crate::opcode::*;

impl Selector<'_> {
    /// A constant that fits an instruction.
    pub(super) fn immediate(&self, operand: Operand) -> Option<i32> {
        let bits = self.bits_of(operand)?;
        i32::try_from(if operand.scalar == Scalar::Bool { bits as i64 } else { operand.scalar.signed(bits) }).ok()
    }

    pub(super) fn scalar(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let size = general(a.scalar);
        let on = |opcode| Inst::op(opcode, size);
        let immediate = self.immediate(b);
        let arithmetic = |opcode: Opcode| match immediate {
            Some(immediate) => on(opcode.with_immediate()).tied(a.reg()).immediate(immediate),
            None => on(opcode).tied(a.reg()).b(b.reg()),
        };
        let count = self.bits_of(b).map(|count| (count % u64::from(a.scalar.bits())) as i32);
        let shift = |fixed, variable| match count {
            Some(count) => on(fixed).tied(a.reg()).immediate(count),
            None => on(variable).a(b.reg()).b(a.reg()),
        };
        let inst = match (op, immediate) {
            (Op::IAdd, _) => arithmetic(ADD),
            (Op::ISub, _) => arithmetic(SUB),
            (Op::And, _) => arithmetic(AND),
            (Op::Or, _) => arithmetic(OR),
            (Op::Xor, _) => arithmetic(XOR),
            (Op::IMul, Some(factor)) => on(IMUL_IMMEDIATE).b(a.reg()).immediate(factor),
            (Op::IMul, None) => arithmetic(IMUL),
            (Op::Not, _) if a.scalar == Scalar::Bool => return self.with(Op::Xor, a, 1),
            (Op::Not, _) => on(NOT).tied(a.reg()),
            (Op::INeg, _) => on(NEG).tied(a.reg()),
            (Op::Shl, _) => shift(SHL, SHLX),
            (Op::LShr, _) => shift(SHR, SHRX),
            (Op::AShr, _) => shift(SAR, SARX),
            (Op::RotateLeft, _) => match count {
                Some(count) => on(RORX).b(a.reg()).immediate(-count & (a.scalar.bits() as i32 - 1)),
                None => return self.rotate_by_shifts(a, b),
            },
            (Op::Clz, _) => on(LZCNT).b(a.reg()),
            (Op::Ctz, _) => on(TZCNT).b(a.reg()),
            (Op::PopCount, _) => on(POPCNT).b(a.reg()),
            (Op::IAbs, _) => return self.magnitude(a),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => {
                let (less, if_less, otherwise) = as_choice(op, a, b);
                let condition = self.set_flags(less, a, b);
                return self.conditional_move(condition, if_less, otherwise);
            }
            (Op::SMulHigh | Op::UMulHigh, _) => return self.scalar_high_product(op, a, b),
            _ => return self.scalar_division(op, a, b),
        };
        a.map(|_| self.make(Kind::General, inst))
    }

    pub(super) fn conditional_move(&mut self, condition: Condition, a: Operand, b: Operand) -> Operand {
        let inst = Inst::op(CMOV.plus(condition.0), general(a.scalar)).tied(b.reg()).b(a.reg());
        a.map(|_| self.make(Kind::General, inst))
    }

    fn scalar_high_product(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let (extension, opcode) = if op == Op::SMulHigh { (Op::SExt, IMUL_WIDE) } else { (Op::ZExt, MUL_WIDE) };
        if a.is_wide() {
            return self.through_rdx(opcode, a, b, Reg::RDX);
        }
        let [a, b] = [a, b].map(|operand| self.convert(extension, operand, Scalar::I64));
        let product = self.binary(Op::IMul, a, b);
        self.with(Op::LShr, product, 32).as_type(Scalar::I32)
    }

    /// The divisors that could trap are replaced by one, with the dividend negated to make up for minus one.
    fn scalar_division(&mut self, op: Op, mut a: Operand, mut b: Operand) -> Operand {
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        if matches!(self.bits_of(b).map(|bits| b.scalar.signed(bits)), None | Some(-1 | 0)) {
            let one = self.like(b, 1);
            if is_signed {
                let (negated, next) = (self.unary(Op::INeg, a), self.with(Op::IAdd, b, 1));
                let could_trap = self.set_flags(Op::ULe, next, one);
                (a, b) = (self.conditional_move(could_trap, negated, a), self.conditional_move(could_trap, one, b));
            } else {
                b = self.binary(Op::UMax, b, one);
            }
        }
        let result = if matches!(op, Op::SDiv | Op::UDiv) { Reg::RAX } else { Reg::RDX };
        self.through_rdx(if is_signed { IDIV } else { DIV }, a, b, result)
    }

    /// One of the instructions that work on `rdx` and `rax` together.
    fn through_rdx(&mut self, opcode: Opcode, a: Operand, b: Operand, result: Reg) -> Operand {
        let size = general(a.scalar);
        let [operand, saved] = [0, 8].map(|offset| Address::frame(frame::MOVES + offset));
        self.store(operand, b);
        self.put(Inst::op(MOV, size).with(DEF, Reg::RAX).b(a.reg()));
        self.put(Inst::op(MOV_STORE, Size::Qword).a(Reg::RDX).at(saved));
        if opcode == IDIV {
            self.put(Inst::op(MOV, size).with(DEF, Reg::RDX).b(Reg::RAX));
            self.put(Inst::op(SAR, size).with(DEF, Reg::RDX).immediate(a.scalar.bits() as i32 - 1));
        } else if opcode == DIV {
            self.put(Inst::op(XOR, Size::Dword).with(DEF, Reg::RDX).b(Reg::RDX));
        }
        self.put(Inst::op(opcode, size).at(operand));
        if result == Reg::RDX {
            self.put(Inst::op(MOV, size).with(DEF, Reg::RAX).b(Reg::RDX));
        }
        self.put(Inst::op(MOV, Size::Qword).with(DEF, Reg::RDX).at(saved));
        a.map(|_| self.make(Kind::General, Inst::op(MOV, size).b(Reg::RAX)))
    }
}

/// A minimum or maximum as a comparison of `a` with `b`, and what to pick if it holds and if not.
pub(super) fn as_choice(op: Op, a: Operand, b: Operand) -> (Op, Operand, Operand) {
    let less = if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt };
    if matches!(op, Op::SMin | Op::UMin) { (less, a, b) } else { (less, b, a) }
}
