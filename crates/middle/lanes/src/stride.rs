//! Estimates how much each integer changes from one item, or one trip of a loop, to the next.
//!
//! It foresees which accesses will be regular, for choices that only affect speed, so it takes clamps, masks and
//! divisions to leave a run of indices as they mostly do.

use cruller_ir::{EntityRef, Function, Op, Region, Value};

use crate::routine::{Access, Fact, Routine};
use crate::{Axes, Variance};

pub(crate) struct Strides(Vec<Option<i64>>);

impl Strides {
    /// Between neighbours on an axis. If `hopes`, an argument that multiplies an id is taken to be one.
    pub fn across(routine: &Routine, variance: &Variance, axis: usize, hopes: bool) -> Self {
        let function = &routine.function;
        let mut strides = Self(vec![Some(0); function.nodes.len()]);
        for (fact, param) in routine.facts.iter() {
            strides.0[param.index()] = Some((fact == Fact::Position(axis) || fact == Fact::Lane && axis == 0).into());
        }
        strides.visit(function, function.body, hopes, &|value| variance.of(value).intersects(Axes::only(axis)));
        strides
    }

    /// Between the trips of a loop whose `counter` goes up by `step`.
    pub fn along(function: &Function, body: Region, counter: Value, step: i64) -> Self {
        let mut strides = Self(vec![Some(0); function.nodes.len()]);
        function[body].params.iter().for_each(|param| strides.0[param.index()] = (*param == counter).then_some(step));
        strides.visit(function, body, false, &|_| true);
        strides
    }

    pub fn of(&self, value: Value) -> Option<i64> {
        self.0[value.index()]
    }

    /// In bytes.
    pub fn of_access(&self, access: &Access) -> Option<i64> {
        self.of(access.root)?.checked_add(self.of(access.index)?.checked_mul(access.scale.into())?)
    }

    /// `changes` is asked about values that no rule covers.
    fn visit(&mut self, function: &Function, region: Region, hopes: bool, changes: &dyn Fn(Value) -> bool) {
        for &value in &function[region].nodes {
            let opaque = |value: Value| (!changes(value)).then_some(0);
            match function[value].op.label() {
                None => self.0[value.index()] = self.of_node(function, value, hopes).or_else(|| opaque(value)),
                Some(label) => {
                    for &inner in &function[label].regions {
                        function[inner].params.iter().for_each(|&param| self.0[param.index()] = opaque(param));
                        self.visit(function, inner, hopes, changes);
                    }
                    function[label].results.iter().for_each(|&result| self.0[result.index()] = opaque(result));
                }
            }
        }
    }

    fn of_node(&self, function: &Function, value: Value, hopes: bool) -> Option<i64> {
        let node = &function[value];
        if let (Op::Select, &[_, a, b]) = (node.op, &node.args[..]) {
            let (a, b) = (self.of(a)?, self.of(b)?);
            return if a == 0 && b == 0 {
                self.of(node.args[0]).filter(|&stride| stride == 0)
            } else {
                Some(if a == 0 { b } else { a })
            };
        }
        if node.args.iter().all(|&arg| self.of(arg) == Some(0)) {
            return (node.op.is_pure() || matches!(node.op, Op::Gather(_))).then_some(0);
        }
        let (first, last) = (node.args[0], node.args[node.args.len() - 1]);
        let (a, b, constant) = (self.of(first)?, self.of(last)?, function.as_signed(last));
        let is_argument = |value: Value| hopes && function[value].op == Op::Param(function.body);
        let only = (a == 0 || b == 0).then_some(a | b);
        match (node.op, constant) {
            (Op::IAdd | Op::PtrAdd, _) => a.checked_add(b),
            (Op::ISub, _) => a.checked_sub(b),
            (Op::INeg | Op::Not, _) if !node.ty.is_bool() => a.checked_neg(),
            (Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast, _) => Some(a),
            (Op::IMul, Some(factor)) => a.checked_mul(factor),
            (Op::IMul, None) if is_argument(if a == 0 { first } else { last }) => only,
            (Op::Shl, Some(count @ 0..32)) => a.checked_mul(1 << count),
            (Op::LShr | Op::AShr, Some(count @ 0..32)) if a.unsigned_abs() < 1 << 16 => Some(a >> count),
            (Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, None) if b == 0 && a.unsigned_abs() == 1 => Some(0),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::And | Op::Or | Op::Xor, _) => only,
            _ => None,
        }
    }
}
