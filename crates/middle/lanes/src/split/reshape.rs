//! Leaves a kernel with only one kind of divergence around its barriers: a break that some items take.
//!
//! ```text
//! if %varying {                block ^done {
//!   barrier                      block ^next {
//! } else {              =>         if %varying {} else { break ^next }
//!   ...                            barrier
//! }                                break ^done
//!                                }
//!                                ...
//!                              }
//! ```

use cruller_ir::{EntityRef, Exit, Function, Label, Op, Region, Target, Type, Value};

use super::{append, append_branch, is_barrier};
use crate::Axes;
use crate::routine::Routine;

/// For each label, whether its construct has a barrier inside.
pub(super) fn find_barriers(function: &Function) -> Vec<bool> {
    fn visit(function: &Function, region: Region, found: &mut [bool]) -> bool {
        function[region].nodes.iter().fold(false, |any, &value| {
            let op = function[value].op;
            let Some(label) = op.label() else { return any | is_barrier(op) };
            let inside = function[label].regions.iter().fold(false, |any, &inner| any | visit(function, inner, found));
            found[label.index()] = inside;
            any | inside
        })
    }
    let mut found = vec![false; function.controls.len()];
    visit(function, function.body, &mut found);
    found
}

/// `whole` is the block that a return leaves.
pub(super) fn reshape(routine: &mut Routine, whole: Label) {
    let (variance, has_barrier) = (routine.variance(|_| Axes::empty()), find_barriers(&routine.function));
    let function = &mut routine.function;
    let mut branches = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::If(label) | Op::Switch(label) = function[value].op
            && has_barrier[label.index()]
            && !variance.divergence(label).is_empty()
        {
            branches.push((value, label));
        }
    });
    enclose_tail(function, whole, &has_barrier);
    branches.into_iter().for_each(|(value, label)| branch_to_blocks(function, value, label));
}

/// Puts what follows the last barrier in a block of its own, so that returning from there puts no item to sleep.
fn enclose_tail(function: &mut Function, whole: Label, has_barrier: &[bool]) {
    let body = function[whole].regions[0];
    let waits = |op: Op| op.label().map_or(is_barrier(op), |label| has_barrier[label.index()]);
    let start = function[body].nodes.iter().rposition(|&value| waits(function[value].op)).map_or(0, |last| last + 1);
    let mut nodes = std::mem::take(&mut function[body].nodes);
    let tail = nodes.split_off(start);
    let label = append_block(function, &mut nodes, tail, Exit::yielding(&[]));
    function[body].nodes = nodes;
    function[body].exit = Exit::yielding(&[]);
    let mut regions = Vec::new();
    function.walk_regions(function[label].regions[0], &mut |region| regions.push(region));
    for region in regions {
        if function[region].exit.target == Target::Break(whole) {
            function[region].exit.target = Target::Break(label);
        }
    }
}

fn append_block(function: &mut Function, nodes: &mut Vec<Value>, inner: Vec<Value>, exit: Exit) -> Label {
    let (label, region) = (function.add_label(), function.add_region(&[]));
    (function[region].nodes, function[region].exit) = (inner, exit);
    function[label].regions.push(region);
    append(function, nodes, Op::Block(label), Type::Void, &[]);
    label
}

fn branch_to_blocks(function: &mut Function, value: Value, label: Label) {
    let (selector, is_if) = (function[value].args[0], matches!(function[value].op, Op::If(_)));
    let cases = std::mem::take(&mut function[label].cases);
    let mut arms = std::mem::take(&mut function[label].regions);
    let last = arms.pop().expect("a branch has arms");
    let mut nodes = Vec::new();
    for (arm, index) in arms.into_iter().zip(0..) {
        let mut is_taken = if is_if { selector } else { function.constant(Type::BOOL, 0) };
        for &(bits, _) in cases.iter().filter(|case| case.1 == index) {
            let case = function.constant(function.ty(selector), bits);
            let matches = append(function, &mut nodes, Op::IEq, Type::BOOL, &[selector, case]);
            is_taken = append(function, &mut nodes, Op::Or, Type::BOOL, &[is_taken, matches]);
        }
        let mut exit = std::mem::take(&mut function[arm].exit);
        if exit.target == Target::Yield {
            exit.target = Target::Break(label);
        }
        let next = append_block(function, &mut nodes, Vec::new(), exit);
        let mut inner = Vec::new();
        append_branch(function, &mut inner, is_taken, [Exit::yielding(&[]), Exit::breaking(next, &[])]);
        inner.append(&mut function[arm].nodes);
        let region = function[next].regions[0];
        function[region].nodes = inner;
    }
    function[last].nodes.splice(..0, nodes);
    function[label].regions.push(last);
    function[value].op = Op::Block(label);
    function[value].args.clear();
}
