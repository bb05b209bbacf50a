//! Division by a constant as a multiplication (Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication", 1994).

use cruller_ir::{Op, Scalar, Value};

use super::Simplifier;

/// The smallest shift `s`, with its multiplier `m`, for which `n / divisor == n * m >> (bits + s)` whenever `n` has
/// at most `precision` bits. The multiplier has `bits + 1` bits at worst. The divisor is below `2^(bits - 1)`.
fn magic(divisor: u64, bits: u32, precision: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let attempt = |shift: u32| {
        let power = 1u128 << (bits + shift);
        let multiplier = power.div_ceil(divisor);
        (multiplier * divisor - power <= power >> precision).then_some((multiplier, shift))
    };
    (0..bits).find_map(attempt).expect("a shift of the divisor's length always works")
}

impl Simplifier {
    /// The divisor is above 2 and below half the range, and no power of two.
    pub(super) fn unsigned_quotient(&mut self, n: Value, divisor: u64, scalar: Scalar) -> Value {
        let (multiplier, shift) = magic(divisor, scalar.bits(), 64 - self.ones(n).leading_zeros());
        let high = self.with_constant(Op::UMulHigh, n, multiplier as u64);
        if multiplier <= scalar.mask().into() {
            return self.with_constant(Op::LShr, high, shift.into());
        }
        // The multiplier's top bit adds `n` once more; halving first keeps the sum from overflowing.
        let rest = self.binary(Op::ISub, n, high);
        let half = self.with_constant(Op::LShr, rest, 1);
        let sum = self.binary(Op::IAdd, half, high);
        self.with_constant(Op::LShr, sum, (shift - 1).into())
    }

    /// The divisor is above 1.
    pub(super) fn signed_quotient(&mut self, n: Value, divisor: u64, scalar: Scalar) -> Value {
        let sign = self.with_constant(Op::AShr, n, (scalar.bits() - 1).into());
        if divisor.is_power_of_two() {
            let bias = self.with_constant(Op::And, sign, divisor - 1);
            let biased = self.binary(Op::IAdd, n, bias);
            return self.with_constant(Op::AShr, biased, divisor.ilog2().into());
        }
        let (multiplier, shift) = magic(divisor, scalar.bits(), scalar.bits() - 1);
        let mut high = self.with_constant(Op::SMulHigh, n, multiplier as u64);
        if multiplier >= scalar.sign_bit().into() {
            high = self.binary(Op::IAdd, high, n);
        }
        let floor = self.with_constant(Op::AShr, high, shift.into());
        self.binary(Op::ISub, floor, sign)
    }
}
