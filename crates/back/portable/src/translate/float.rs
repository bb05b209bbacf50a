//! Float arithmetic.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::FloatCC;
use cruller_ir::Scalar::{F32, F64, I64};
use cruller_ir::{Flags, Node, Op};

use super::Translator;
use super::operand::Operand;

impl Translator<'_> {
    pub(super) fn float(&mut self, op: Op, args: &[Operand]) -> Operand {
        match (op, args) {
            (Op::FMin | Op::FMax, &[a, b]) => self.extreme(op, a, b),
            (Op::Fma, &[a, b, c]) if !self.isa.has_native_fma() && self.flags.contains(Flags::FAST) => {
                let product = self.binary(Op::FMul, a, b);
                self.binary(Op::FAdd, product, c)
            }
            (Op::Fma, &[a, b, c]) if !self.isa.has_native_fma() && a.kind.scalar == F32 => {
                self.fuse_as_doubles(a, b, c)
            }
            // On x86 the first factor is overwritten, and the newer one is the likelier to have no other use.
            (Op::Fma, &[a, b, c]) if a.value() < b.value() => self.direct(op, &[b, a, c]),
            (Op::FastRcp | Op::FastRsqrt, &[a]) => {
                let divisor = if op == Op::FastRsqrt { self.unary(Op::Sqrt, a) } else { a };
                let one = self.float_constant(a.kind, 1.0);
                self.binary(Op::FDiv, one, divisor)
            }
            _ => self.direct(op, args),
        }
    }

    /// Cranelift's own minimum and maximum keep a NaN, where ours ignore it.
    fn extreme(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let is_number = |operand: Operand| operand.bits().is_some_and(|bits| !a.kind.scalar.float(bits).is_nan());
        if self.flags.contains(Flags::FINITE) || is_number(b) {
            return self.extreme_or_second(op, a, b);
        }
        let usual = self.extreme_or_second(op, b, a);
        if is_number(a) {
            return usual;
        }
        if a.kind.is_vector {
            let is_nan = self.binary(Op::FNe, a, a);
            return self.select(is_nan, b, usual);
        }
        // If this select becomes a branch, it is one that is well predicted.
        let is_nan = self.cursor.ins().fcmp(FloatCC::Unordered, a.value(), a.value());
        Operand::single(a.kind.scalar, self.cursor.ins().select(is_nan, b.value(), usual.value()))
    }

    /// `a < b ? a : b` or `b < a ? a : b`, in the form that Cranelift knows as one instruction.
    fn extreme_or_second(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let takes_first = if op == Op::FMin { self.binary(Op::FLt, a, b) } else { self.binary(Op::FLt, b, a) };
        if !a.kind.is_vector {
            return self.by_part(a.kind, |this, _| this.cursor.ins().select(takes_first.value(), a.value(), b.value()));
        }
        let masks = self.mask_for(takes_first, a.kind);
        self.by_part(a.kind, |this, part| {
            let mask = this.cast(a.kind.register(), masks.parts[part]);
            this.cursor.ins().bitselect(mask, a.parts[part], b.parts[part])
        })
    }

    /// A select between the two floats that its condition compares.
    pub(super) fn extreme_by_select(&mut self, node: &Node) -> Option<Operand> {
        let (Op::Select, &[condition, a, b]) = (node.op, &node.args[..]) else { return None };
        let op = match (self.function[condition].op, &self.function[condition].args[..]) {
            (Op::FLt, compared) if compared == [a, b] => Op::FMin,
            (Op::FLt, compared) if compared == [b, a] => Op::FMax,
            _ => return None,
        };
        let (a, b) = (self.operand(a), self.operand(b));
        Some(self.extreme_or_second(op, a, b))
    }

    /// The product of two floats is exact as a double. The sum is rounded to odd, so that rounding it again gives what
    /// rounding once would (Boldo and Melquiond, "Emulation of FMA and correctly rounded sums", 2008).
    fn fuse_as_doubles(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        let [a, b, c] = [a, b, c].map(|float| self.convert(Op::FConvert, float, F64));
        let product = self.binary(Op::FMul, a, b);
        let (sum, error) = self.sum_and_error(product, c);
        // No product of the two underflows, so it is zero only if the sum is exact. It is NaN if the sum is not finite.
        let (agreement, zero) = (self.binary(Op::FMul, sum, error), self.constant(sum.kind, 0));
        let (overshot, fell_short) = (self.binary(Op::FLt, agreement, zero), self.binary(Op::FLt, zero, agreement));
        let is_inexact = self.binary(Op::Or, overshot, fell_short);
        let (step, odd) = (self.convert(Op::SExt, overshot, I64), self.convert(Op::ZExt, is_inexact, I64));
        let bits = self.bitcast(sum, I64);
        let truncated = self.binary(Op::IAdd, bits, step);
        let bits = self.binary(Op::Or, truncated, odd);
        let rounded = self.bitcast(bits, F64);
        self.convert(Op::FConvert, rounded, F32)
    }

    /// Knuth's two-sum.
    fn sum_and_error(&mut self, a: Operand, b: Operand) -> (Operand, Operand) {
        let sum = self.binary(Op::FAdd, a, b);
        let b_share = self.binary(Op::FSub, sum, a);
        let a_share = self.binary(Op::FSub, sum, b_share);
        let (a_error, b_error) = (self.binary(Op::FSub, a, a_share), self.binary(Op::FSub, b, b_share));
        (sum, self.binary(Op::FAdd, a_error, b_error))
    }
}
