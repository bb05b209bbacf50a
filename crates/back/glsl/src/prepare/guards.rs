//! Drops the `else` after an arm that leaves, which also brings a loop's test to the form that `for` has.
//!
//! ```text
//! %r = if %c {                 if %c {
//!   %x = ineg %a               } else {
//!   yield %x            =>       break ^0
//! } else {                     }
//!   break ^0                   %x = ineg %a
//! }                            store %p, %x
//! store %p, %r
//! ```
//!
//! A loop that turns out never to repeat becomes a block.

use cruller_ir::{Exit, Function, Op, Region, RegionData, Replacements, Target};

pub fn unnest_guards(function: &mut Function) {
    let mut replacements = Replacements::default();
    visit(function, function.body, &mut replacements);
    replacements.apply(function);
}

fn visit(function: &mut Function, region: Region, replacements: &mut Replacements) {
    let mut pending = std::mem::take(&mut function[region].nodes);
    let mut nodes = Vec::with_capacity(pending.len());
    pending.reverse();
    while let Some(value) = pending.pop() {
        nodes.push(value);
        if let (Op::If(label), &[then, otherwise]) = (function[value].op, function.regions_of(value)) {
            let yields = |arm: Region| function[arm].exit.target == Target::Yield;
            let weight = |arm: Region| (yields(arm), function[arm].nodes.len());
            if !(yields(then) && yields(otherwise)) {
                let lifted = if weight(then) > weight(otherwise) { then } else { otherwise };
                let empty = RegionData { exit: Exit::yielding(&[]), ..RegionData::default() };
                let lifted = std::mem::replace(&mut function[lifted], empty);
                let results = std::mem::take(&mut function[label].results);
                if lifted.exit.target == Target::Yield {
                    replacements.set_all(&results, &lifted.exit.values);
                } else {
                    pending.clear();
                    function[region].exit = lifted.exit;
                }
                pending.extend(lifted.nodes.iter().rev());
            }
        }
        for index in 0..function.regions_of(value).len() {
            visit(function, function.regions_of(value)[index], replacements);
        }
        if let (Op::Loop(label), &[body]) = (function[value].op, function.regions_of(value))
            && function[body].exit.target != Target::Yield
        {
            replacements
                .set_all(&std::mem::take(&mut function[body].params), &std::mem::take(&mut function[value].args));
            function[value].op = Op::Block(label);
        }
    }
    function[region].nodes = nodes;
}
