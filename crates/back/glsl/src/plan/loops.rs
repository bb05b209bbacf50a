//! Recognises the parts of `for`, `while` and `do` in a loop.

use cruller_ir::{Function, Label, Op, Region, RegionData, Target, Value};

/// An `if` that does nothing but leave a loop.
#[derive(Clone, Copy)]
pub struct Test {
    /// Its place among the nodes of the loop's body.
    pub index: usize,
    pub condition: Value,
    /// The value of the condition on which the loop goes on.
    pub stays_on: bool,
    /// The arm that breaks.
    pub leaving: Region,
}

impl Test {
    /// The first construct in a loop, if it is a test.
    pub fn first_in(function: &Function, label: Label) -> Option<Self> {
        let nodes = &function[function[label].regions[0]].nodes;
        Self::at(function, label, nodes.iter().position(|&value| function[value].op.label().is_some())?)
    }

    /// The last construct in a loop, if it is a test.
    pub fn last_in(function: &Function, label: Label) -> Option<Self> {
        let nodes = &function[function[label].regions[0]].nodes;
        Self::at(function, label, nodes.iter().rposition(|&value| function[value].op.label().is_some())?)
    }

    fn at(function: &Function, label: Label, index: usize) -> Option<Self> {
        let value = function[function[label].regions[0]].nodes[index];
        let (Op::If(test), &[then, otherwise]) = (function[value].op, function.regions_of(value)) else { return None };
        let only = |arm: Region, target| function[arm].nodes.is_empty() && function[arm].exit.target == target;
        let stays_on = only(then, Target::Yield);
        let (staying, leaving) = if stays_on { (then, otherwise) } else { (otherwise, then) };
        (function[test].results.is_empty() && only(staying, Target::Yield) && only(leaving, Target::Break(label)))
            .then_some(Self { index, condition: function[value].args[0], stays_on, leaving })
    }

    /// The index of the parameter that this test compares, and that each trip changes in the same way.
    pub fn counter(self, function: &Function, label: Label) -> Option<usize> {
        use Op::*;
        let body = &function[function[label].regions[0]];
        let mut comparison = &function[self.condition];
        if comparison.op == Not {
            comparison = &function[comparison.args[0]];
        }
        let is_counter = |(&param, &next): (&Value, &Value)| {
            let step = &function[next];
            matches!(step.op, IAdd | ISub | IMul | SDiv | UDiv | Shl | LShr | AShr | FAdd | FSub | FMul)
                && step.args[0] == param
                && !step.ty.is_vector()
                && comparison.args.contains(&param)
                && is_invariant(function, step.args[1], body)
        };
        body.params.iter().zip(&body.exit.values).position(is_counter).filter(|_| body.exit.target == Target::Yield)
    }
}

/// Whether a value that is visible at the end of a loop's body comes from outside it.
fn is_invariant(function: &Function, value: Value, body: &RegionData) -> bool {
    let defines = |&node: &Value| match function[value].op {
        Op::Result(label) => function[node].op.label() == Some(label),
        _ => node == value,
    };
    !body.params.contains(&value) && !body.nodes.iter().any(defines)
}
