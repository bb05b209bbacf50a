//! Widens regions and constructs. A uniform branch stays a branch; a divergent one runs each arm under a mask.

use std::ops::Range;

use cruller_ir::{EntityRef, Exit, Label, Op, Region, Scalar, Target, Type, Value};
use cruller_opt::runner;
use smallvec::SmallVec;

use super::{Vectors, Widener};
use crate::passes::results_in_pass;
use crate::steady::SteadyExit;
use crate::stride::Strides;
use crate::sweep::Sweep;
use crate::{Remark, Tactics};

/// Running this many vector instructions for no item is cheaper than a test and a branch that may be mispredicted.
const SHORT_RUN: usize = 32;

impl Widener<'_, '_> {
    /// Returns whether control gets to a yield or return at its end, which is left to the caller.
    pub(super) fn widen_region(&mut self, region: Region) -> bool {
        let (source, mut short_until) = (&self.source[region], 0);
        for (index, &value) in source.nodes.iter().enumerate() {
            if self.flow.may_be_idle && index >= short_until {
                match self.short_run(&source.nodes[index..]) {
                    Some(length) => short_until = index + length,
                    None => self.skip_if_idle(),
                }
            }
            match self.source[value].op.label() {
                Some(label) if !self.widen_construct(value, label) => return false,
                Some(_) => {}
                // The spine leaves its varying nodes to the segments.
                None if self.items.is_some() && !self.variance.is_uniform(value) => {}
                None => self.widen_node(value),
            }
        }
        match source.exit.target {
            Target::Yield | Target::Return => return true,
            Target::Break(label) => self.leave(self.frame_of(label), &source.exit.values),
            Target::Unreachable => self.give_up(),
        }
        false
    }

    /// The length of the nodes up to the next construct, if they are quick and need no running item.
    fn short_run(&self, nodes: &[Value]) -> Option<usize> {
        let mut budget = SHORT_RUN;
        for (index, &value) in nodes.iter().enumerate() {
            let cost = match self.source[value].op {
                Op::Block(_) | Op::If(_) | Op::Switch(_) | Op::Loop(_) => return Some(index + 1),
                Op::SDiv | Op::UDiv | Op::FDiv | Op::Sqrt | Op::Gather(_) | Op::Scatter(_) => 12,
                _ => 1,
            };
            budget = budget.checked_sub(cost * self.block.vectors())?;
        }
        Some(nodes.len())
    }

    /// No item gets here, but under a mask control may.
    fn give_up(&mut self) {
        self.skip_if_idle();
        self.b.exit(Exit::unreachable());
    }

    fn frame_of(&self, label: Label) -> usize {
        self.flow.frames.iter().rposition(|frame| frame.source == Some(label)).expect("a break has an open target")
    }

    /// Takes every running item to the end of a frame.
    fn leave(&mut self, frame: usize, values: &[Value]) {
        let super::mask::Frame { source, label, ref parked, .. } = self.flow.frames[frame];
        match source {
            Some(source) if parked.is_none() => {
                let results = self.flatten(values, &self.source[source].results);
                self.arrive(frame, Target::Break(label), &results);
            }
            _ => self.park_all(frame, values),
        }
    }

    /// The scalar, vectors or records of each value, as its receiver holds it.
    fn flatten(&mut self, values: &[Value], receivers: &[Value]) -> Vec<Value> {
        let mut flat = Vec::new();
        for run in self.runs(receivers) {
            if !self.may_vary(receivers[run.start]) {
                flat.push(self.scalar(values[run.start]));
                continue;
            }
            let fields: Vec<Value> = values[run].iter().flat_map(|&value| self.vectors(value)).collect();
            flat.extend(self.join_records(&fields));
        }
        flat
    }

