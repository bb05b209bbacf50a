//! Picks the loops to unroll for the sake of lanes.
//!
//! Where each item walks along a row of its own, one trip would gather a column. A vector's width of trips reads a
//! square, which is a few loads and a transposition. Other short loops only save their counting, which may or may not
//! repay the loop for the trips that are left over, so that is a choice of the plan.

use cruller_ir::{EntityRef, Function, FunctionId, Label, Module, Op, Region, SecondaryMap, Space, Unroll, Value};
use cruller_opt::{CountedLoop, TargetDescription, improve_again, unroll_partly};

use crate::Axes;
use crate::routine::{Access, Routine};
use crate::stride::{Strides, along_loop};

/// Longer bodies hide the cost of their gathers, and of their counting.
const ROW_BODY_LIMIT: usize = 48;
const SHORT_BODY_LIMIT: usize = 20;
/// The most elements of a row that an item keeps at hand.
const REPEATED_ROW_LIMIT: u64 = 64;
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

/// A loop in which each item walks along a row of its own.
pub(crate) struct RowWalk {
    /// In the kernel that the routine was lowered from.
    pub label: Label,
    /// Whether the row is short, and a loop around this one walks the same row on every trip.
    pub is_repeated: bool,
}

pub(crate) fn row_walks(source: &Function, routine: &Routine, width: u32) -> Vec<RowWalk> {
    let (function, candidates) = (&routine.function, innermost_counted_loops(source, ROW_BODY_LIMIT));
    if candidates.is_empty() {
        return Vec::new();
    }
    let variance = routine.variance(|_| Axes::empty());
    let across = Strides::new(routine, &variance, 0, false);
    let mut short_loops = SecondaryMap::<Label, Option<Region>>::new();
    for outer in function
        .nodes
        .values()
        .filter_map(|node| if let Op::Loop(label) = node.op { Some(function[label].regions[0]) } else { None })
    {
        for &inner in &function[outer].nodes {
            let span = |counted: CountedLoop| {
                Some(function.as_signed(counted.bound)?.abs_diff(function.as_signed(counted.initial)?))
            };
            let is_short =
                CountedLoop::recognize(function, inner).and_then(span).is_some_and(|span| span <= REPEATED_ROW_LIMIT);
            function[inner]
                .op
                .label()
                .filter(|_| is_short)
                .into_iter()
                .for_each(|label| short_loops[label] = Some(outer));
        }
    }
    let walk = |label: Label| {
        let own = routine.labels[label.index()];
        let body = function[own].regions[0];
        let is_row = |access: &Access| {
            access.space != Space::Private
                && across.of_access(access).is_none_or(|stride| stride.abs() > 4 * i64::from(access.ty.bytes()))
                && along_loop(function, body, access).is_some_and(|step| (1..=i64::from(width)).contains(&step.abs()))
        };
        let row = function[body].nodes.iter().filter_map(|&value| Access::of(function, value)).find(is_row)?;
        let is_repeated =
            short_loops[own].is_some_and(|outer| row.stored.is_none() && along_loop(function, outer, &row) == Some(0));
        variance.divergence(own).is_empty().then_some(RowWalk { label, is_repeated })
    };
    candidates.into_iter().filter_map(walk).collect()
}

/// Writes repeated walks out whole, so that their loads leave the loop around them. Returns whether there were any.
pub(crate) fn hoist_rows(module: &mut Module, kernel: FunctionId, walks: &[RowWalk]) -> bool {
    let mut repeated = walks.iter().filter(|walk| walk.is_repeated).peekable();
    if repeated.peek().is_none() {
        return false;
    }
    repeated.for_each(|walk| module[kernel][walk.label].unroll = Unroll::Always);
    improve_again(module, kernel, &TargetDescription::SCALAR);
    true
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
