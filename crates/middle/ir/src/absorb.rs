//! Turns breaks out of a block into plain structure, which is cheaper to mask and easier to read.
//!
//! ```text
//! %r = block ^0 {                  %r = if %c {
//!   if %c { break ^0 1 }             yield 1
//!   %x = load %p            =>     } else {
//!   yield %x                         %x = load %p
//! }                                  yield %x
//!                                  }
//! ```
//!
//! Such blocks come from `continue`, from `switch` and from the early returns of inlined functions. A block that is
//! left without breaks stays, for the caller to remove.

use crate::{Exit, Function, Label, Op, Region, Target, Value};

/// How much deeper the code of one block may come to be nested.
const MOST_LEVELS: u32 = 12;

/// Returns whether it changed anything.
pub fn absorb_breaks(function: &mut Function) -> bool {
    let mut blocks = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::Block(label) = function[value].op {
            blocks.push(label);
        }
    });
    let absorb_one =
        |changed, &label: &Label| absorb(function, function[label].regions[0], label, MOST_LEVELS) | changed;
    blocks.iter().rev().fold(false, absorb_one)
}

pub(crate) fn breaks_to(function: &Function, construct: Value, label: Label) -> bool {
    function.regions_of(construct).iter().any(|&region| {
        function[region].exit.target == Target::Break(label)
            || function[region].nodes.iter().any(|&inner| breaks_to(function, inner, label))
    })
}

/// To yield from `region` is the same as to break out of `block`. Returns whether any break has gone.
fn absorb(function: &mut Function, region: Region, block: Label, levels: u32) -> bool {
    let changed = function[region].exit.target == Target::Break(block);
    if changed {
        function[region].exit.target = Target::Yield;
    }
    let nodes = &function[region].nodes;
    let Some(position) = nodes.iter().position(|&value| breaks_to(function, value, block)) else { return changed };
    let (construct, is_last) = (nodes[position], position + 1 == nodes.len());
    let (op, exit) = (function[construct].op, function[region].exit.clone());
    let Some(label) = op.label().filter(|_| levels > 0) else { return changed };
    let is_choice = matches!(op, Op::If(_) | Op::Switch(_));
    let arriving = arrivals(function, construct, label);
    match arriving[..] {
        [only] if is_choice && function[label].results.is_empty() => {
            let rest = function[region].nodes.split_off(position + 1);
            function[only].nodes.extend(rest);
        }
        _ if is_last && (exit.target == Target::Yield || arriving.is_empty()) => {}
        _ => return changed,
    }

    // The construct now ends the region, so it can give the block's results itself.
    let old_results = std::mem::take(&mut function[label].results);
    for arrival in arriving {
        let given = &function[arrival].exit;
        let forward =
            |value: &Value| old_results.iter().position(|old| old == value).map_or(*value, |i| given.values[i]);
        let target = if is_choice { exit.target } else { given.target };
        function[arrival].exit = Exit { target, values: exit.values.iter().map(forward).collect() };
    }
    let results = function.add_results_like(label, &function[block].results.clone());
    function[region].exit = Exit::yielding(&results);
    let regions = function[label].regions.clone();
    let visit = |changed, inner| {
        changed
            | if is_choice {
                absorb(function, inner, block, levels - 1)
            } else {
                retarget(function, inner, block, label)
            }
    };
    regions.into_iter().fold(changed, visit)
}

/// Returns whether any break was to `from`.
pub(crate) fn retarget(function: &mut Function, region: Region, from: Label, to: Label) -> bool {
    let mut leaving = Vec::new();
    function.walk_regions(region, &mut |inner| {
        leaving.extend((function[inner].exit.target == Target::Break(from)).then_some(inner));
    });
    leaving.iter().for_each(|&inner| function[inner].exit.target = Target::Break(to));
    !leaving.is_empty()
}

/// The regions whose exits give the results of a construct.
fn arrivals(function: &Function, construct: Value, label: Label) -> Vec<Region> {
    let (op, mut found) = (function[construct].op, Vec::new());
    for &region in &function[label].regions {
        if function[region].exit.target == Target::Yield && !matches!(op, Op::Loop(_)) {
            found.push(region);
        }
        if matches!(op, Op::Block(_) | Op::Loop(_)) {
            function.walk_regions(region, &mut |inner| {
                found.extend((function[inner].exit.target == Target::Break(label)).then_some(inner));
            });
        }
    }
    found
}
