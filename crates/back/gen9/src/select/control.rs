//! Blocks, loops and ifs, as labels and branches, with copies for their results and parameters.

use cruller_gen9_isa::{Opcode, Operand};
use cruller_ir::{self as ir, EntityRef, Exit, Op, Region, Target, Value};
use smallvec::SmallVec;

use super::Selector;
use super::operands::data_type;
use crate::machine::{Branch, BranchKind, Guard, Item, Label, number};

/// A construct that is being selected.
pub(super) struct Open {
    label: ir::Label,
    end: Label,
}

impl Selector<'_> {
    fn place_label(&mut self, label: Label) {
        self.flags = Default::default();
        self.messages.forget_texel();
        self.code.items.push(Item::Label(label));
    }

    fn branch(&mut self, kind: BranchKind, guard: Option<Guard>, target: Label) {
        self.code.items.push(Item::Branch(Branch { kind, guard, target }));
    }

    fn is_divergent(&self, label: ir::Label) -> bool {
        !self.variance.divergence(label).is_empty()
    }

    fn declare(&mut self, receivers: &[Value]) {
        for &receiver in receivers {
            let ty = data_type(self.function.ty(receiver));
            let place = self.fresh(self.channels(receiver), ty);
            self.properties(place).is_merged = true;
            self.places[receiver.index()] = place;
        }
    }

    /// Copies as if all at once.
    fn pass(&mut self, values: &[Value], receivers: &[Value]) {
        let mut overwritten: SmallVec<[_; 8]> =
            receivers.iter().map(|&receiver| number(&self.place(receiver))).collect();
        overwritten.sort_unstable();
        let mut copies = SmallVec::<[(Operand, Operand); 8]>::new();
        for (&value, &receiver) in values.iter().zip(receivers).filter(|(value, receiver)| value != receiver) {
            let ((mut source, ty), place) = (self.for_copy(value), self.place(receiver));
            if overwritten.binary_search(&number(&source)).is_ok() {
                source = self.copied(source, ty);
            }
            copies.push((place.typed(ty).strided(place.region.vertical.min(1)), source));
        }
        for (destination, source) in copies {
            self.push(Opcode::Mov, self.channels_of(destination), destination, &[source]);
        }
    }

    pub(super) fn exit(&mut self, exit: &Exit, receivers: &[Value]) {
        match exit.target {
            Target::Yield => self.pass(&exit.values, receivers),
            Target::Break(label) => {
                self.pass(&exit.values, &self.function[label].results);
                let depth =
                    self.open.iter().rposition(|open| open.label == label).expect("a break is inside its target");
                let passes_others = self.open[depth + 1..].iter().any(|open| self.is_divergent(open.label));
                self.branch(
                    if passes_others { BranchKind::Divergent } else { BranchKind::Uniform },
                    None,
                    self.open[depth].end,
                );
            }
            Target::Return | Target::Unreachable => {}
        }
    }

    pub(super) fn construct(&mut self, value: Value, label: ir::Label) {
        let (node, control, end) = (&self.function[value], &self.function[label], self.code.add_label());
        self.declare(&control.results);
        self.open.push(Open { label, end });
        match node.op {
            Op::Loop(_) => self.iterate(control.regions[0], &node.args),
            Op::If(_) => self.choose(label, node.args[0], end),
            _ => self.region(control.regions[0], &control.results),
        }
        self.open.pop();
        self.place_label(end);
    }

    fn iterate(&mut self, body: Region, initial: &[Value]) {
        let (data, top) = (&self.function[body], self.code.add_label());
        self.declare(&data.params);
        self.pass(initial, &data.params);
        let (start, is_outermost) = (self.code.items.len(), self.constants.start_hoisting());
        if is_outermost {
            self.fence_before_loop(body);
        }
        self.place_label(top);
        self.region(body, &data.params);
        if data.exit.target == Target::Yield {
            self.branch(BranchKind::Uniform, None, top);
        }
        if is_outermost {
            self.code.items.splice(start..start, self.constants.take_hoisted());
        }
    }

    /// An arm that breaks goes first, so that the other need not be jumped over; failing that, an empty arm goes last.
    fn choose(&mut self, label: ir::Label, condition: Value, end: Label) {
        let (control, is_divergent) = (&self.function[label], self.is_divergent(label));
        let yields = |region: Region| self.function[region].exit.target == Target::Yield;
        let rank = |region: Region| (yields(region), yields(region) == self.function[region].nodes.is_empty());
        let swaps = rank(control.regions[1]) < rank(control.regions[0]);
        let (first, second) = (control.regions[usize::from(swaps)], control.regions[usize::from(!swaps)]);
        let (to_second, over_second) = match (is_divergent, self.variance.escapes(label).is_empty() && yields(first)) {
            (false, _) => (BranchKind::Uniform, BranchKind::Uniform),
            (true, true) => (BranchKind::If, BranchKind::Else),
            (true, false) => (BranchKind::Divergent, BranchKind::Divergent),
        };
        let (falls_out, middle) = (yields(first), self.code.add_label());
        let guard = self.guard(condition, if is_divergent { self.code.width } else { 1 });
        self.branch(to_second, Some(if swaps { guard } else { !guard }), middle);
        self.region(first, &control.results);
        if falls_out {
            self.branch(over_second, None, end);
        }
        self.place_label(middle);
        self.region(second, &control.results);
    }
}
