//! Finds the loops in which each item walks along a row of its own.
//!
//! One trip would gather a column. A vector's width of trips reads a square, which is a few loads and a transposition,
//! so such loops are worth unrolling.

use cruller_ir::{Label, Op, Space, Value};
use cruller_opt::CountedLoop;

use crate::Axes;
use crate::routine::{Access, Routine};
use crate::stride::Strides;

/// Longer bodies hide the cost of their gathers.
const BODY_LIMIT: usize = 48;

pub(crate) fn find_row_walks(routine: &Routine, width: u32) -> Vec<Label> {
    let function = &routine.function;
    let mut candidates = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::Loop(label) = function[value].op {
            let mut size = 0;
            let weigh =
                |inner: Value| if matches!(function[inner].op, Op::Loop(_) | Op::Barrier(_)) { BODY_LIMIT } else { 1 };
            function.walk(function[label].regions[0], &mut |inner| size += weigh(inner));
            candidates.extend(
                CountedLoop::recognize(function, value).filter(|_| size < BODY_LIMIT).map(|counted| (label, counted)),
            );
        }
    });
    if candidates.is_empty() {
        return Vec::new();
    }
    let variance = routine.variance(|_| Axes::empty());
    let across = Strides::across(routine, &variance, 0, false);
    let walks = |(label, counted): &(Label, CountedLoop)| {
        let (body, step) = (function[*label].regions[0], function.as_signed(counted.step)?);
        let accesses = function[body].nodes.iter().filter_map(|&value| Access::of(function, value));
        let is_far = |access: &Access| {
            across.of_access(access).is_none_or(|stride| stride.abs() > 4 * i64::from(access.ty.bytes()))
        };
        let mut rows = accesses.filter(|access| access.space != Space::Private && is_far(access)).peekable();
        rows.peek()?;
        let along = Strides::along(function, body, counted.counter, step);
        let is_next = |access: Access| {
            along.of_access(&access).is_some_and(|stride| (1..=i64::from(width)).contains(&stride.abs()))
        };
        (variance.divergence(*label).is_empty() && rows.any(is_next)).then_some(*label)
    };
    candidates.iter().filter_map(walks).collect()
}
