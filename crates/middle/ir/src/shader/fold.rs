//! Computes a built-in function of constants.

use smallvec::SmallVec;

use super::Intrinsic;
use super::intrinsic::Meaning;
use super::maths::{Lanes, Numbers};
use crate::{Scalar, Type};

/// The scalar and the column length of a scalar, vector or matrix whose every value an `f64` holds.
fn shape(ty: Type) -> Option<(Scalar, usize)> {
    let (Type::Number(scalar, rows) | Type::Matrix { scalar, rows, .. }) = ty else { return None };
    (scalar.is_float() || scalar.bits() <= 32).then_some((scalar, rows.into()))
}

fn decode(ty: Type, lanes: &[u64]) -> Option<Numbers> {
    let (scalar, rows) = shape(ty)?;
    let signed = scalar.is_int() && !scalar.is_unsigned();
    let number = |&bits| match scalar.is_float() {
        true => scalar.float(bits),
        false if signed => scalar.signed(bits) as f64,
        false => bits as f64,
    };
    Some(Numbers { lanes: lanes.iter().map(number).collect(), rows, signed })
}

impl Intrinsic {
    /// The bits of the result's components, from each argument's type and bits. A matrix is its columns end to end.
    ///
    /// Gives `None` if the value is not the arguments' alone. Where GLSL leaves it undefined, it is often a NaN.
    pub fn evaluate(self, result: Type, args: &[(Type, &[u64])]) -> Option<SmallVec<[u64; 16]>> {
        let (scalar, _) = shape(result)?;
        let args: SmallVec<[Numbers; 4]> = args.iter().map(|&(ty, lanes)| decode(ty, lanes)).collect::<Option<_>>()?;
        let lanes: Lanes = match self.meaning() {
            Meaning::Unknown => return None,
            Meaning::Whole(apply) => apply(&args),
            Meaning::Each(apply) => {
                let at = |arg: usize, lane: usize| args.get(arg).map_or(0.0, |arg| arg.lanes[lane]);
                (0..args[0].rows).map(|lane| apply(at(0, lane), at(1, lane), at(2, lane))).collect()
            }
        };
        let encode = |&x: &f64| if scalar.is_float() { scalar.float_bits(x) } else { x as i64 as u64 & scalar.mask() };
        Some(lanes.iter().map(encode).collect())
    }
}
