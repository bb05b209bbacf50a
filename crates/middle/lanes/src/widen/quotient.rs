//! Divisions, which no vector unit has for integers.

use cruller_ir::{Function, Op, Type, Value, Values};
use cruller_opt::Simplifier;

use super::form::Form;
use super::infer::{Offsets, Run};
use super::{Vectors, Widener};

impl Widener<'_, '_> {
    /// Divides words by a uniform value with its reciprocal, which leaves the loops that the divisor is outside.
    ///
    /// The reciprocal is made a little too large, so that an exact quotient is not rounded down. An inexact one is at
    /// least 2^-32 of itself from the next integer.
    pub(super) fn divide_by_uniform(&mut self, value: Value) -> Option<Vectors> {
        let node = &self.source[value];
        let (to_float, to_int) = match (node.op, node.ty) {
            (Op::SDiv, Type::I32) => (Op::SToF, Op::FToS),
            (Op::UDiv, Type::I32) => (Op::UToF, Op::FToU),
            _ => return None,
        };
        let (divisor, dividends) = (self.as_scalar(node.args[1])?, self.vectors(node.args[0]));
        let outer = std::mem::take(&mut self.b.flags);
        let (divisor, one) =
            (self.b.emit(to_float, Type::F64, &[divisor]), self.b.float(Type::F64, 1.0 + 4.0 * f64::EPSILON));
        let reciprocal = self.b.binary(Op::FDiv, one, divisor);
        let (reciprocal, wide, ty) = (self.splat(reciprocal), self.vector_type(Type::F64), self.vector_type(Type::I32));
        let divide = |dividend: Value| {
            let dividend = self.b.emit(to_float, wide, &[dividend]);
            let quotient = self.b.binary(Op::FMul, dividend, reciprocal);
            self.b.emit(to_int, ty, &[quotient])
        };
        let quotients = dividends.into_iter().map(divide).collect();
        self.b.flags = outer;
        Some(quotients)
    }

    /// Guesses that a run of indices has one quotient by a constant, as those in one row of an array do.
    ///
    /// The simplifier has turned the division into a multiplication and shifts. Together they never decrease as the
    /// dividend grows, so if they give the same at both ends of a run, they give that throughout.
    pub(super) fn guess_quotient(&mut self, value: Value) -> Option<Form> {
        let source = self.source;
        let (dividend, is_signed) = dividend(source, value)?;
        let form = self.form(dividend).filter(|form| form.offsets.is_some())?;
        let quotient = self.guess_runs(&form, &form, Offsets::Lost, |b, run: Run, _| {
            let [first, last] = [run.first, run.last].map(|end| evaluate(b, source, value, dividend, end));
            let (is_flat, is_ordered) = (b.compare(Op::IEq, first, last), run.is_ordered(b, is_signed));
            (first, b.binary(Op::And, is_flat, is_ordered))
        })?;
        Some(Form { guard: self.both(quotient.guard, form.guard), depth: form.depth + 1, ..quotient })
    }
}

/// What a node divides, rounding down, and whether that is signed.
fn dividend(function: &Function, value: Value) -> Option<(Value, bool)> {
    let split = |value: Value, op: Op| match function[value].args[..] {
        [a, b] if function[value].op == op => Some((a, b)),
        _ => None,
    };
    let by_constant = |value, op| split(value, op).and_then(|(a, b)| Some((a, function.as_signed(b)?)));
    if let Some((scaled, _)) = by_constant(value, Op::AShr) {
        let (high, added) = split(scaled, Op::IAdd).map_or((scaled, None), |(high, added)| (high, Some(added)));
        let (n, multiplier) = by_constant(high, Op::SMulHigh)?;
        return (added == (multiplier < 0).then_some(n)).then_some((n, true));
    }
    let scaled = by_constant(value, Op::LShr)?.0;
    let Some((half, high)) = split(scaled, Op::IAdd) else {
        return Some((by_constant(scaled, Op::UMulHigh)?.0, false));
    };
    let ((n, _), (rest, count)) = (by_constant(high, Op::UMulHigh)?, by_constant(half, Op::LShr)?);
    (count == 1 && split(rest, Op::ISub)? == (n, high)).then_some((n, false))
}

/// A node of the source, with a scalar in place of its only operand that is no constant.
fn evaluate(b: &mut Simplifier, source: &Function, value: Value, leaf: Value, scalar: Value) -> Value {
    let node = &source[value];
    if value == leaf {
        return scalar;
    }
    if node.args.is_empty() {
        return b.import(source, value);
    }
    let args: Values = node.args.iter().map(|&arg| evaluate(b, source, arg, leaf, scalar)).collect();
    b.emit(node.op, node.ty, &args)
}
