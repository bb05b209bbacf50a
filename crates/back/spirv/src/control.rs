//! Turns regions into blocks, and their parameters and results into phis.
//!
//! ```text
//! loop ^0 (%i = 0) {             %header: %i = OpPhi 0 %entry, %j %body
//!   if %done { break ^0 }                 OpLoopMerge %merge %body
//!   %j = iadd %i, 1        =>             OpBranchConditional %done %merge %body
//!   yield %j                     %body:   %j = OpIAdd %i 1
//! }                                       OpBranch %header
//! ```
//!
//! A shader may leave only the innermost loop or switch, or continue the innermost loop, so its exits are
//! [lowered](cruller_ir::shader::lower_exits) first, and a `block` that remains is a switch with one case. A kernel's
//! jumps are free, and declare no merges.

use std::mem::take;

use cruller_ir::shader::{continue_block, switch_of};
use cruller_ir::{Exit, Label, Op, Region, Scalar, Target, Unroll, Value};
use spirv::{LoopControl, Op as S};

use crate::body::Body;
use crate::sections::{Id, Ids};

/// A block that is yet to be written, and the jumps to it so far.
#[derive(Clone, Default)]
pub struct Landing {
    block: Id,
    /// The block that each jump ends, and its values.
    jumps: Vec<(Id, Ids)>,
}

/// Where the next instruction goes.
#[derive(Default)]
pub struct Cursor {
    /// Zero after a terminator.
    pub block: Id,
    /// The merge of a construct cannot also be where a loop continues.
    is_merge: bool,
    /// In a loop's header: the loop, whose merge instruction must come just before the terminator.
    heads: Option<Label>,
    /// For each enclosing loop that has its merge instruction: where that holds the continue target.
    continue_slots: Vec<usize>,
}

impl Body<'_, '_> {
    /// Starts the first block, and gives its id.
    pub fn enter(&mut self) -> Id {
        self.cursor.block = self.writer.out.id();
        self.cursor.block
    }

    /// Writes a region. Tells whether it yields, in which case its last block is still open.
    pub fn region(&mut self, region: Region) -> bool {
        let data = &self.function[region];
        self.nodes(&data.nodes) && self.exit(&data.exit)
    }

    /// Tells whether control gets past them.
    fn nodes(&mut self, nodes: &[Value]) -> bool {
        nodes.iter().all(|&value| {
            let args = &self.function[value].args;
            match self.function[value].op {
                Op::Block(label) => self.block(label),
                Op::Loop(label) => self.repeat(label, args),
                Op::If(label) => self.branch(label, args[0]),
                Op::Switch(label) => self.switch(value, label),
                _ => self.node(value),
            }
            self.cursor.block != 0
        })
    }

    fn exit(&mut self, exit: &Exit) -> bool {
        match (exit.target, &exit.values[..]) {
            (Target::Yield, _) => return true,
            (Target::Break(label), values) => self.jump(label, values),
            (Target::Return, &[value]) => {
                let value = self.id(value);
                self.terminate(S::ReturnValue, &[value]);
            }
            (Target::Return, _) => self.terminate(S::Return, &[]),
            (Target::Unreachable, _) => self.terminate(S::Unreachable, &[]),
        }
        false
    }

    fn is_structured(&self) -> bool {
        self.writer.shader.is_some()
    }

    fn begin(&mut self, block: Id, is_merge: bool) {
        self.effect(S::Label, &[block]);
        (self.cursor.block, self.cursor.is_merge) = (block, is_merge);
    }

    /// Ends the block, and goes on in a new one.
    fn split(&mut self) -> Id {
        let next = self.writer.out.id();
        self.terminate(S::Branch, &[next]);
        self.begin(next, false);
        next
    }

    /// A loop's header can end only in a plain branch.
    fn leave_header(&mut self) {
        if self.cursor.heads.is_some() {
            self.split();
        }
    }

    pub fn terminate(&mut self, op: S, operands: &[u32]) {
        if !matches!(op, S::Branch | S::BranchConditional) {
            self.leave_header();
        }
        if let Some(label) = self.cursor.heads.take() {
            let control = match self.function[label].unroll {
                Unroll::Auto => LoopControl::NONE,
                Unroll::Always => LoopControl::UNROLL,
                Unroll::Never => LoopControl::DONT_UNROLL,
            };
            self.effect(S::LoopMerge, &[self.landings[label].block, 0, control.bits()]);
            self.cursor.continue_slots.push(self.code.words.len() - 2);
        }
        self.effect(op, operands);
        self.cursor.block = 0;
    }

    /// Gives a construct the block that follows it.
    fn open(&mut self, label: Label) -> Id {
        self.landings[label].block = self.writer.out.id();
        self.landings[label].block
    }

