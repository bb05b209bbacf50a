//! Tracks which items are running, and where the others wait.
//!
//! Items that leave a divergent construct early are parked at its end with their results, and the rest run on under a
//! mask. The mask and all that is parked are plain values, so they become results and parameters of the branches and
//! loops that the output really has.

use std::ops::Range;

use cruller_ir::{Exit, Label, Op, Region, Target, Type, Value};
use rustc_hash::FxHashMap;

use super::{Vectors, Widener};

#[derive(Default)]
pub(super) struct Flow {
    /// The mask, and then for each divergent frame, who is parked there and with what.
    pub state: Vec<Value>,
    /// Whether the mask may have no item left.
    pub may_be_idle: bool,
    pub frames: Vec<Frame>,
}

impl Flow {
    pub fn new(mask: &[Value]) -> Self {
        Self { state: mask.to_vec(), ..Self::default() }
    }
}

/// An open construct of the output.
pub(super) struct Frame {
    pub source: Option<Label>,
    pub label: Label,
    /// For a divergent one, its part of the state.
    pub parked: Option<Range<usize>>,
    /// How much of the state matters at its end.
    state_length: usize,
    mask_at_entry: Vectors,
    was_idle_at_entry: bool,
    /// Whether some items leave for a frame outside it.
    has_escapes: bool,
    arrivals: Vec<Arrival>,
}

/// A way to the end of a frame.
struct Arrival {
    region: Region,
    /// The state, and then the results of a frame that is not divergent.
    values: Vec<Value>,
    may_be_idle: bool,
}

impl Widener<'_, '_> {
    pub(super) fn mask(&self) -> Vectors {
        Vectors::from_slice(&self.flow.state[..self.block.vectors()])
    }

    pub(super) fn is_full(&self, mask: Value) -> bool {
        self.b.as_constant(mask) == Some(1)
    }

    pub(super) fn all_are_running(&self) -> bool {
        self.mask().iter().all(|&mask| self.is_full(mask))
    }

    /// `Any` or `All` of the lanes of several masks.
    pub(super) fn reduce(&mut self, op: Op, masks: &[Value]) -> Value {
        let mut masks = Vectors::from_slice(masks);
        masks.sort_unstable();
        masks.dedup();
        let join = if op == Op::Any { Op::Or } else { Op::And };
        while masks.len() > 1 {
            masks = masks.chunks(2).map(|pair| self.b.binary(join, pair[0], pair[pair.len() - 1])).collect();
        }
        if self.b.ty(masks[0]).is_vector() { self.b.emit(op, Type::BOOL, &masks) } else { masks[0] }
    }

    /// Whether a condition of the source is sure to have this value for every item of the block, running or not.
    pub(super) fn holds_for_all(&mut self, condition: Value, holds: bool) -> Value {
        let node = &self.source[condition];
        let by_class = self.form(condition).filter(|form| form.offsets.is_none() && form.guard.is_none());
        if by_class.is_none() && node.op == (if holds { Op::And } else { Op::Or }) {
            let (a, b) = (self.holds_for_all(node.args[0], holds), self.holds_for_all(node.args[1], holds));
            return self.b.binary(Op::And, a, b);
        }
        if let (None, Some(at_ends)) = (&by_class, self.holds_at_ends(condition, holds)) {
            return at_ends;
        }
        let masks = by_class.map_or_else(|| self.vectors(condition), |form| Vectors::from_slice(&form.bases));
        if holds {
            return self.reduce(Op::All, &masks);
        }
        let any = self.reduce(Op::Any, &masks);
        self.b.unary(Op::Not, any)
    }

    /// Opens a frame whose items all arrive together, and gives its index.
    pub(super) fn push_frame(&mut self, source: Option<Label>) -> usize {
        let frame = Frame {
            source,
            label: self.b.add_label(),
            parked: None,
            state_length: self.flow.state.len(),
            mask_at_entry: self.mask(),
            was_idle_at_entry: self.flow.may_be_idle,
            has_escapes: false,
            arrivals: Vec::new(),
        };
        self.flow.frames.push(frame);
        self.flow.frames.len() - 1
    }

    /// Opens a frame at whose end items can be parked with these results of the source.
    pub(super) fn push_divergent_frame(&mut self, source: Option<Label>, results: &[Value]) -> usize {
        let (index, start, count) = (self.push_frame(source), self.flow.state.len(), self.block.vectors());
        let mask_type = self.vector_type(Type::BOOL);
        let nobody = self.b.constant(mask_type, 0);
        self.flow.state.extend(std::iter::repeat_n(nobody, count));
        for &result in results {
            let ty = self.vector_type(self.source.ty(result));
            let unset = self.b.undef(ty);
            self.flow.state.extend(std::iter::repeat_n(unset, count));
        }
        let frame = &mut self.flow.frames[index];
        (frame.parked, frame.state_length) = (Some(start..self.flow.state.len()), self.flow.state.len());
        index
    }

    /// Parks the running items for which `leaves` holds at the end of a divergent frame.
    pub(super) fn park_some(&mut self, frame: usize, leaves: &[Value], values: &[Value]) {
        let mask = self.mask();
        let leaving: Vectors =
            mask.iter().zip(leaves).map(|(&mask, &leaves)| self.b.binary(Op::And, mask, leaves)).collect();
        self.park(frame, &leaving, values);
        for (vector, &leaves) in leaves.iter().enumerate() {
            let stays = self.b.unary(Op::Not, leaves);
            self.flow.state[vector] = self.b.binary(Op::And, mask[vector], stays);
        }
        self.flow.may_be_idle = true;
    }

