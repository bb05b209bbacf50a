//! Removes the blocks that only wrap a branch or a loop.
//!
//! ```text
//! %r = block ^0 {                                    %r = if %c { yield 1 } else { yield 2 }
//!   if %c { break ^0 1 } else { break ^0 2 }   =>
//! }
//! ```

use std::mem::{replace, take};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Aliases;
use crate::{Exit, Function, Label, Op, Region, Target, Value, Values};

pub(super) fn tidy(function: &mut Function, root: Region, wrappers: FxHashSet<Label>, aliases: &mut Aliases) {
    let mut breaks: FxHashMap<Label, usize> = wrappers.into_iter().map(|label| (label, 0)).collect();
    function.walk_regions(root, &mut |region| {
        if let Target::Break(label) = function[region].exit.target {
            breaks.entry(label).and_modify(|count| *count += 1);
        }
    });
    Tidier { function, breaks, aliases }.region(root);
}

struct Tidier<'a> {
    function: &'a mut Function,
    /// How many breaks each wrapper has.
    breaks: FxHashMap<Label, usize>,
    aliases: &'a mut Aliases,
}

impl Tidier<'_> {
    fn region(&mut self, region: Region) {
        let mut nodes = Vec::new();
        for value in take(&mut self.function[region].nodes) {
            for index in 0..self.function.regions_of(value).len() {
                self.region(self.function.regions_of(value)[index]);
            }
            match self.function[value].op {
                Op::Block(label) if self.breaks.contains_key(&label) => {
                    if let Some(exit) = self.unwrap(value, label, &mut nodes) {
                        self.function[region].exit = exit;
                    }
                }
                _ => nodes.push(value),
            }
        }
        self.function[region].nodes = nodes;
    }

    /// Adds a wrapper to `nodes`, or only its contents. Gives their exit if control never comes out at the end.
    fn unwrap(&mut self, wrapper: Value, label: Label, nodes: &mut Vec<Value>) -> Option<Exit> {
        let body = self.function[label].regions[0];
        if let Some((last, Op::Loop(inner))) = self.dead_end(body)
            && self.breaks[&label] > 0
            && !self.breaks_before_end(body, label)
            && !self.breaks_in(self.function[inner].regions[0], inner)
        {
            (self.function[label].regions, self.function[label].unroll) =
                (take(&mut self.function[inner].regions), self.function[inner].unroll);
            self.function[last].op = Op::Loop(label);
            nodes.append(&mut self.function[body].nodes);
            return None;
        }
        let yields = self.yield_at_end(body, label);
        if self.breaks[&label] > 0 {
            nodes.push(wrapper);
            return None;
        }
        let body = take(&mut self.function[body]);
        nodes.extend(body.nodes);
        if !yields {
            return Some(body.exit);
        }
        self.aliases.add(&self.function[label].results, &body.exit.values);
        None
    }

    /// The last node of a region that control never gets past.
    fn dead_end(&self, region: Region) -> Option<(Value, Op)> {
        let data = &self.function[region];
        let &last = data.nodes.last().filter(|_| data.exit.target == Target::Unreachable)?;
        Some((last, self.function[last].op))
    }

    fn breaks_in(&self, region: Region, label: Label) -> bool {
        let mut found = false;
        self.function.walk_regions(region, &mut |it| found |= self.function[it].exit.target == Target::Break(label));
        found
    }

    fn breaks_before_end(&self, region: Region, label: Label) -> bool {
        let earlier = self.function[region].nodes.iter().rev().skip(1);
        earlier.flat_map(|&value| self.function.regions_of(value)).any(|&inner| self.breaks_in(inner, label))
    }

    /// Turns the breaks to `label` that end a region into yields, and tells whether there were any.
    fn yield_at_end(&mut self, region: Region, label: Label) -> bool {
        if self.function[region].exit.target == Target::Break(label) {
            self.function[region].exit.target = Target::Yield;
            self.breaks.entry(label).and_modify(|count| *count -= 1);
            return true;
        }
        let Some((_, op @ (Op::If(branch) | Op::Switch(branch)))) = self.dead_end(region) else { return false };
        let mut arms = self.function[branch].regions.clone();
        if arms.iter().any(|&arm| self.function[arm].exit.target == Target::Yield) {
            return false;
        }
        arms.retain(|arm| self.yield_at_end(*arm, label));
        self.function[region].exit = match (op, &arms[..]) {
            (_, []) => return false,
            // The other arm leaves, so this one can come after the `if`.
            (Op::If(_), &[arm]) => {
                let nodes = take(&mut self.function[arm].nodes);
                self.function[region].nodes.extend(nodes);
                replace(&mut self.function[arm].exit, Exit::yielding(&[]))
            }
            _ => {
                let like = self.function[label].results.clone();
                let results: Values =
                    like.iter().map(|&it| self.function.add_result(branch, self.function.ty(it))).collect();
                Exit::yielding(&results)
            }
        };
        true
    }
}