    /// Opens a construct that the next terminator starts.
    fn open_selection(&mut self, label: Label) -> Id {
        self.leave_header();
        let merge = self.open(label);
        if self.is_structured() {
            self.effect(S::SelectionMerge, &[merge, 0]);
        }
        merge
    }

    /// Notes that the block `from` jumps past a construct, and gives the jump's target.
    fn arrive(&mut self, label: Label, from: Id, values: &[Value]) -> Id {
        let values = self.all(values);
        self.landings[label].jumps.push((from, values));
        self.landings[label].block
    }

    fn jump(&mut self, label: Label, values: &[Value]) {
        let target = self.arrive(label, self.cursor.block, values);
        self.terminate(S::Branch, &[target]);
    }

    /// Starts the block that follows a construct.
    fn land(&mut self, label: Label) {
        let Landing { block, jumps } = take(&mut self.landings[label]);
        self.begin(block, true);
        let Some((_, first)) = jumps.first() else { return self.terminate(S::Unreachable, &[]) };
        for (index, &result) in self.function[label].results.iter().enumerate() {
            if jumps.iter().all(|(_, values)| values[index] == first[index]) {
                self.ids[result] = first[index];
            } else {
                let operands: Ids = jumps.iter().flat_map(|(from, values)| [values[index], *from]).collect();
                self.phi(result, &operands);
            }
        }
    }

    fn phi(&mut self, value: Value, operands: &[Id]) {
        self.ids[value] = self.emit(S::Phi, self.function.ty(value), operands);
        self.relax(value, self.ids[value]);
    }

    /// Writes a construct's region, which jumps past the construct if it yields.
    fn arm(&mut self, label: Label, region: Region) {
        if self.region(region) {
            self.jump(label, &self.function[region].exit.values);
        }
    }

    /// Writes the one region that can yield a construct's results, with no block after it.
    fn inline(&mut self, label: Label, region: Region) {
        if self.region(region) {
            self.pass_on(label, region);
        }
    }

    fn pass_on(&mut self, label: Label, region: Region) {
        for (&result, &value) in self.function[label].results.iter().zip(&self.function[region].exit.values) {
            self.ids[result] = self.id(value);
        }
    }

    fn is_empty(&self, region: Region) -> bool {
        self.function[region].nodes.is_empty() && self.function[region].exit.target == Target::Yield
    }

    /// The side of an `if` that only breaks, and where to.
    fn bare_break(&self, label: Label) -> Option<(usize, Label)> {
        self.function[label].regions.iter().enumerate().find_map(|(side, &arm)| match self.function[arm].exit.target {
            Target::Break(target) if self.function[arm].nodes.is_empty() => Some((side, target)),
            _ => None,
        })
    }

    /// Ends the block with a branch that goes to `taken` on one side, and to `other` on the other.
    fn fork(&mut self, condition: Value, side: usize, taken: Id, other: Id) {
        let condition = self.id(condition);
        self.terminate(
            S::BranchConditional,
            &if side == 0 { [condition, taken, other] } else { [condition, other, taken] },
        );
    }

    fn break_if(&mut self, label: Label, condition: Value, (side, target): (usize, Label), other: Id) {
        let function = self.function;
        let taken = self.arrive(target, self.cursor.block, &function[function[label].regions[side]].exit.values);
        self.fork(condition, side, taken, other);
    }

    fn branch(&mut self, label: Label, condition: Value) {
        let function = self.function;
        let arms = &function[label].regions;
        if let Some(bare @ (side, _)) = self.bare_break(label) {
            let next = self.writer.out.id();
            self.break_if(label, condition, bare, next);
            self.begin(next, false);
            return self.inline(label, arms[1 - side]);
        }
        let (merge, first) = (self.open_selection(label), self.writer.out.id());
        if let Some(side) = arms.iter().position(|&arm| function[arm].exit.target != Target::Yield) {
            // One arm leaves, so the other can be the merge block.
            self.fork(condition, side, first, merge);
            self.begin(first, false);
            self.region(arms[side]);
            self.begin(merge, true);
            return self.inline(label, arms[1 - side]);
        }
        let side = usize::from(self.is_empty(arms[0]));
        let other = arms[1 - side];
        let second = match self.is_empty(other) {
            true => self.arrive(label, self.cursor.block, &function[other].exit.values),
            false => self.writer.out.id(),
        };
        self.fork(condition, side, first, second);
        for (block, arm) in [(first, arms[side]), (second, other)].into_iter().filter(|&(block, _)| block != merge) {
            self.begin(block, false);
            self.arm(label, arm);
        }
        self.land(label);
    }

