//! Integer arithmetic.

use cranelift_codegen::ir::{InstBuilder, types};
use cruller_ir::Op;
use cruller_ir::Scalar::{F32, F64, I32, I64};

use super::Translator;
use super::operand::{Kind, Known, Operand};

impl Translator<'_> {
    pub(super) fn integer(&mut self, op: Op, args: &[Operand]) -> Operand {
        let (a, b, is_wide) = (args[0], args[args.len() - 1], args[0].kind.is_wide());
        let divides = matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem);
        match op {
            _ if !a.kind.is_vector && divides => self.divide(op, a, b),
            _ if !a.kind.is_vector => self.direct(op, args),
            _ if divides && !is_wide => self.divide_as_doubles(op, a, b),
            Op::SMulHigh | Op::UMulHigh if !is_wide => {
                let products = self.products(if op == Op::SMulHigh { Op::SExt } else { Op::ZExt }, a, b);
                self.words(products, 1)
            }
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem | Op::SMulHigh | Op::UMulHigh | Op::Clz => {
                self.lane_by_lane(op, a.kind.scalar, args)
            }
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => match self.common_lane(b) {
                Some(count) => self.shift_all(op, a, count),
                None if is_wide => self.lane_by_lane(op, I64, args),
                None => self.shift_each(op, a, b),
            },
            // Neither processor multiplies 64-bit lanes in one instruction.
            Op::IMul if let Some(factor) = b.bits().filter(|factor| is_wide && factor.count_ones() == 2) => {
                let [low, high] = [factor.trailing_zeros(), factor.ilog2()].map(|count| match count {
                    0 => a,
                    _ => self.with(Op::Shl, a, count.into()),
                });
                self.binary(Op::IAdd, low, high)
            }
            Op::PopCount => self.count_ones(a),
            Op::Ctz => {
                let (below, inverse) = (self.with(Op::ISub, a, 1), self.unary(Op::Not, a));
                let trailing = self.binary(Op::And, below, inverse);
                self.count_ones(trailing)
            }
            _ => self.direct(op, args),
        }
    }

    /// Cranelift's division traps, so the divisors that could make it do so become one.
    fn divide(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        let raised = if is_signed { self.with(Op::IAdd, b, 1) } else { b };
        let (is_unsafe, one) = (self.with(Op::ULe, raised, is_signed.into()), self.constant(b.kind, 1));
        let (dividend, divisor) = (a.value(), self.select(is_unsafe, one, b).value());
        let result = match op {
            Op::SDiv => self.cursor.ins().sdiv(dividend, divisor),
            Op::UDiv => self.cursor.ins().udiv(dividend, divisor),
            Op::SRem => self.cursor.ins().srem(dividend, divisor),
            _ => self.cursor.ins().urem(dividend, divisor),
        };
        let result = Operand::single(a.kind.scalar, result);
        if op != Op::SDiv {
            return result;
        }
        let negated = self.unary(Op::INeg, a);
        self.select(is_unsafe, negated, result)
    }

    /// A double's quotient is near enough to be cut to the right integer.
    fn divide_as_doubles(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let [there, back] = if matches!(op, Op::SDiv | Op::SRem) { [Op::SToF, Op::FToS] } else { [Op::UToF, Op::FToU] };
        let [dividend, divisor] = [a, b].map(|integer| self.convert(there, integer, F64));
        let quotient = self.binary(Op::FDiv, dividend, divisor);
        let quotient = self.convert(back, quotient, I32);
        if matches!(op, Op::SDiv | Op::UDiv) {
            return quotient;
        }
        let multiple = self.binary(Op::IMul, quotient, b);
        self.binary(Op::ISub, a, multiple)
    }

    /// The whole products of 32-bit lanes.
    fn products(&mut self, extension: Op, a: Operand, b: Operand) -> Operand {
        let [a, b] = [a, b].map(|factor| self.convert(extension, factor, I64));
        self.binary(Op::IMul, a, b)
    }

    /// The scalar that a vector is known to have in every lane.
    fn common_lane(&mut self, a: Operand) -> Option<Operand> {
        match a.known {
            Known::Splat(value) => Some(Operand::single(a.kind.scalar, value)),
            _ => a.bits().map(|bits| self.constant(Kind::single(a.kind.scalar), bits)),
        }
    }

    /// Shifts or rotates every lane by one scalar.
    fn shift_all(&mut self, op: Op, a: Operand, count: Operand) -> Operand {
        if op != Op::RotateLeft {
            return self.direct(op, &[a, count]);
        }
        let size = a.kind.scalar.bytes() as usize;
        let rest = match count.bits() {
            Some(bits) if bits % 8 == 0 => {
                let back = size - (bits / 8) as usize % size;
                let source = |byte: usize| byte / size * size + (byte + back) % size;
                return self.by_part(a.kind, |this, part| this.pick_bytes(a.kind, [a.parts[part]; 2], source));
            }
            Some(bits) => self.constant(count.kind, bits.wrapping_neg()),
            None => self.unary(Op::INeg, count),
        };
        let (high, low) = (self.direct(Op::Shl, &[a, count]), self.direct(Op::LShr, &[a, rest]));
        self.binary(Op::Or, high, low)
    }

    /// Shifts or rotates 32-bit lanes, each by its own count, as a product with a power of two.
    fn shift_each(&mut self, op: Op, a: Operand, counts: Operand) -> Operand {
        match op {
            Op::Shl => {
                let factors = self.powers_of_two(counts);
                self.binary(Op::IMul, a, factors)
            }
            Op::RotateLeft => {
                let factors = self.powers_of_two(counts);
                let products = self.products(Op::ZExt, a, factors);
                let [low, high] = [0, 1].map(|word| self.words(products, word));
                self.binary(Op::Or, low, high)
            }
            Op::LShr => {
                let rest = self.unary(Op::Not, counts);
                let factors = self.powers_of_two(rest);
                let products = self.products(Op::ZExt, a, factors);
                let shifted = self.with(Op::LShr, products, 31);
                self.words(shifted, 0)
            }
            _ => {
                let signs = self.with(Op::AShr, a, 31);
                let positive = self.binary(Op::Xor, a, signs);
                let shifted = self.shift_each(Op::LShr, positive, counts);
                self.binary(Op::Xor, shifted, signs)
            }
        }
    }

    /// Adds each count, modulo 32, to the exponent of -1.0. Negative powers all fit a signed conversion.
    fn powers_of_two(&mut self, counts: Operand) -> Operand {
        let counts = self.with(Op::And, counts, 31);
        let exponents = self.with(Op::Shl, counts, 23);
        let bits = self.with(Op::IAdd, exponents, F32.float_bits(-1.0));
        let floats = self.bitcast(bits, F32);
        let negated = self.convert(Op::FToS, floats, I32);
        self.unary(Op::INeg, negated)
    }

    /// Counts in each byte, and adds the bytes up in the top one.
    fn count_ones(&mut self, a: Operand) -> Operand {
        let counts = self.by_part(a.kind, |this, part| {
            let bytes = this.cast(types::I8X16, a.parts[part]);
            let counts = this.cursor.ins().popcnt(bytes);
            this.cast(a.kind.register(), counts)
        });
        let sums = self.with(Op::IMul, counts, u64::MAX / 0xff);
        self.with(Op::LShr, sums, (a.kind.scalar.bits() - 8).into())
    }
}
