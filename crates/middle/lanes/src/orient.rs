//! Chooses the axis that vectors run along.
//!
//! It is the first, unless the kernel's accesses are far more regular along another, as they are when
//! `get_global_id(0)` counts the rows of a matrix.

use cruller_ir::{Function, Op, Region, Space};

use crate::routine::{Access, Routine};
use crate::stride::Strides;
use crate::{Axes, Shape};

/// How much more an access counts for each loop that it is in.
const LOOP_WEIGHT: f32 = 8.0;

pub(crate) fn best_axis(routine: &Routine, shape: &Shape) -> usize {
    if shape.has_subgroups || shape.layout.has_shared_axis() || shape.layout.axes() < 2 {
        return 0;
    }
    let (variance, function) = (routine.variance(|_| Axes::empty()), &routine.function);
    let irregularity = |axis| count_irregular(function, function.body, &Strides::new(routine, &variance, axis, false));
    let along_first = irregularity(0);
    let others = (1..3).filter(|&axis| along_first > 0.0 && shape.extents()[axis] >= shape.width.into());
    let better = others.map(|axis| (axis, irregularity(axis))).filter(|&(_, count)| 2.0 * count < along_first);
    better.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(axis, _)| axis)
}

fn count_irregular(function: &Function, region: Region, strides: &Strides) -> f32 {
    let count = |&value| match Access::of(function, value).filter(|access| access.space != Space::Private) {
        Some(access) => {
            let is_regular =
                strides.of_access(&access).is_some_and(|stride| stride.abs() <= 4 * i64::from(access.ty.bytes()));
            f32::from(u8::from(!is_regular))
        }
        None => {
            let inside: f32 =
                function.regions_of(value).iter().map(|&inner| count_irregular(function, inner, strides)).sum();
            if let Op::Loop(_) = function[value].op { inside * LOOP_WEIGHT } else { inside }
        }
    };
    function[region].nodes.iter().map(count).sum()
}
