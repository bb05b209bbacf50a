//! Finds the divergent loops that all the items of a block stay in for all but their last trips, such as
//! `for (i = get_global_id(0); i < n; i += get_global_size(0))`. Those trips can run first, with no mask.

use cruller_ir::{Function, Label, Op, Region, Target, Value};

use crate::stride::Strides;

/// Larger loops are not worth a second copy.
const SIZE_LIMIT: usize = 400;

/// The test that starts each trip, which is the only way out.
#[derive(Clone, Copy)]
pub(crate) struct SteadyExit {
    pub condition: Value,
    /// The value of the condition with which the loop goes on.
    pub stays: bool,
    /// How many nodes, all pure, come before it.
    pub position: usize,
}

impl SteadyExit {
    /// `strides` are those along the first axis.
    pub fn of(function: &Function, strides: &Strides, label: Label) -> Option<Self> {
        let (exit, body) = (Self::at_start(function, label)?, function[label].regions[0]);
        function[exit.condition].args.iter().all(|&side| strides.of(side).is_some()).then_some(())?;
        let mut size = 0;
        function.walk(body, &mut |_| size += 1);
        (size <= SIZE_LIMIT && count_exits(function, body) == 1).then_some(exit)
    }

    /// The comparison of sizes that starts each trip of a loop, whatever other ways out there are.
    pub fn at_start(function: &Function, label: Label) -> Option<Self> {
        let body = function[label].regions[0];
        let position = function[body].nodes.iter().position(|&value| !function[value].op.is_pure())?;
        let test = &function[function[body].nodes[position]];
        let Op::If(branch) = test.op else { return None };
        let leaving =
            function[branch].regions.iter().position(|&arm| function[arm].exit.target == Target::Break(label))?;
        let is_comparison = matches!(function[test.args[0]].op, Op::SLt | Op::SLe | Op::ULt | Op::ULe);
        is_comparison.then_some(Self { condition: test.args[0], stays: leaving == 1, position })
    }
}

/// How many breaks leave a region.
fn count_exits(function: &Function, body: Region) -> usize {
    let (mut inner, mut exits) = (Vec::new(), 0);
    function.walk_regions(body, &mut |region| {
        inner.extend(function[region].nodes.iter().filter_map(|&value| function[value].op.label()));
        exits += usize::from(matches!(function[region].exit.target, Target::Break(target) if !inner.contains(&target)));
    });
    exits
}
