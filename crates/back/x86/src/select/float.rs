//! Floats, one at a time or in vectors.

use cruller_ir::{Flags, Op, Scalar};

use super::write::by_width;
use super::{Operand, Selector};
use crate::machine::Reg;
use crate::opcode::*;

/// The predicate of `vcmpps` that holds where either operand is NaN.
const UNORDERED: i32 = 3;
/// Keeps `vroundps` from raising the inexact exception.
const QUIETLY: i32 = 8;

/// The relative of an instruction on packed singles that suits an operand.
pub(super) fn suited(opcode: Opcode, operand: Operand) -> Opcode {
    opcode.for_floats(operand.is_wide(), !operand.is_vector)
}

impl Selector<'_> {
    pub(super) fn float(&mut self, op: Op, args: &[Operand]) -> Operand {
        let a = args[0];
        let sign = a.scalar.sign_bit();
        match (op, args) {
            (Op::FAdd, &[a, b]) => self.each(suited(ADDPS, a), a, b),
            (Op::FSub, &[a, b]) => self.each(suited(SUBPS, a), a, b),
            (Op::FMul, &[a, b]) => self.each(suited(MULPS, a), a, b),
            (Op::FDiv, &[a, b]) => self.each(suited(DIVPS, a), a, b),
            (Op::FMin, &[a, b]) => self.extreme(suited(MINPS, a), a, b),
            (Op::FMax, &[a, b]) => self.extreme(suited(MAXPS, a), a, b),
            (Op::Fma, &[a, b, c]) => self.multiply_add(a, b, c, [false; 2]),
            (Op::FNeg | Op::FAbs, _) => {
                let (opcodes, bits) = if op == Op::FNeg { ([PXORD, PXORQ], sign) } else { ([PANDD, PANDQ], !sign) };
                let mask = self.like(a, bits);
                self.each(by_width(a, opcodes), a, mask)
            }
            (Op::Sqrt, _) => self.float_unary(SQRTPS, a, 0),
            (Op::RoundToEven, _) => self.float_unary(ROUNDPS, a, QUIETLY),
            (Op::Floor, _) => self.float_unary(ROUNDPS, a, QUIETLY | 1),
            (Op::Ceil, _) => self.float_unary(ROUNDPS, a, QUIETLY | 2),
            (Op::RoundToZero, _) => self.float_unary(ROUNDPS, a, QUIETLY | 3),
            (Op::FastRsqrt, _) if a.is_vector && a.scalar == Scalar::F32 => self.reciprocal_root(a),
            (Op::FastRcp, _) if a.is_vector && a.scalar == Scalar::F32 && self.is_avx512() => self.reciprocal(a),
            _ => {
                let divisor = if op == Op::FastRsqrt { self.unary(Op::Sqrt, a) } else { a };
                let one = self.float_like(a, 1.0);
                self.binary(Op::FDiv, one, divisor)
            }
        }
    }

    fn float_unary(&mut self, opcode: Opcode, a: Operand, immediate: i32) -> Operand {
        // The scalar forms take the lanes that nothing reads from another source.
        let rest = if a.is_vector { Reg::NONE } else { a.reg() };
        a.map(|part| self.op2_immediate(suited(opcode, a), rest, a.regs[part], immediate))
    }

    /// `a * b + c`, with the product and the addend each negated or not.
    pub(super) fn multiply_add(&mut self, a: Operand, b: Operand, c: Operand, [product, addend]: [bool; 2]) -> Operand {
        let opcode = suited(FMADDPS, a).plus(4 * u8::from(product) + 2 * u8::from(addend));
        a.map(|part| self.make(self.kind(a.reg()), self.on(opcode, b.regs[part]).a(a.regs[part]).tied(c.regs[part])))
    }

    /// The instructions give their second source if either is NaN.
    fn extreme(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let is_number = |operand| self.bits_of(operand).is_some_and(|bits| !a.scalar.float(bits).is_nan());
        if self.flags.contains(Flags::FINITE) || is_number(b) {
            return self.each(opcode, a, b);
        }
        if is_number(a) {
            return self.each(opcode, b, a);
        }
        let result = self.each(opcode, b, a);
        self.unless_nan(a, result, b)
    }

    fn unless_nan(&mut self, tested: Operand, usual: Operand, otherwise: Operand) -> Operand {
        usual.map(|part| {
            let is_nan = self.compare_floats(UNORDERED, tested, tested, part);
            self.blend(usual.is_wide(), is_nan, otherwise.regs[part], usual.regs[part])
        })
    }

    /// One step of Newton's method.
    fn reciprocal(&mut self, x: Operand) -> Operand {
        let (y, one) = (x.map(|_| self.op1(RCP14PS, x.reg())), self.float_like(x, 1.0));
        let error = self.multiply_add(x, y, one, [true, false]);
        let refined = self.multiply_add(y, error, y, [false; 2]);
        self.unless_nan(refined, refined, y)
    }

    /// With `e = 1 - x y²`, the root is `y (1 + e/2 + 3e²/8)`. AVX-512's estimate is good enough without the last term.
    fn reciprocal_root(&mut self, x: Operand) -> Operand {
        let y = x.map(|_| self.op1(if self.is_avx512() { RSQRT14PS } else { RSQRTPS }, x.reg()));
        let [one, half, three_eighths] = [1.0, 0.5, 0.375].map(|value| self.float_like(x, value));
        let root = self.binary(Op::FMul, x, y);
        let error = self.multiply_add(root, y, one, [true, false]);
        // At zero and infinity the error is NaN and the estimate is right; any positive error keeps it so.
        let error = self.each(MINPS, error, one);
        let factor = if self.is_avx512() { half } else { self.multiply_add(error, three_eighths, half, [false; 2]) };
        let step = self.binary(Op::FMul, y, error);
        self.multiply_add(step, factor, y, [false; 2])
    }
}
