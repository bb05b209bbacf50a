//! Removes the blocks that nothing breaks out of, and narrows to a switch those that only the switch does.

use super::wrap_switch;
use crate::absorb::{breaks_to, retarget};
use crate::{Exit, Function, Label, Op, Region, Replacements, Target, Value};

pub fn unwrap_blocks(function: &mut Function) {
    let mut replacements = Replacements::default();
    visit(function, function.body, &mut replacements);
    replacements.apply(function);
}

fn visit(function: &mut Function, region: Region, replacements: &mut Replacements) {
    let mut nodes = Vec::with_capacity(function[region].nodes.len());
    for value in std::mem::take(&mut function[region].nodes) {
        let op = function[value].op;
        let needless = op.label().filter(|&label| op == Op::Block(label) && frees(function, value, label));
        for index in 0..function.regions_of(value).len() {
            visit(function, function.regions_of(value)[index], replacements);
        }
        let Some(block) = needless else {
            nodes.push(value);
            continue;
        };
        let body = function[block].regions[0];
        let body = std::mem::take(&mut function[body]);
        nodes.extend(body.nodes);
        if body.exit.target != Target::Yield {
            function[region].exit = body.exit;
            break;
        }
        replacements.set_all(&function[block].results, &body.exit.values);
    }
    function[region].nodes = nodes;
}

/// Returns whether a block has no break, once any in a switch that ends it have gone to the switch's own block.
fn frees(function: &mut Function, node: Value, block: Label) -> bool {
    let body = function[block].regions[0];
    if let Some((&last, earlier)) = function[body].nodes.split_last()
        && let Op::Switch(switch) = function[last].op
        && function[body].exit == Exit::yielding(&function[switch].results)
        && breaks_to(function, last, block)
        && !earlier.iter().any(|&value| breaks_to(function, value, block))
    {
        let own = wrap_switch(function, last, switch);
        retarget(function, body, block, own);
    }
    !breaks_to(function, node, block)
}
