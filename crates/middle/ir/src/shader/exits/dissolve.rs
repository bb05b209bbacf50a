//! Does without a block where nesting can say the same.
//!
//! ```text
//! %r = block ^0 {                   %r = if %c {
//!   if %c { break ^0 1 }              yield 1
//!   %x = iadd %a, %b         =>     } else {
//!   yield %x                          %x = iadd %a, %b
//! }                                   yield %x
//!                                   }
//! ```
//!
//! Each step keeps the meaning, so a block that cannot lose all its breaks keeps the rest. No node is copied.

use super::{add_results_like, continue_block, switch_of, wrap_switch};
use crate::{Exit, Function, Label, Op, Region, Replacements, Target, Value};

/// A block with more breaks than this stays, since each may add a level of nesting.
const BREAK_LIMIT: usize = 24;

pub fn dissolve_blocks(function: &mut Function) {
    let mut dissolver = Dissolver { function, replacements: Replacements::default() };
    dissolver.visit(dissolver.function.body, false);
    dissolver.replacements.apply(dissolver.function);
}

struct Dissolver<'a> {
    function: &'a mut Function,
    replacements: Replacements,
}

impl Dissolver<'_> {
    fn visit(&mut self, region: Region, is_loop: bool) {
        let kept = if is_loop { self.plain_continue(region) } else { None };
        let mut nodes = Vec::with_capacity(self.function[region].nodes.len());
        for value in std::mem::take(&mut self.function[region].nodes) {
            let op = self.function[value].op;
            for index in 0..self.function.regions_of(value).len() {
                self.visit(self.function.regions_of(value)[index], matches!(op, Op::Loop(_)));
            }
            match op {
                Op::Block(block) if self.remove_breaks(block, kept == Some(block)) => {
                    let body = self.function[block].regions[0];
                    let body = std::mem::take(&mut self.function[body]);
                    nodes.extend(body.nodes);
                    if body.exit.target != Target::Yield {
                        self.function[region].exit = body.exit;
                        break;
                    }
                    self.replacements.set_all(&self.function[block].results, &body.exit.values);
                }
                _ => nodes.push(value),
            }
        }
        self.function[region].nodes = nodes;
    }

    /// The block of a `continue` that skips to no more than the step of a `for` loop, and so reads well as it is.
    fn plain_continue(&self, body: Region) -> Option<Label> {
        let function = &*self.function;
        let (index, block) = continue_block(function, body)?;
        let is_step = |&value: &Value| {
            let node = &function[value];
            node.op.is_pure() && node.args.iter().all(|&arg| function[arg].op != Op::Result(block))
        };
        function[body].nodes[index + 1..].iter().all(is_step).then_some(block)
    }

    /// Whether the block is left with no break.
    fn remove_breaks(&mut self, block: Label, is_kept: bool) -> bool {
        let body = self.function[block].regions[0];
        if self.function[body].exit.target == Target::Break(block) {
            self.function[body].exit.target = Target::Yield;
        }
        match self.breaks(&[body], block).len() {
            0 => true,
            1..=BREAK_LIMIT if !is_kept && switch_of(self.function, block).is_none() => self.sink(body, block),
            _ => false,
        }
    }

    /// The regions, among these or inside them, that break to a label.
    fn breaks(&self, regions: &[Region], label: Label) -> Vec<Region> {
        let mut found = Vec::new();
        for &region in regions {
            self.function.walk_regions(region, &mut |inner| {
                if self.function[inner].exit.target == Target::Break(label) {
                    found.push(inner);
                }
            });
        }
        found
    }

    /// Turns breaks into yields in a region whose yield gives the block's results. Returns whether none is left.
    fn sink(&mut self, region: Region, block: Label) -> bool {
        if self.function[region].exit.target == Target::Break(block) {
            self.function[region].exit.target = Target::Yield;
        }
        let function = &*self.function;
        let nodes = &function[region].nodes;
        let breaks_out = |&value: &Value| !self.breaks(function.regions_of(value), block).is_empty();
        let Some(index) = nodes.iter().position(breaks_out) else { return true };
        let (node, is_last) = (nodes[index], index + 1 == nodes.len());
        let op = function[node].op;
        let label = op.label().expect("only a construct holds a break");
        let arms = function[label].regions.clone();
        let yields = |&arm: &Region| !matches!(op, Op::Loop(_)) && function[arm].exit.target == Target::Yield;
        let mut leaving: Vec<Region> = arms.iter().copied().filter(yields).collect();

        if let Op::Loop(_) | Op::Block(_) = op {
            leaving.extend(self.breaks(&arms, label));
            if !leaving.is_empty() && (!is_last || function[region].exit.target != Target::Yield) {
                return false;
            }
            for &inner in &leaving {
                self.function[inner].exit.values = self.exit_after(region, label, inner).values;
            }
            self.end_with(region, index, label, block);
            self.redirect(&arms, block, label);
            return true;
        }

        match leaving[..] {
            [only] => {
                let rest = self.function[region].nodes.split_off(index + 1);
                self.function[only].nodes.extend(rest);
                self.replacements.set_all(&self.function[label].results, &self.function[only].exit.values);
                self.function[only].exit = self.function[region].exit.clone();
            }
            [_, _, ..] if !is_last => return false,
            _ => leaving.iter().for_each(|&arm| self.function[arm].exit = self.exit_after(region, label, arm)),
        }
        self.end_with(region, index, label, block);
        let stuck = arms.iter().filter(|&&arm| !self.sink(arm, block)).count();
        if stuck > 0 && matches!(op, Op::Switch(_)) {
            let own = wrap_switch(self.function, node, label);
            self.redirect(&arms, block, own);
            return true;
        }
        stuck == 0
    }

    /// The exit of `outer`, as it would be if `inner` had just given the results of the construct before it.
    fn exit_after(&self, outer: Region, construct: Label, inner: Region) -> Exit {
        let function = &*self.function;
        let given = |&value: &Value| {
            let value = self.replacements.get(value);
            let place = function[construct].results.iter().position(|&result| result == value);
            place.map_or(value, |place| function[inner].exit.values[place])
        };
        Exit { target: function[outer].exit.target, values: function[outer].exit.values.iter().map(given).collect() }
    }

    /// Makes a construct the last of its region, with results like the block's, which the region yields.
    fn end_with(&mut self, region: Region, index: usize, construct: Label, block: Label) {
        let function = &mut *self.function;
        function[region].nodes.truncate(index + 1);
        function[construct].results.clear();
        function[region].exit = Exit::yielding(&add_results_like(function, construct, block));
    }

    fn redirect(&mut self, regions: &[Region], from: Label, to: Label) {
        for region in self.breaks(regions, from) {
            self.function[region].exit.target = Target::Break(to);
        }
    }
}
