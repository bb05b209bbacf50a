//! Picks the loops to unroll for the sake of lanes.
//!
//! Where each item walks along a row of its own, one trip would gather a column. A vector's width of trips reads a
//! square, which is a few loads and a transposition. Other short loops only save their counting, which may or may not
//! repay the loop for the trips that are left over, so that is a choice of the plan.

use cruller_ir::{EntityRef, Function, FunctionId, Label, Module, Op, Space, Value};
use cruller_opt::{CountedLoop, TargetDescription, unroll_partly};

use crate::Axes;
use crate::routine::{Access, Routine};
use crate::stride::{Strides, along_loop};

/// Longer bodies hide the cost of their gathers, and of their counting.
const ROW_BODY_LIMIT: usize = 48;
const SHORT_BODY_LIMIT: usize = 20;
pub(crate) const SHORT_LOOP_TRIPS: u32 = 4;

pub(crate) fn unroll(module: &mut Module, kernel: FunctionId, loops: &[Label], trips: u32) {
    let loops: Vec<_> = loops.iter().map(|&label| (label, trips)).collect();
    let mut function = std::mem::take(&mut module[kernel]);
    unroll_partly(module, &TargetDescription::SCALAR, &mut function, &loops);
    module[kernel] = function;
}

pub(crate) fn short_loops(function: &Function) -> Vec<Label> {
    innermost_counted_loops(function, SHORT_BODY_LIMIT)
}

/// The labels that such loops have in the kernel that `routine` was lowered from.
pub(crate) fn row_walks(source: &Function, routine: &Routine, width: u32) -> Vec<Label> {
    let (function, mut candidates) = (&routine.function, innermost_counted_loops(source, ROW_BODY_LIMIT));
    if candidates.is_empty() {
        return candidates;
    }
    let variance = routine.variance(|_| Axes::empty());
    let across = Strides::new(routine, &variance, 0, false);
    candidates.retain(|&label| {
        let label = routine.labels[label.index()];
        let body = function[label].regions[0];
        let is_row = |access: Access| {
            access.space != Space::Private
                && across.of_access(&access).is_none_or(|stride| stride.abs() > 4 * i64::from(access.ty.bytes()))
                && along_loop(function, body, &access).is_some_and(|step| (1..=i64::from(width)).contains(&step.abs()))
        };
        let mut accesses = function[body].nodes.iter().filter_map(|&value| Access::of(function, value));
        variance.divergence(label).is_empty() && accesses.any(is_row)
    });
    candidates
}

fn innermost_counted_loops(function: &Function, limit: usize) -> Vec<Label> {
    let mut loops = Vec::new();
    function.walk(function.body, &mut |value| {
        let Op::Loop(label) = function[value].op else { return };
        let weigh = |inner: Value| match function[inner].op {
            Op::Loop(_) | Op::Barrier(_) => limit,
            Op::PtrAdd | Op::SExt | Op::ZExt | Op::Shl => 0,
            _ => 1,
        };
        let mut size = 0;
        function.walk(function[label].regions[0], &mut |inner| size += weigh(inner));
        if size < limit
            && CountedLoop::recognize(function, value).is_some_and(|counted| counted.stride(function).is_some())
        {
            loops.push(label);
        }
    });
    loops
}
