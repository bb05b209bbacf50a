//! Estimates how much each integer changes from one item, or one trip of a loop, to the next.
//!
//! It foresees which accesses will be regular, for choices that only affect speed, so it takes clamps, masks and
//! divisions to leave a run of indices as they mostly do.

use cruller_ir::{EntityRef, Function, Op, Region, Value};
use smallvec::SmallVec;

use crate::routine::{Access, Fact, Routine};
use crate::{Axes, Variance};

/// A value that changes only once in this many items counts as the same for neighbours.
const RUN: u64 = 16;

/// Between neighbours on one axis.
pub(crate) struct Strides(Vec<Option<i64>>);

impl Strides {
    /// If `hopes`, an argument that multiplies an id is taken to be one.
    pub fn new(routine: &Routine, variance: &Variance, axis: usize, hopes: bool) -> Self {
        let function = &routine.function;
        let opaque = |value: Value| (!variance.of(value).intersects(Axes::only(axis))).then_some(0);
        let mut strides: Vec<Option<i64>> = function.nodes.keys().map(opaque).collect();
        for (fact, param) in routine.facts.iter() {
            strides[param.index()] = Some((fact == Fact::Position(axis) || fact == Fact::Lane && axis == 0).into());
        }
        function.walk(function.body, &mut |value| {
            if strides[value.index()].is_none() {
                strides[value.index()] = derive(function, value, hopes, |arg| strides[arg.index()]);
            }
        });
        Self(strides)
    }

    pub fn of(&self, value: Value) -> Option<i64> {
        self.0[value.index()]
    }

    /// In bytes.
    pub fn of_access(&self, access: &Access) -> Option<i64> {
        access.step(|value| self.of(value))
    }
}

/// The bytes by which an access moves from one trip of a loop to the next.
pub(crate) fn along_loop(function: &Function, body: Region, access: &Access) -> Option<i64> {
    fn step(function: &Function, body: Region, value: Value, depth: u32) -> Option<i64> {
        let data = &function[body];
        match data.params.iter().position(|&param| param == value) {
            Some(index) => {
                let next = &function[*data.exit.values.get(index)?];
                (matches!(next.op, Op::IAdd | Op::PtrAdd) && next.args[0] == value)
                    .then(|| function.as_signed(next.args[1]))?
            }
            // Nodes are numbered as they are made.
            None if data.params.first().is_none_or(|&first| value < first) => Some(0),
            None => derive(function, value, false, |arg| step(function, body, arg, depth.checked_sub(1)?)),
        }
    }
    access.step(|value| step(function, body, value, 7))
}

fn derive(function: &Function, value: Value, hopes: bool, of: impl Fn(Value) -> Option<i64>) -> Option<i64> {
    let node = &function[value];
    let strides: SmallVec<[Option<i64>; 4]> = node.args.iter().map(|&arg| of(arg)).collect();
    if strides.iter().all(|&stride| stride == Some(0)) {
        return (node.op.is_pure() || matches!(node.op, Op::Gather(_) | Op::Param(_))).then_some(0);
    }
    if let (Op::Select, &[_, a, b]) = (node.op, &strides[..]) {
        return [a?, b?].into_iter().filter(|&stride| stride != 0).max();
    }
    let (first, last) = (node.args[0], node.args[node.args.len() - 1]);
    let (a, b, constant) = (strides[0]?, strides[strides.len() - 1]?, function.as_signed(last));
    let is_argument = |value: Value| hopes && function[value].op == Op::Param(function.body);
    let only = (a == 0 || b == 0).then_some(a | b);
    match (node.op, constant) {
        (Op::IAdd | Op::PtrAdd, _) => a.checked_add(b),
        (Op::ISub, _) => a.checked_sub(b),
        (Op::INeg | Op::Not, _) => a.checked_neg(),
        (Op::IAbs | Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast, _) => Some(a),
        (Op::IMul, Some(factor)) => a.checked_mul(factor).filter(|stride| stride.unsigned_abs() < 1 << 20),
        (Op::IMul, None) if is_argument(if a == 0 { first } else { last }) => only,
        (Op::Shl, Some(count @ 0..20)) => a.checked_mul(1 << count),
        (Op::LShr | Op::AShr, Some(count @ 0..32)) if a.unsigned_abs() < 1 << 16 => Some(a >> count),
        (Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, None) if b == 0 && a.unsigned_abs() == 1 => Some(0),
        (Op::And, Some(bits)) if a.unsigned_abs() <= (bits & bits.wrapping_neg()) as u64 / RUN => Some(0),
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::And | Op::Or | Op::Xor, _) => only,
        _ => None,
    }
}
