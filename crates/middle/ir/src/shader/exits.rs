//! Leaves only the jumps that GLSL and SPIR-V have: `break` from the innermost construct, `continue` and `return`.
//!
//! ```text
//! %r = block ^0 {                   %r = block ^0 {
//!   loop ^1 {                         %left, %x = loop ^1 {
//!     if %c { break ^0 %v }    =>       if %c { break ^1 true, %v }
//!     if %d { break ^1 }                if %d { break ^1 false, undef }
//!   }                                 }
//!   ...                               if %left { break ^0 %x }
//! }                                   ...
//! ```
//!
//! Most blocks go altogether, as the one above then does, by moving what follows an early exit into an `else`.
//!
//! Afterwards a block is one of three kinds:
//!
//! | Kind | Found by | A break to it is | It may cross |
//! |---|---|---|---|
//! | what `continue` skips | [`continue_block`] | `continue` | ifs, switches and their blocks |
//! | a switch's own | [`switch_of`] | `break` | ifs and that switch |
//! | any other, which runs once | | `break` | ifs |
//!
//! A break to a loop crosses only ifs and the block that `continue` skips. A return may stand anywhere.

mod flag;
mod unwrap;

use crate::{Exit, Function, Label, Node, Op, Properties, Region, Target, Type, Value, absorb_breaks};

/// The most nodes between `continue` and the next trip. GLSL may have to repeat them at each `continue`.
const CONTINUING_LIMIT: usize = 12;

/// Gives a function the shape that the module's description promises.
pub fn lower_exits(function: &mut Function) {
    if function.controls.is_empty() {
        return;
    }
    absorb_breaks(function);
    unwrap::unwrap_blocks(function);
    if flag::flag_far_exits(function) {
        absorb_breaks(function);
        unwrap::unwrap_blocks(function);
        flag::flag_far_exits(function);
    }
}

/// The place, among the nodes of a loop's body, and the label of the block that `continue` leaves.
///
/// The few nodes after it hold no construct and nothing that needs the lanes to meet, and the body then yields.
pub fn continue_block(function: &Function, body: Region) -> Option<(usize, Label)> {
    let nodes = &function[body].nodes;
    let index = nodes.iter().rposition(|&value| function[value].op.label().is_some())?;
    let Op::Block(label) = function[nodes[index]].op else { return None };
    let after = &nodes[index + 1..];
    let is_local = |&value: &Value| !function[value].op.is(Properties::DERIVATIVES | Properties::CONVERGENT);
    let continues =
        function[body].exit.target == Target::Yield && after.len() <= CONTINUING_LIMIT && after.iter().all(is_local);
    (continues && switch_of(function, label).is_none()).then_some((index, label))
}

/// The switch that is all there is in a block, and whose arms never yield: they break to the block, or go further.
pub fn switch_of(function: &Function, block: Label) -> Option<Value> {
    let body = &function[function[block].regions[0]];
    let &[switch] = &body.nodes[..] else { return None };
    let yields = |&arm: &Region| function[arm].exit.target == Target::Yield;
    let is_whole = body.exit.target == Target::Unreachable && !function.regions_of(switch).iter().any(yields);
    (matches!(function[switch].op, Op::Switch(_)) && is_whole).then_some(switch)
}

/// Turns a switch's node into its own block, which takes over the results, and gives the block's label.
fn wrap_switch(function: &mut Function, node: Value, switch: Label) -> Label {
    let (block, body) = (function.add_label(), function.add_region(&[]));
    let inner = std::mem::replace(&mut function[node], Node::new(Op::Block(block), Type::Void, &[]));
    let inner = function.nodes.push(inner);
    function[body].nodes.push(inner);
    function[block].regions.push(body);
    function[block].results = std::mem::take(&mut function[switch].results);
    for result in function[block].results.clone() {
        function[result].op = Op::Result(block);
    }
    for arm in function[switch].regions.clone() {
        if let Exit { target: target @ Target::Yield, .. } = &mut function[arm].exit {
            *target = Target::Break(block);
        }
    }
    block
}
