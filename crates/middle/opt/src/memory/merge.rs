//! Makes one store of two that end the arms of an `if` and go to the same place.
//!
//! ```text
//! if %c {                        %v = if %c {
//!   store %p + %i, %a              yield %a
//! } else {              =>       } else {
//!   store %p + %i, %b              yield %b
//! }                              }
//!                                store %p + %i, %v
//! ```
//!
//! Lanes then store once and without a mask, and arms that did nothing else become selects.

use cruller_ir::{Flags, Function, Label, Op, Region, Target, Type, Value, Values};

use crate::edit::Editor;

/// How many nodes of two addresses are compared.
const ADDRESS_NODES: u32 = 16;

/// Returns whether it changed anything.
pub(crate) fn merge_stores(function: &mut Function) -> bool {
    let mut regions = Vec::new();
    function.walk_regions(function.body, &mut |region| {
        let has_twins = |&value: &Value| matches!(function[value].op, Op::If(label) if twins(function, label, [usize::MAX; 2]).is_some());
        regions.extend(function[region].nodes.iter().any(has_twins).then_some(region));
    });
    regions.iter().for_each(|&region| merge_in(&mut Editor::new(function), region));
    !regions.is_empty()
}

fn merge_in(editor: &mut Editor, region: Region) {
    let (nodes, outer) = editor.enter(region);
    for value in nodes {
        editor.keep(value);
        let Op::If(label) = editor[value].op else { continue };
        let arms = [0, 1].map(|side| editor[label].regions[side]);
        let (mut merged, mut ends) = (Vec::new(), [usize::MAX; 2]);
        while let Some(positions) = twins(editor, label, ends) {
            merged.push([0, 1].map(|side| editor[arms[side]].nodes[positions[side]]));
            ends = positions;
        }
        for (arm, end) in arms.into_iter().zip(ends).filter(|_| !merged.is_empty()) {
            let mut tail = editor[arm].nodes.split_off(end);
            tail.retain(|&node| editor[node].op.is_pure());
            editor[arm].nodes.extend(tail);
        }
        for stores in merged.into_iter().rev() {
            let [first, second] = stores.map(|store| editor[store].clone());
            editor[arms[0]].exit.values.push(first.args[1]);
            editor[arms[1]].exit.values.push(second.args[1]);
            editor.location = first.location;
            let ty = editor.ty(first.args[1]);
            let (stored, address) = (editor.add_result(label, ty), copy_out(editor, first.args[0], second.args[0]));
            editor.emit(first.op, Type::Void, &[address, stored]);
        }
    }
    editor.leave(region, outer);
}

/// The positions of the last effects of an `if`'s arms before `ends`, if they are stores to one place.
fn twins(function: &Function, label: Label, ends: [usize; 2]) -> Option<[usize; 2]> {
    let last = |side: usize| {
        let arm = &function[function[label].regions[side]];
        let position =
            arm.nodes[..ends[side].min(arm.nodes.len())].iter().rposition(|&node| !function[node].op.is_pure())?;
        let node = &function[arm.nodes[position]];
        let is_plain = matches!(node.op, Op::Store(_)) && !node.flags.contains(Flags::VOLATILE);
        (is_plain && arm.exit.target == Target::Yield).then_some((position, node))
    };
    let ((first_at, first), (second_at, second)) = (last(0)?, last(1)?);
    let ty = function.ty(first.args[1]);
    let is_twin = first.op == second.op
        && matches!(ty, Type::Number(..))
        && ty == function.ty(second.args[1])
        && are_equal(function, first.args[0], second.args[0], &mut { ADDRESS_NODES });
    is_twin.then_some([first_at, second_at])
}

fn are_equal(function: &Function, a: Value, b: Value, budget: &mut u32) -> bool {
    let (first, second) = (&function[a], &function[b]);
    a == b
        || budget.checked_sub(1).map(|rest| *budget = rest).is_some()
            && first.op.is_pure()
            && !first.args.is_empty()
            && (first.op, first.ty, first.args.len()) == (second.op, second.ty, second.args.len())
            && first.args.iter().zip(&second.args).all(|(&a, &b)| are_equal(function, a, b, budget))
}

/// Computes again what two arms each computed. What they share comes from outside both.
fn copy_out(editor: &mut Editor, a: Value, b: Value) -> Value {
    if a == b {
        return a;
    }
    let (first, second) = (editor[a].clone(), editor[b].args.clone());
    let args: Values = first.args.iter().zip(second).map(|(&a, b)| copy_out(editor, a, b)).collect();
    editor.emit(first.op, first.ty, &args)
}
