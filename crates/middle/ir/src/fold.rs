//! Computes pure ops on scalars and vectors. The constant folder and the interpreter both call [`evaluate`].

use smallvec::{SmallVec, smallvec};

use crate::{Function, Op, Scalar, Type, Value};

/// The bits of each lane of a scalar or vector.
pub type Lanes = SmallVec<[u64; 4]>;

/// An operand's scalar, and the bits of its lanes.
pub type Operand<'a> = (Scalar, &'a [u64]);

/// The lanes that an op gives, or `None` if it is not a function of scalars and vectors alone.
pub fn evaluate<'a>(op: Op, ty: Type, operands: &[Operand<'a>]) -> Option<Lanes> {
    let (to, count) = (ty.scalar()?, usize::from(ty.lanes()));
    if op.signature().is_some() {
        let from = operands.first()?.0;
        let lane = |i| op.evaluate(from, to, &operands.iter().map(|(_, lanes)| lanes[i]).collect::<Lanes>());
        return (0..count).map(lane).collect();
    }
    if let Op::Intrinsic(intrinsic) = op {
        let typed = |&(scalar, lanes): &Operand<'a>| (Type::Number(scalar, lanes.len() as u8), lanes);
        let args: SmallVec<[_; 4]> = operands.iter().map(typed).collect();
        return intrinsic.evaluate(ty, &args).map(|lanes| Lanes::from_slice(&lanes));
    }
    let wrapped = |index: u64, length: usize| (index % length as u64) as usize;
    let replaced = |whole: &[u64], index: usize, part: u64| {
        let mut lanes = Lanes::from_slice(whole);
        lanes[index] = part;
        lanes
    };
    Some(match (op, operands) {
        (Op::Select, &[(_, condition), (_, a), (_, b)]) => {
            (0..count).map(|i| if condition[i % condition.len()] != 0 { a[i] } else { b[i] }).collect()
        }
        (Op::Bounded(_), &[(_, offset)]) => offset.into(),
        (Op::Bitcast, &[(from, lanes)]) => regroup(lanes, from, to),
        (Op::Splat, &[(_, &[bits])]) => smallvec![bits; count],
        (Op::Construct, _) => operands.iter().flat_map(|(_, lanes)| lanes.iter().copied()).collect(),
        (Op::Extract(index), &[(_, whole)]) => smallvec![whole[index as usize]],
        (Op::Insert(index), &[(_, whole), (_, &[part])]) => replaced(whole, index as usize, part),
        (Op::ExtractDynamic, &[(_, whole), (_, &[index])]) => smallvec![whole[wrapped(index, whole.len())]],
        (Op::InsertDynamic, &[(_, whole), (_, &[part]), (_, &[index])]) => replaced(whole, wrapped(index, count), part),
        (Op::Swizzle, &[(_, a), (_, indices)]) => indices.iter().map(|&index| a[wrapped(index, a.len())]).collect(),
        (Op::Shuffle, &[(_, a), (_, b), (_, indices)]) => {
            let pick = |index: usize| a.get(index).copied().unwrap_or_else(|| b[index - a.len()]);
            indices.iter().map(|&index| pick(wrapped(index, a.len() + b.len()))).collect()
        }
        (Op::Any, &[(_, lanes)]) => smallvec![lanes.contains(&1).into()],
        (Op::All, &[(_, lanes)]) => smallvec![(!lanes.contains(&0)).into()],
        (Op::MaskToBits, &[(_, lanes)]) => smallvec![lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane)],
        (Op::MaskFromBits, &[(_, &[bits])]) => (0..count).map(|i| bits >> i & 1).collect(),
        _ => return None,
    })
}

/// The same little-endian bytes, in lanes of another width.
fn regroup(lanes: &[u64], from: Scalar, to: Scalar) -> Lanes {
    if from.bits() <= to.bits() {
        let join = |parts: &[u64]| parts.iter().rev().fold(0, |bits: u64, part| bits.unbounded_shl(from.bits()) | part);
        return lanes.chunks((to.bits() / from.bits()) as usize).map(join).collect();
    }
    let split = |bits: u64| (0..from.bits()).step_by(to.bits() as usize).map(move |shift| bits >> shift & to.mask());
    lanes.iter().copied().flat_map(split).collect()
}

/// The constant that an op gives, if its operands are all constant scalars and vectors.
pub fn fold(function: &mut Function, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if let (Op::Intrinsic(intrinsic), Type::Number(..)) = (op, ty) {
        return intrinsic.fold(function, ty, args).map(|columns| columns[0]);
    }
    if args.is_empty() || !args.iter().all(|&arg| matches!(function[arg].op, Op::Const(_) | Op::ConstVector(_))) {
        return None;
    }
    let to = ty.scalar()?;
    if op.signature().is_some()
        && let Some(bits) = args.iter().map(|&arg| function.as_constant(arg)).collect::<Option<Lanes>>()
    {
        let bits = op.evaluate(function.ty(args[0]).scalar()?, to, &bits)?;
        return Some(function.constant(ty, bits));
    }
    let lanes_of = |&arg: &Value| -> Option<(Scalar, SmallVec<[u64; 16]>)> {
        let ty = function.ty(arg);
        Some((ty.scalar()?, (0..ty.lanes()).filter_map(|i| function.constant_lane(arg, i.into())).collect()))
    };
    let constants = args.iter().map(lanes_of).collect::<Option<SmallVec<[_; 3]>>>()?;
    let operands: SmallVec<[Operand; 3]> = constants.iter().map(|(scalar, lanes)| (*scalar, &lanes[..])).collect();
    let lanes = evaluate(op, ty, &operands)?;
    Some(function.constant_vector(to, &lanes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Scalar::*;

    fn lanes(op: Op, ty: Type, operands: &[Operand]) -> Vec<u64> {
        evaluate(op, ty, operands).unwrap().to_vec()
    }

    #[test]
    fn narrow_integers_wrap_at_their_own_width() {
        assert_eq!(lanes(Op::IAdd, Type::I8, &[(I8, &[200]), (I8, &[100])]), [44]);
        assert_eq!(lanes(Op::AShr, Type::I8, &[(I8, &[0x80]), (I8, &[9])]), [0xc0]);
        assert_eq!(lanes(Op::RotateLeft, Type::I16, &[(I16, &[0x8001]), (I16, &[17])]), [3]);
        assert_eq!(lanes(Op::SMulHigh, Type::I32, &[(I32, &[0xffff_ffff]), (I32, &[2])]), [0xffff_ffff]);
        assert_eq!(lanes(Op::SExt, Type::I16, &[(Bool, &[1])]), [0xffff]);
    }

    #[test]
    fn bitcasts_are_little_endian() {
        assert_eq!(lanes(Op::Bitcast, Type::I32, &[(I8, &[1, 2, 3, 4])]), [0x0403_0201]);
        assert_eq!(lanes(Op::Bitcast, Type::Number(I32, 2), &[(I64, &[5 << 32 | 7])]), [7, 5]);
    }

    #[test]
    fn a_long_rounds_once_on_its_way_to_float() {
        let just_over_a_tie = (1 << 60) + (1 << 36) + 1;
        let rounded_up = ((1u64 << 60) + (1 << 37)) as f32;
        assert_eq!(lanes(Op::UToF, Type::F32, &[(I64, &[just_over_a_tie])]), [u64::from(rounded_up.to_bits())]);
    }
}
