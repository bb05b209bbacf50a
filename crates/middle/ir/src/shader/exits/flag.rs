//! Takes a far break one construct at a time: each gains results that say "go on breaking, with these values".

use super::{continue_block, switch_of, wrap_switch};
use crate::{Exit, Function, Label, Node, Op, Region, Target, Type, Value, Values};

/// Returns whether it changed anything.
pub fn flag_far_exits(function: &mut Function) -> bool {
    let mut flagger = Flagger { function, breaking: Vec::new(), changed: false };
    flagger.visit(flagger.function.body, None, false);
    flagger.changed
}

struct Flagger<'a> {
    function: &'a mut Function,
    /// The regions seen so far whose breaks have not reached their targets.
    breaking: Vec<Region>,
    changed: bool,
}

impl Flagger<'_> {
    /// `continues` is the block that `continue` would leave from here.
    fn visit(&mut self, region: Region, continues: Option<Label>, is_loop: bool) {
        let own_continue = continue_block(self.function, region).filter(|_| is_loop).map(|(_, label)| label);
        let mut nodes = Vec::with_capacity(self.function[region].nodes.len());
        for value in std::mem::take(&mut self.function[region].nodes) {
            nodes.push(value);
            let op = self.function[value].op;
            let Some(mut label) = op.label() else { continue };
            let switch = if let Op::Block(_) = op { switch_of(self.function, label) } else { None };
            let continues = match op {
                Op::Block(_) if own_continue == Some(label) => own_continue,
                Op::Block(_) | Op::Loop(_) if switch.is_none() => None,
                _ => continues,
            };
            let (start, holder) = (self.breaking.len(), switch.unwrap_or(value));
            for index in 0..self.function.regions_of(holder).len() {
                self.visit(self.function.regions_of(holder)[index], continues, matches!(op, Op::Loop(_)));
            }
            if matches!(op, Op::If(_)) {
                continue;
            }
            let mut inside = self.breaking.split_off(start);
            let target = |region: Region| self.function[region].exit.target;
            let passes = |region: &mut Region| match own_continue == Some(label) {
                true => target(*region) != Target::Break(label),
                false => continues.is_some_and(|block| target(*region) == Target::Break(block)),
            };
            self.breaking.extend(inside.extract_if(.., passes));
            if inside.iter().all(|&region| target(region) == Target::Break(label)) {
                continue;
            }
            if matches!(op, Op::Switch(_)) {
                let arms = self.function[label].regions.iter().copied();
                inside.extend(arms.filter(|&arm| target(arm) == Target::Yield));
                label = wrap_switch(self.function, value, label);
            } else if matches!(op, Op::Block(_)) && target(self.function[label].regions[0]) == Target::Yield {
                inside.push(self.function[label].regions[0]);
            }
            self.relay(label, &inside, &mut nodes);
        }
        self.function[region].nodes = nodes;
        if let Target::Break(_) = self.function[region].exit.target {
            self.breaking.push(region);
        }
    }

    /// Has each of the regions that leave a construct stop just after it, where a test sends the far ones on.
    fn relay(&mut self, label: Label, leaving: &[Region], after: &mut Vec<Value>) {
        self.changed = true;
        let function = &mut *self.function;
        let old: Vec<Exit> = leaving.iter().map(|&region| function[region].exit.clone()).collect();
        let mut targets = Vec::new();
        for (&region, exit) in leaving.iter().zip(&old) {
            match exit.target {
                Target::Break(far) if far != label => {
                    if !targets.contains(&far) {
                        targets.push(far);
                    }
                    function[region].exit = Exit::breaking(label, &unset_results(function, label));
                }
                _ => {}
            }
        }
        for far in targets {
            let (flag, unset) = (function.add_result(label, Type::BOOL), unset_results(function, far));
            let carried = function.add_results_like(label, &function[far].results.clone());
            for (&region, exit) in leaving.iter().zip(&old) {
                let goes_on = exit.target == Target::Break(far);
                let raised = function.constant(Type::BOOL, goes_on.into());
                function[region].exit.values.push(raised);
                function[region].exit.values.extend_from_slice(if goes_on { &exit.values } else { &unset });
            }
            let (test, arms) = (function.add_label(), [function.add_region(&[]), function.add_region(&[])]);
            function[arms[0]].exit = Exit::breaking(far, &carried);
            function[arms[1]].exit = Exit::yielding(&[]);
            function[test].regions.extend(arms);
            after.push(function.nodes.push(Node::new(Op::If(test), Type::Void, &[flag])));
            self.breaking.push(arms[0]);
        }
    }
}

/// An undefined value for each result of a construct.
fn unset_results(function: &mut Function, label: Label) -> Values {
    function[label].results.clone().into_iter().map(|result| function.undef(function.ty(result))).collect()
}