    /// The reverse of [`Self::flatten`]. Gives back what is left over.
    fn receive<'v>(&mut self, receivers: &[Value], mut flat: &'v [Value]) -> &'v [Value] {
        for run in self.runs(receivers) {
            if !self.may_vary(receivers[run.start]) {
                self.hold_scalar(receivers[run.start], flat[0]);
                flat = &flat[1..];
                continue;
            }
            let (own, rest) = flat.split_at(run.len() * self.block.vectors());
            for (&receiver, vectors) in receivers[run].iter().zip(self.split_records(own).chunks(self.block.vectors()))
            {
                self.hold_vectors(receiver, vectors);
            }
            flat = rest;
        }
        flat
    }

    /// Cuts a list into packs and lone values.
    fn runs(&self, receivers: &[Value]) -> SmallVec<[Range<usize>; 8]> {
        let run = |start: usize| {
            let length = self.packs.carried.get(receivers.get(start)?).filter(|_| self.block.lanes > 1);
            Some(start..start + length.unwrap_or(&1))
        };
        std::iter::successors(run(0), |earlier| run(earlier.end)).collect()
    }

    fn is_divergent(&self, label: Label) -> bool {
        self.variance.divergence(label).intersects(self.block.axes())
    }

    fn enter(&mut self, label: Label) -> usize {
        match self.is_divergent(label) {
            true => self.push_divergent_frame(Some(label), &self.source[label].results),
            false => self.push_frame(Some(label)),
        }
    }

    fn finish(&mut self, label: Label, op: fn(Label) -> Op, args: &[Value], regions: &[Region]) -> bool {
        let results = self.pop_frame(op, args, regions);
        results.inspect(|results| _ = self.receive(&self.source[label].results, results)).is_some()
    }

    /// Returns whether control gets past it.
    fn widen_construct(&mut self, value: Value, label: Label) -> bool {
        let node = &self.source[value];
        self.b.location = node.location;
        if let (Some(loops), Ok(index)) =
            (self.items, self.segments.binary_search_by_key(&label, |segment| segment.label))
        {
            self.loop_over_items(loops, &self.segments[index]);
            return true;
        }
        match node.op {
            Op::Block(_) => self.widen_block(label),
            Op::Loop(_) => self.widen_passes(label, &node.args),
            _ => {
                let assumed = self.assumed.iter().find(|assumed| assumed.0 == node.args[0]);
                let selector = assumed.map(|assumed| self.b.constant(Type::BOOL, assumed.1.into()));
                match selector.or_else(|| self.as_scalar(node.args[0])) {
                    Some(selector) => self.widen_uniform_branch(label, selector),
                    None => self.widen_divergent_branch(label, node.args[0]),
                }
            }
        }
    }

    pub(super) fn widen_block(&mut self, label: Label) -> bool {
        let (frame, source) = (self.enter(label), self.source[label].regions[0]);
        self.b.open(&[]);
        if self.widen_region(source) {
            self.leave(frame, &self.source[source].exit.values);
        }
        let body = self.b.close(Exit::unreachable());
        self.finish(label, Op::Block, &[], &[body])
    }

    /// Runs a crowded loop once for each few of its results. What a pass does for the others is dead code.
    fn widen_passes(&mut self, label: Label, initial: &[Value]) -> bool {
        let results = &self.source[label].results;
        let count = || results_in_pass(self.source, self.variance, self.program.shape, label, self.block.vectors());
        let is_wanted = self.block.lanes > 1 && !self.program.tactics.contains(Tactics::ONE_PASS);
        let Some(count) = is_wanted.then(count).flatten() else { return self.widen_loop(label, initial) };
        self.remark(Remark::LoopInPasses);
        let mut held = Vec::new();
        let pack = self.runs(results)[0].len();
        for pass in results.chunks((count / pack).max(1) * pack) {
            self.widen_loop(label, initial);
            held.extend(pass.iter().map(|result| self.held[result.index()]));
        }
        results.iter().zip(held).for_each(|(result, held)| self.held[result.index()] = held);
        true
    }

    fn widen_loop(&mut self, label: Label, initial: &[Value]) -> bool {
        self.skip_if_idle();
        if self.is_divergent(label) {
            self.remark(Remark::DivergentLoop);
        }
        let (location, region) = (self.b.location, self.source[label].regions[0]);
        let source = &self.source[region];
        let mut args = self.flatten(initial, &source.params);
        if let Some(exit) = self.steady_exit(label) {
            args = self.widen_steady_trips(region, exit, &args);
        } else if let Some(sweep) = self.sweep(label) {
            args = self.widen_sweep(region, &sweep, &args);
        }
        self.enter(label);
        // The parts of the state that a trip can change.
        let targets = self.variance.escapes(label).iter().chain([&label]);
        let mut carried: Vec<usize> =
            targets.filter_map(|&target| self.flow.frames[self.frame_of(target)].parked.clone()).flatten().collect();
        carried.extend(0..if carried.is_empty() { 0 } else { self.block.vectors() });
        args.extend(carried.iter().map(|&index| self.flow.state[index]));

        let types: Vec<Type> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        let body = self.b.open_loop(&types);
        let params = self.b[body].params.clone();
        let state = self.receive(&source.params, &params);
        carried.iter().zip(state).for_each(|(&index, &param)| self.flow.state[index] = param);
        if self.widen_region(region) {
            self.skip_if_idle();
            let mut next = self.flatten(&source.exit.values, &source.params);
            next.extend(carried.iter().map(|&index| self.flow.state[index]));
            self.b.exit(Exit::yielding(&next));
        }
        self.b.close(Exit::unreachable());
        self.b.location = location;
        self.finish(label, Op::Loop, &args, &[body])
    }

    fn steady_exit(&self, label: Label) -> Option<SteadyExit> {
        if !self.is_divergent(label) || !self.all_are_running() || self.program.shape.is_brief {
            return None;
        }
        let strides = self.strides.get_or_init(|| Strides::new(self.routine, self.variance, 0, false));
        SteadyExit::of(self.source, strides, label)
    }

    fn sweep(&self, label: Label) -> Option<Sweep> {
        let is_wanted =
            self.block.lanes == 1 && self.items.is_none() && !self.program.shape.is_brief && !runner::skips("sweep");
        is_wanted.then(|| Sweep::of(self.source, self.fields, label))?
    }

    /// Widens a loop's body up to its first test, and takes `leave` unless every lane passes that.
    pub(super) fn leave_unless_all_stay(&mut self, body: Region, test: SteadyExit, leave: Exit) {
        self.source[body].nodes[..test.position].iter().for_each(|&value| self.widen_node(value));
        let all_stay = self.holds_for_all(test.condition, test.stays);
        let some_leave = self.b.unary(Op::Not, all_stay);
        self.b.exit_if(some_leave, leave);
    }

    /// A loop for the trips that every item makes. Gives the parameters of the first other trip.
    fn widen_steady_trips(&mut self, region: Region, exit: SteadyExit, initial: &[Value]) -> Vec<Value> {
        let (source, label) = (&self.source[region], self.b.add_label());
        let types: Vec<Type> = initial.iter().map(|&arg| self.b.ty(arg)).collect();
        let body = self.b.open_loop(&types);
        let params = self.b[body].params.clone();
        self.receive(&source.params, &params);
        self.leave_unless_all_stay(region, exit, Exit::breaking(label, &params));
        self.assumed.push((exit.condition, exit.stays));
        if self.widen_region(region) {
            let next = self.flatten(&source.exit.values, &source.params);
            self.b.exit(Exit::yielding(&next));
        }
        self.assumed.pop();
        self.b.close(Exit::unreachable());
        self.b.add_loop(label, initial, body, &types).into_vec()
    }

    /// Widens an arm as part of the open region.
    fn widen_inline(&mut self, label: Label, arm: Region) -> bool {
        let goes_on = self.widen_region(arm);
        for (result, &value) in self.source[label].results.iter().zip(&self.source[arm].exit.values).filter(|_| goes_on)
        {
            self.held[result.index()] = self.held(value);
        }
        goes_on
    }

    fn widen_uniform_branch(&mut self, label: Label, selector: Value) -> bool {
        let (control, is_if) = (&self.source[label], self.b.ty(selector) == Type::BOOL);
        let known = if is_if { self.b.known(selector).map(u64::from) } else { self.b.as_constant(selector) };
        if let Some(bits) = known {
            let case = control.cases.iter().find(|case| case.0 == bits).map(|case| case.1 as usize);
            let arm = if is_if && bits == 1 { 0 } else { case.unwrap_or(control.regions.len() - 1) };
            return self.widen_inline(label, control.regions[arm]);
        }
        let (frame, location) = (self.push_frame(Some(label)), self.b.location);
        let (state, may_be_idle) = (self.flow.state.clone(), self.flow.may_be_idle);
        let mut arms = SmallVec::<[Region; 4]>::new();
        for &arm in &control.regions {
            (self.flow.state, self.flow.may_be_idle) = (state.clone(), may_be_idle);
            self.b.open(&[]);
            if is_if {
                self.b.assume(selector, arms.is_empty());
            }
            if self.widen_region(arm) {
                let results = self.flatten(&self.source[arm].exit.values, &control.results);
                self.arrive(frame, Target::Yield, &results);
            }
            arms.push(self.b.close(Exit::unreachable()));
        }
        self.b[self.flow.frames[frame].label].cases = control.cases.clone();
        self.b.location = location;
        self.finish(label, if is_if { Op::If } else { Op::Switch }, &[selector], &arms)
    }

    /// Arms that break run first, so that a single arm that yields needs no blending.
    fn widen_divergent_branch(&mut self, label: Label, selector: Value) -> bool {
        self.remark(Remark::DivergentBranch);
        let (source, control) = (self.source, &self.source[label]);
        let yields = |arm: usize| source[control.regions[arm]].exit.target == Target::Yield;
        let mut order: SmallVec<[usize; 4]> = (0..control.regions.len()).collect();
        order.sort_by_key(|&arm| (yields(arm), !source[control.regions[arm]].nodes.is_empty()));
        let last = control.regions[order.pop().expect("a branch has arms")];
        if !order.iter().any(|&arm| yields(arm)) {
            return order.iter().all(|&arm| self.widen_arm(label, selector, arm, None))
                && self.widen_inline(label, last);
        }
        let end = self.push_divergent_frame(None, &control.results);
        self.b.open(&[]);
        if order.iter().all(|&arm| self.widen_arm(label, selector, arm, Some(end))) && self.widen_region(last) {
            self.park_all(end, &source[last].exit.values);
        }
        let body = self.b.close(Exit::unreachable());
        self.finish(label, Op::Block, &[], &[body])
    }

    /// Runs an arm for the items that take it, and leaves the others running. A yield goes to the frame `end`.
    fn widen_arm(&mut self, label: Label, selector: Value, arm: usize, end: Option<usize>) -> bool {
        let region = self.source[label].regions[arm];
        let exit = &self.source[region].exit;
        let target = if let Target::Break(target) = exit.target { Some(self.frame_of(target)) } else { end };
        if let (Some(target), []) = (target, &self.source[region].nodes[..]) {
            let is_break = exit.target != Target::Yield && self.source.ty(selector) == Type::BOOL;
            let rest =
                if is_break { self.leave_together(selector, arm == 0, target, &exit.values) } else { (selector, arm) };
            let takes = self.takes_arm(label, rest.0, rest.1);
            self.park_some(target, &takes, &exit.values);
            return true;
        }
        let takes = self.takes_arm(label, selector, arm);
        let others: Vectors = takes.iter().map(|&takes| self.b.unary(Op::Not, takes)).collect();
        let next = self.push_divergent_frame(None, &[]);
        self.b.open(&[]);
        self.park_some(next, &others, &[]);
        if let (true, Some(end)) = (self.widen_region(region), end) {
            self.park_all(end, &exit.values);
        }
        let body = self.b.close(Exit::unreachable());
        self.pop_frame(Op::Block, &[], &[body]).is_some()
    }

    /// Makes a plain branch of the uniform side of a test such as `i >= n || x > 4`, on which items leave for a frame
    /// if it `holds`. Gives the test that is left, and its arm.
    fn leave_together(&mut self, condition: Value, holds: bool, frame: usize, values: &[Value]) -> (Value, usize) {
        let node = &self.source[condition];
        if node.op == Op::Not {
            return self.leave_together(node.args[0], !holds, frame, values);
        }
        let is_either = node.op == if holds { Op::Or } else { Op::And };
        let uniform = is_either.then(|| (0..2).find_map(|side| Some((side, self.as_scalar(node.args[side])?))));
        let Some((side, scalar)) = uniform.flatten() else { return (condition, usize::from(!holds)) };
        let leaves = if holds { scalar } else { self.b.unary(Op::Not, scalar) };
        self.leave_if(leaves, |this| this.park_all(frame, values));
        self.leave_together(node.args[1 - side], holds, frame, values)
    }

    fn takes_arm(&mut self, label: Label, selector: Value, arm: usize) -> Vectors {
        let (control, selectors) = (&self.source[label], self.vectors(selector));
        let is_last = arm == control.regions.len() - 1;
        let takes = |selector: Value| {
            let ty = self.b.ty(selector);
            let mut matches = if ty.is_bool() { selector } else { self.b.constant(ty.with_scalar(Scalar::Bool), 0) };
            for &(bits, _) in control.cases.iter().filter(|case| (case.1 as usize == arm) != is_last) {
                let case = self.b.constant(ty, bits);
                let is_equal = self.b.compare(Op::IEq, selector, case);
                matches = self.b.binary(Op::Or, matches, is_equal);
            }
            if is_last { self.b.unary(Op::Not, matches) } else { matches }
        };
        selectors.into_iter().map(takes).collect()
    }
}
