//! Joins an `if` to the one before it that computes its condition, as `&&` and `||` leave them.
//!
//! ```text
//! %c = if %a {                       if %a {
//!   %b = load %p                       %b = load %p
//!   yield %b                  =>       if %b { ... }
//! } else {                           }
//!   yield false
//! }
//! if %c { ... }
//! ```
//!
//! That saves a mask, lets the body reuse what the test loaded, and gives a loop a first guard that can be counted.

use cruller_ir::{EntityRef, Exit, Function, Node, Op, Region, Target, Type, Value};

use crate::extract::for_each_use;

/// Returns whether it changed anything.
pub(crate) fn thread_branches(function: &mut Function) -> bool {
    let is_test = |results: &[Value]| matches!(*results, [result] if function.ty(result) == Type::BOOL);
    if !function.controls.values().any(|control| is_test(&control.results)) {
        return false;
    }
    let (mut uses, mut regions) = (vec![0u8; function.nodes.len()], Vec::new());
    for_each_use(function, |value| uses[value.index()] = uses[value.index()].saturating_add(1));
    function.walk_regions(function.body, &mut |region| regions.push(region));
    let mut changed = false;
    for region in regions {
        for value in std::mem::take(&mut function[region].nodes) {
            let is_joined = join(function, region, value, &uses).is_some();
            function[region].nodes.extend((!is_joined).then_some(value));
            changed |= is_joined;
        }
    }
    changed
}

/// Moves `second` into the `if` that the region so far ends with.
fn join(function: &mut Function, region: Region, second: Value, uses: &[u8]) -> Option<()> {
    let Op::If(inner) = function[second].op else { return None };
    let condition = function[second].args[0];
    let is_negated = function[condition].op == Op::Not && function[region].nodes.last() == Some(&condition);
    let tested = if is_negated { function[condition].args[0] } else { condition };
    let first = *function[region].nodes.iter().nth_back(is_negated.into())?;
    let Op::If(outer) = function[first].op else { return None };
    (function[outer].results[..] == [tested] && [tested, condition].iter().all(|it| uses.get(it.index()) == Some(&1)))
        .then_some(())?;
    let arms = [function[outer].regions[0], function[outer].regions[1]];
    arms.iter().all(|&arm| function[arm].exit.target == Target::Yield).then_some(())?;
    // One arm settles the condition, and so picks an arm of the second `if` that has nothing to copy but its exit.
    let (settled, open, picked) =
        [(arms[0], arms[1]), (arms[1], arms[0])].into_iter().find_map(|(settled, open)| {
            let holds = (function.as_constant(function[settled].exit.values[0])? != 0) != is_negated;
            Some((settled, open, function[inner].regions[usize::from(!holds)]))
                .filter(|it| function[it.2].nodes.is_empty())
        })?;
    function[settled].exit = function[picked].exit.clone();
    let computed = function[open].exit.values[0];
    function[second].args[0] = computed;
    if is_negated {
        function[region].nodes.pop();
        function[second].args[0] = function.nodes.push(Node::new(Op::Not, Type::BOOL, &[computed]));
        let negation = function[second].args[0];
        function[open].nodes.push(negation);
    }
    function[open].nodes.push(second);
    let results = std::mem::take(&mut function[inner].results);
    let passed = function.add_results_like(inner, &results);
    function[open].exit = Exit::yielding(&passed);
    results.iter().for_each(|&result| function[result].op = Op::Result(outer));
    function[outer].results = results;
    Some(())
}
