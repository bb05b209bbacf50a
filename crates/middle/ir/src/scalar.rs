//! Reads and writes the bits of one lane. A lane travels as a `u64` whose unused high bits are zero.

use half::f16;

use crate::Scalar;

impl Scalar {
    /// All of the type's bits set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The bits read as two's complement.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    /// The bits of a float of this type, widened exactly.
    pub fn float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float of this type.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

/// Narrows so that rounding once more, to a much shorter type, gives what rounding directly would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

/// The result of an op's scalar meaning, before it is fitted to the result type.
pub(crate) trait Encode {
    fn encode(self, to: Scalar) -> u64;
}

impl Encode for u64 {
    fn encode(self, to: Scalar) -> u64 {
        self & to.mask()
    }
}

impl Encode for i64 {
    fn encode(self, to: Scalar) -> u64 {
        self as u64 & to.mask()
    }
}

impl Encode for u32 {
    fn encode(self, _: Scalar) -> u64 {
        self.into()
    }
}

impl Encode for bool {
    fn encode(self, _: Scalar) -> u64 {
        self.into()
    }
}

impl Encode for f64 {
    fn encode(self, to: Scalar) -> u64 {
        to.float_bits(self)
    }
}

/// A fused multiply-add, rounded once to `to`.
pub(crate) fn fused(a: f64, b: f64, c: f64, to: Scalar) -> f64 {
    match to {
        Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        _ => a.mul_add(b, c),
    }
}

/// An integer as a float, rounded once to `to`.
pub(crate) fn int_to_float(value: i128, to: Scalar) -> f64 {
    match to {
        Scalar::F32 => (value as f32).into(),
        _ => value as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(Scalar::F16.float_bits(tie), 0x3c00);
        assert_eq!(Scalar::F16.float_bits(tie + 2f64.powi(-40)), 0x3c01);
        assert_eq!(Scalar::F16.float_bits(-1e300), 0xfc00);
    }
}
