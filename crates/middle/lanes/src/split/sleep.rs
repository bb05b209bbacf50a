//! Keeps track of the items that have left a construct of the spine before the others.
//!
//! Each item's slot holds zero, or one more than the label whose end it waits for. The spine never runs on with every
//! item asleep: it skips to the end of the innermost construct where some may wait.

use cruller_ir::{EntityRef, Label, Op, Type, Value};

use super::storage::Storage;
use super::{Splitter, append, append_exit_if};

#[derive(Clone, Copy)]
pub(super) struct Sleep {
    waits_for: Storage,
    any_awake: Storage,
}

impl Splitter<'_> {
    fn sleep(&mut self) -> Sleep {
        if self.sleep.is_none() {
            self.sleep =
                Some(Sleep { waits_for: self.reserve(Type::I32, false), any_awake: self.reserve(Type::I32, true) });
        }
        self.sleep.expect("it was just made")
    }

    fn store_number(&mut self, nodes: &mut Vec<Value>, storage: Storage, number: usize) {
        let number = self.function.constant(Type::I32, number as u64);
        self.store(nodes, storage, number);
    }

    /// Loads a number and compares it with another.
    fn test(&mut self, nodes: &mut Vec<Value>, storage: Storage, op: Op, number: usize) -> Value {
        let (stored, number) = (self.load(nodes, storage, Type::I32), self.function.constant(Type::I32, number as u64));
        append(self.function, nodes, op, Type::BOOL, &[stored, number])
    }

    pub(super) fn innermost_divergent(&self) -> Option<Label> {
        self.enclosing.iter().rev().copied().find(|&label| self.is_divergent(label))
    }

    /// Items that fall asleep late in a loop must skip its early segments.
    pub(super) fn expect_sleepers_in(&mut self, label: Label) {
        if self.is_divergent(label) || self.variance.escapes(label).iter().any(|&outer| self.is_divergent(outer)) {
            self.sleep();
        }
    }

    /// The nodes with which an item starts to wait for the end of a construct.
    pub(super) fn fall_asleep(&mut self, label: Label) -> Vec<Value> {
        let (sleep, mut nodes) = (self.sleep(), Vec::new());
        self.store_number(&mut nodes, sleep.waits_for, label.index() + 1);
        nodes
    }

    /// Ends the open segment here for items that are asleep.
    pub(super) fn skip_sleepers(&mut self) {
        let (Some(sleep), Some(_)) = (self.sleep, self.innermost_divergent()) else { return };
        let mut nodes = Vec::new();
        let is_asleep = self.test(&mut nodes, sleep.waits_for, Op::INe, 0);
        append_exit_if(self.function, &mut nodes, is_asleep, self.segments[self.segments.len() - 1].label);
        self.segment().nodes.extend(nodes);
    }

    /// Starts a segment in which the items that wait for this construct run again.
    pub(super) fn wake(&mut self, label: Label) {
        let Some(sleep) = self.sleep else { return };
        self.start_segment();
        let mut nodes = Vec::new();
        let (state, zero) = (self.load(&mut nodes, sleep.waits_for, Type::I32), self.function.constant(Type::I32, 0));
        let awaited = self.function.constant(Type::I32, label.index() as u64 + 1);
        let is_due = append(self.function, &mut nodes, Op::IEq, Type::BOOL, &[state, awaited]);
        let state = append(self.function, &mut nodes, Op::Select, Type::I32, &[is_due, zero, state]);
        self.store(&mut nodes, sleep.waits_for, state);
        let open = self.segment();
        (open.nodes, open.has_effects, open.puts_items_to_sleep) = (nodes, true, true);
        self.skip_sleepers();
    }

    /// Has the spine clear the count before a segment, and the items that get to its end set it.
    pub(super) fn count_awake(&mut self, segment: &mut Vec<Value>) {
        let (sleep, mut nodes) = (self.sleep(), Vec::new());
        self.store_number(&mut nodes, sleep.any_awake, 0);
        self.spine.extend(nodes);
        self.store_number(segment, sleep.any_awake, 1);
    }

    pub(super) fn leave_if_all_asleep(&mut self) {
        let (Some(sleep), Some(innermost)) = (self.sleep, self.innermost_divergent()) else { return };
        let mut nodes = Vec::new();
        let is_idle = self.test(&mut nodes, sleep.any_awake, Op::IEq, 0);
        append_exit_if(self.function, &mut nodes, is_idle, innermost);
        self.spine.extend(nodes);
    }

    pub(super) fn wake_all_at_start(&mut self) {
        let Some(sleep) = self.sleep else { return };
        self.start_segment();
        let mut nodes = Vec::new();
        self.store_number(&mut nodes, sleep.waits_for, 0);
        self.segment().nodes = nodes;
        self.close();
        let body = self.function.body;
        self.function[body].nodes.splice(..0, std::mem::take(&mut self.spine));
    }
}
