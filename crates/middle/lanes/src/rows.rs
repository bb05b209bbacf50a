//! Finds the loops in which each item walks along a row of its own.
//!
//! One trip would gather a column. A vector's width of trips reads a square, which is a few loads and a transposition,
//! so such loops are worth unrolling.

use cruller_ir::{FunctionId, Label, Module, Op, Space, Value};
use cruller_opt::{CountedLoop, TargetDescription, unroll_partly};

use crate::Axes;
use crate::routine::{Access, Routine};
use crate::stride::{Strides, along_loop};

/// Longer bodies hide the cost of their gathers.
const BODY_LIMIT: usize = 48;

/// Unrolls them in the kernel that `routine` was lowered from, and returns whether there were any.
pub(crate) fn unroll_row_walks(module: &mut Module, kernel: FunctionId, routine: &Routine, width: u32) -> bool {
    let walks = find_row_walks(routine, width);
    let labels = module[kernel].controls.keys().zip(&routine.labels);
    let loops: Vec<_> = labels.filter(|(_, own)| walks.contains(own)).map(|(label, _)| (label, width)).collect();
    if !loops.is_empty() {
        let mut function = std::mem::take(&mut module[kernel]);
        unroll_partly(module, &TargetDescription::SCALAR, &mut function, &loops);
        module[kernel] = function;
    }
    !loops.is_empty()
}

fn find_row_walks(routine: &Routine, width: u32) -> Vec<Label> {
    let function = &routine.function;
    let mut candidates = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::Loop(label) = function[value].op {
            let mut size = 0;
            let weigh =
                |inner: Value| if matches!(function[inner].op, Op::Loop(_) | Op::Barrier(_)) { BODY_LIMIT } else { 1 };
            function.walk(function[label].regions[0], &mut |inner| size += weigh(inner));
            candidates.extend(CountedLoop::recognize(function, value).filter(|_| size < BODY_LIMIT).map(|_| label));
        }
    });
    if candidates.is_empty() {
        return Vec::new();
    }
    let variance = routine.variance(|_| Axes::empty());
    let across = Strides::new(routine, &variance, 0, false);
    let walks = |&label: &Label| {
        let body = function[label].regions[0];
        let is_row = |access: Access| {
            access.space != Space::Private
                && across.of_access(&access).is_none_or(|stride| stride.abs() > 4 * i64::from(access.ty.bytes()))
                && along_loop(function, body, &access).is_some_and(|step| (1..=i64::from(width)).contains(&step.abs()))
        };
        let mut accesses = function[body].nodes.iter().filter_map(|&value| Access::of(function, value));
        variance.divergence(label).is_empty() && accesses.any(is_row)
    };
    candidates.into_iter().filter(walks).collect()
}
