//! Computes a built-in function of constants.

use std::iter::repeat_n;

use smallvec::SmallVec;

use super::Intrinsic;
use super::intrinsic::Meaning;
use super::maths::{Lanes, Numbers};
use crate::{Function, Op, Scalar, Type, Value, Values};

type Bits = SmallVec<[u64; 16]>;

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

/// Appends the components of a constant scalar or vector, or of a matrix that is made of them.
fn flatten(function: &Function, value: Value, bits: &mut Bits) -> Option<()> {
    match (function[value].op, function.ty(value)) {
        (Op::Const(all), Type::Number(_, lanes)) => bits.extend(repeat_n(all, lanes.into())),
        (Op::Const(all), Type::Matrix { columns, rows, .. }) => bits.extend(repeat_n(all, (columns * rows).into())),
        (Op::ConstVector(list), _) => bits.extend_from_slice(&function[list]),
        (Op::Construct, Type::Matrix { .. }) => {
            function[value].args.iter().try_for_each(|&column| flatten(function, column, bits))?;
        }
        _ => return None,
    }
    Some(())
}

impl Intrinsic {
    /// The constant result, or the columns of one that is a matrix, if the arguments are constant.
    pub fn fold(self, function: &mut Function, result: Type, args: &[Value]) -> Option<Values> {
        let mut constants = SmallVec::<[Bits; 3]>::new();
        for &arg in args {
            let mut bits = Bits::new();
            flatten(function, arg, &mut bits)?;
            constants.push(bits);
        }
        let args: SmallVec<[_; 3]> =
            args.iter().zip(&constants).map(|(&arg, bits)| (function.ty(arg), &bits[..])).collect();
        let (scalar, rows) = shape(result)?;
        Some(
            self.evaluate(result, &args)?.chunks(rows).map(|column| function.constant_vector(scalar, column)).collect(),
        )
    }

    /// The bits of the result's components, from each argument's type and bits. A matrix is its columns end to end.
    ///
    /// Gives `None` if the value is not the arguments' alone. Where GLSL leaves it undefined, it is often a NaN.
    pub fn evaluate(self, result: Type, args: &[(Type, &[u64])]) -> Option<Bits> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn floats(intrinsic: Intrinsic, result: Type, args: &[(Type, &[f64])]) -> Vec<f64> {
        let bits = |lanes: &[f64]| lanes.iter().map(|&x| Scalar::F32.float_bits(x)).collect();
        let lanes: Vec<Vec<u64>> = args.iter().map(|(_, lanes)| bits(lanes)).collect();
        let args: Vec<_> = args.iter().zip(&lanes).map(|((ty, _), lanes)| (*ty, &lanes[..])).collect();
        intrinsic.evaluate(result, &args).unwrap().iter().map(|&bits| Scalar::F32.float(bits)).collect()
    }

    #[test]
    fn matrices_are_column_major() {
        let matrix = |columns, rows| Type::Matrix { scalar: Scalar::F32, columns, rows };
        let [two, three] = [2, 3].map(|lanes| Type::F32.with_lanes(lanes));
        let tall = (matrix(2, 3), &[1., 2., 3., 4., 5., 6.][..]);
        assert_eq!(floats(Intrinsic::MatrixProduct, three, &[tall, (two, &[1., 10.])]), [41., 52., 63.]);
        assert_eq!(floats(Intrinsic::MatrixProduct, two, &[(three, &[1., 10., 100.]), tall]), [321., 654.]);
        assert_eq!(floats(Intrinsic::Transpose, matrix(3, 2), &[tall]), [1., 4., 2., 5., 3., 6.]);
        let square = (matrix(2, 2), &[1., 2., 3., 4.][..]);
        assert_eq!(floats(Intrinsic::Inverse, square.0, &[square]), [-2., 1., 1.5, -0.5]);
    }

    #[test]
    fn bit_fields_follow_the_signedness_of_the_type() {
        let extract =
            |ty| Intrinsic::BitfieldExtract.evaluate(ty, &[(ty, &[0xf0]), (Type::I32, &[4]), (Type::I32, &[4])]);
        assert_eq!(extract(Type::U32).unwrap()[0], 15);
        assert_eq!(extract(Type::I32).unwrap()[0], 0xffff_ffff);
        let highest = |ty| Intrinsic::FindMsb.evaluate(Type::I32, &[(ty, &[0xffff_fff0])]).unwrap()[0];
        assert_eq!((highest(Type::U32), highest(Type::I32)), (31, 3));
    }

    #[test]
    fn packing_clamps_and_puts_the_first_component_lowest() {
        let lanes = [-2.0, 0.5].map(|x| Scalar::F32.float_bits(x));
        let packed = Intrinsic::PackSnorm2x16.evaluate(Type::U32, &[(Type::F32.with_lanes(2), &lanes)]);
        assert_eq!(packed.unwrap()[0], 0x4000_8001);
    }
}