    /// `past` is the switch's own label, or that of the block that holds only it.
    fn switch(&mut self, node: Value, past: Label) {
        let function = self.function;
        let (control, selector) = (&function[function[node].op.label().unwrap_or(past)], function[node].args[0]);
        let scalar = function.ty(selector).scalar().unwrap_or(Scalar::I32);
        let (selector, merge) = (self.id(selector), self.open_selection(past));
        let mut targets = Ids::from_elem(0, control.regions.len());
        let mut target = |body: &mut Self, index: usize| {
            let arm = &function[control.regions[index]];
            let is_bare = arm.nodes.is_empty() && [Target::Yield, Target::Break(past)].contains(&arm.exit.target);
            targets[index] = match targets[index] {
                // A phi has one value for each block, so only one arm can go straight to the merge.
                0 if is_bare && body.landings[past].jumps.is_empty() => {
                    body.arrive(past, body.cursor.block, &arm.exit.values)
                }
                0 => body.writer.out.id(),
                known => known,
            };
            targets[index]
        };
        let mut operands = Ids::from_slice(&[selector, target(self, control.regions.len() - 1)]);
        for &(bits, arm) in &control.cases {
            operands.extend(self.writer.literal(scalar, bits));
            operands.push(target(self, arm as usize));
        }
        self.terminate(S::Switch, &operands);
        for (&arm, block) in control.regions.iter().zip(targets).filter(|&(_, block)| block != 0 && block != merge) {
            self.begin(block, false);
            self.arm(past, arm);
        }
        self.land(past);
    }

    fn block(&mut self, label: Label) {
        if let Some(switch) = switch_of(self.function, label) {
            return self.switch(switch, label);
        }
        if self.is_structured() {
            let (zero, only) = (self.writer.word(0), self.writer.out.id());
            self.open_selection(label);
            self.terminate(S::Switch, &[zero, only]);
            self.begin(only, false);
        } else {
            self.open(label);
        }
        self.arm(label, self.function[label].regions[0]);
        self.land(label);
    }

    /// The `if` that ends these nodes by leaving a loop and doing nothing else, with its condition.
    fn last_test(&self, nodes: &[Value], label: Label) -> Option<(Label, Value, (usize, Label))> {
        let last = &self.function[*nodes.last()?];
        let Op::If(test) = last.op else { return None };
        let bare @ (side, target) = self.bare_break(test)?;
        (target == label && self.is_empty(self.function[test].regions[1 - side])).then(|| (test, last.args[0], bare))
    }

    fn repeat(&mut self, label: Label, initial: &[Value]) {
        let function = self.function;
        let body = &function[function[label].regions[0]];
        let (entry, initial) = (self.cursor.block, self.all(initial));
        let header = self.split();
        let mut slots = Vec::new();
        for (&param, initial) in body.params.iter().zip(initial) {
            self.phi(param, &[initial, entry, 0, 0]);
            slots.push(self.code.words.len() - 2);
        }
        self.open(label);
        self.cursor.heads = self.is_structured().then_some(label);

        let test = self.last_test(&body.nodes, label).filter(|_| body.exit.target == Target::Yield);
        let nodes = &body.nodes[..body.nodes.len() - usize::from(test.is_some())];
        let yields = match continue_block(function, function[label].regions[0]) {
            Some((at, block)) => self.nodes(&nodes[..at]) && self.continuing(block) && self.nodes(&nodes[at + 1..]),
            None => self.nodes(nodes) && self.exit(&body.exit),
        };
        if !yields {
            // SPIR-V wants a way back to the header, though nothing takes it.
            let unreached = self.writer.out.id();
            self.begin(unreached, false);
        } else if self.cursor.is_merge && self.is_structured() {
            self.split();
        }
        let latch = self.cursor.block;
        if let Some((test, _, (side, _))) = test.filter(|_| yields) {
            self.pass_on(test, function[test].regions[1 - side]);
        }
        for (index, slot) in slots.into_iter().enumerate() {
            let next = if yields {
                self.id(body.exit.values[index])
            } else {
                self.writer.undefined(function.ty(body.params[index]))
            };
            self.code.words[slot..slot + 2].copy_from_slice(&[next, latch]);
        }
        match test.filter(|_| yields) {
            Some((test, condition, bare)) => self.break_if(test, condition, bare, header),
            None => self.terminate(S::Branch, &[header]),
        }
        if let Some(slot) = self.cursor.continue_slots.pop() {
            self.code.words[slot] = latch;
        }
        self.land(label);
    }

    /// Writes the block that a loop's continue target follows. Tells whether control gets there.
    fn continuing(&mut self, block: Label) -> bool {
        self.open(block);
        self.arm(block, self.function[block].regions[0]);
        let is_reached = !self.landings[block].jumps.is_empty();
        if is_reached {
            self.land(block);
            self.cursor.is_merge = false;
        }
        is_reached
    }
}