    /// Parks every running item, and ends the region.
    pub(super) fn park_all(&mut self, frame: usize, values: &[Value]) {
        self.park(frame, &self.mask(), values);
        self.resume_parked();
    }

    fn park(&mut self, frame: usize, leaving: &[Value], values: &[Value]) {
        let mut at = self.flow.frames[frame].parked.as_ref().expect("items part only in a divergent frame").start;
        for &leaving in leaving {
            self.flow.state[at] = self.b.binary(Op::Or, self.flow.state[at], leaving);
            at += 1;
        }
        // The results of items that stay are replaced when they leave, so the mask will do for who is leaving.
        for &value in values {
            for (vector, new) in self.vectors(value).into_iter().enumerate() {
                self.flow.state[at] = self.b.select(self.flow.state[vector], new, self.flow.state[at]);
                at += 1;
            }
        }
        self.flow.frames[frame + 1..].iter_mut().for_each(|inner| inner.has_escapes = true);
    }

    /// Ends the region with a jump to the nearest place where items may be parked.
    fn resume_parked(&mut self) {
        let frame = self.flow.frames.iter().rposition(|frame| frame.parked.is_some());
        let frame = frame.expect("items are missing only inside a divergent frame");
        self.arrive(frame, Target::Break(self.flow.frames[frame].label), &[]);
    }

    /// Skips ahead if no item is running, since what follows is long or must happen for some item.
    pub(super) fn skip_if_idle(&mut self) {
        if std::mem::take(&mut self.flow.may_be_idle) {
            let is_busy = self.reduce(Op::Any, &self.mask());
            let is_idle = self.b.unary(Op::Not, is_busy);
            self.leave_if(is_idle, Self::resume_parked);
        }
    }

    /// A branch with one arm, which `leave` ends. What it does to the state holds only there.
    pub(super) fn leave_if(&mut self, condition: Value, leave: impl FnOnce(&mut Self)) {
        let state = self.flow.state.clone();
        self.b.open(&[]);
        leave(self);
        let arm = self.b.close(Exit::unreachable());
        self.b.add_when(condition, arm);
        self.flow.state = state;
    }

    /// Ends the region with a jump to the end of a frame.
    pub(super) fn arrive(&mut self, frame: usize, target: Target, results: &[Value]) {
        let frame = &mut self.flow.frames[frame];
        let mut values = [&self.flow.state[..frame.state_length], results].concat();
        if frame.parked.is_some() {
            values[..frame.mask_at_entry.len()].copy_from_slice(&frame.mask_at_entry);
        }
        frame.arrivals.push(Arrival { region: self.b.current(), values, may_be_idle: self.flow.may_be_idle });
        self.b.exit(Exit { target, ..Exit::default() });
    }

    /// Adds the construct of the innermost frame, whose regions are closed, and gives its results. There are none if
    /// control never gets to its end.
    pub(super) fn pop_frame(&mut self, op: fn(Label) -> Op, args: &[Value], regions: &[Region]) -> Option<Vec<Value>> {
        let frame = self.flow.frames.pop().expect("a frame is open");
        let op = op(frame.label);
        let mut values = match &frame.arrivals[..] {
            [] => {
                self.b.add_control(op, args, regions, &[]);
                self.b.exit(Exit::unreachable());
                return None;
            }
            [only] if matches!(op, Op::Block(_)) && only.region == regions[0] => {
                self.b.splice(only.region);
                only.values.clone()
            }
            arrivals => self.merge(op, args, regions, arrivals),
        };
        self.flow.may_be_idle = frame.arrivals.iter().any(|arrival| arrival.may_be_idle);
        let mut results = values.split_off(frame.parked.as_ref().map_or(frame.state_length, |parked| parked.start));
        if frame.parked.is_some() {
            let parked = results.drain(..frame.mask_at_entry.len());
            if frame.has_escapes {
                values[..parked.len()].copy_from_slice(parked.as_slice());
            }
            self.flow.may_be_idle = frame.has_escapes || frame.was_idle_at_entry;
        }
        self.flow.state = values;
        Some(results)
    }

    /// Adds a construct with a result for each value that depends on the way to its end.
    fn merge(&mut self, op: Op, args: &[Value], regions: &[Region], arrivals: &[Arrival]) -> Vec<Value> {
        let label = op.label().expect("the op is a construct");
        self.b.add_control(op, args, regions, &[]);
        let mut results: FxHashMap<Vectors, Value> = FxHashMap::default();
        let merge_one = |index: usize| {
            let first = arrivals[0].values[index];
            if arrivals.iter().all(|arrival| arrival.values[index] == first) && self.b.is_visible(first) {
                return first;
            }
            *results.entry(arrivals.iter().map(|arrival| arrival.values[index]).collect()).or_insert_with(|| {
                arrivals.iter().for_each(|arrival| self.b[arrival.region].exit.values.push(arrival.values[index]));
                let ty = self.b.ty(first);
                self.b.add_result(label, ty)
            })
        };
        (0..arrivals[0].values.len()).map(merge_one).collect()
    }
}
