//! Removes what no effect depends on: nodes, results, loop parameters and whole constructs.
//!
//! ```text
//! %r, %s = if %c {                 %r = if %c {
//!   %x = load %p                     yield 1
//!   yield 1, %x           =>       } else {
//! } else {                           yield 2
//!   yield 2, 0                     }
//! }                                return %r
//! return %r
//! ```
//!
//! Everything is dead until shown to be needed, so a value that only feeds itself round a loop goes too. So does a
//! loop with no effect, whether or not it ends, as C and GLSL allow.

use cruller_ir::{EntityRef, Flags, Function, Label, Op, Properties, Region, SecondaryMap, Target, Value, Values};

/// Returns whether it changed anything.
pub fn remove_dead_code(function: &mut Function) -> bool {
    let mut marker = Marker {
        function,
        is_live: vec![false; function.nodes.len()],
        place: vec![0; function.nodes.len()],
        pending: Vec::with_capacity(64),
        constructs: vec![Construct::default(); function.controls.len()],
        owners: SecondaryMap::with_capacity(function.regions.len()),
        next_exit: SecondaryMap::with_capacity(function.regions.len()),
    };
    marker.survey(function.body, None);
    marker.propagate();
    let is_live = marker.is_live;
    let mut sweeper = Sweeper { function, is_live, changed: false };
    sweeper.sweep(sweeper.function.body, None);
    sweeper.changed
}

/// Whether a node stays even if nothing uses it.
pub(crate) fn has_effect(function: &Function, value: Value) -> bool {
    let node = &function[value];
    let properties = node.properties();
    properties.contains(Properties::WRITES)
        || properties.contains(Properties::READS) && node.flags.contains(Flags::VOLATILE)
}

#[derive(Clone, Copy, Default)]
struct Construct {
    node: Option<Value>,
    /// The regions whose exits give its results, linked by [`Marker::next_exit`].
    exits: Option<Region>,
}

struct Marker<'a> {
    function: &'a Function,
    is_live: Vec<bool>,
    /// The index of the region that lists a node, or of a result or parameter among its like.
    place: Vec<u32>,
    pending: Vec<Value>,
    constructs: Vec<Construct>,
    owners: SecondaryMap<Region, Option<Value>>,
    next_exit: SecondaryMap<Region, Option<Region>>,
}

impl Marker<'_> {
    fn survey(&mut self, region: Region, owner: Option<Value>) {
        let function = self.function;
        self.owners[region] = owner;
        self.number(&function[region].params);
        for &value in &function[region].nodes {
            self.place[value.index()] = region.as_u32();
            if let Some(label) = function[value].op.label() {
                self.constructs[label.index()].node = Some(value);
                self.number(&function[label].results);
                function[label].regions.iter().for_each(|&inner| self.survey(inner, Some(value)));
            } else if has_effect(function, value) {
                self.mark(value);
            }
        }
        let exit = &function[region].exit;
        match (exit.target, owner.map(|owner| function[owner].op)) {
            (Target::Return, _) => {
                exit.values.iter().for_each(|&value| self.mark(value));
                self.mark_owner(region);
            }
            (Target::Break(label), _) | (Target::Yield, Some(Op::Block(label) | Op::If(label) | Op::Switch(label))) => {
                self.next_exit[region] = self.constructs[label.index()].exits.replace(region);
            }
            _ => {}
        }
    }

    fn number(&mut self, values: &[Value]) {
        values.iter().zip(0..).for_each(|(value, index)| self.place[value.index()] = index);
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.is_live[value.index()], true) {
            self.pending.push(value);
        }
    }

    fn mark_owner(&mut self, region: Region) {
        if let Some(owner) = self.owners[region] {
            self.mark(owner);
        }
    }

    fn for_each_exit(&mut self, label: Label, mut visit: impl FnMut(&mut Self, Region)) {
        let mut next = self.constructs[label.index()].exits;
        while let Some(region) = next {
            visit(self, region);
            next = self.next_exit[region];
        }
    }

    fn propagate(&mut self) {
        let function = self.function;
        while let Some(value) = self.pending.pop() {
            let (node, place) = (&function[value], self.place[value.index()] as usize);
            match node.op {
                Op::Param(region) => {
                    let Some(owner) = self.owners[region] else { continue };
                    self.mark(owner);
                    self.mark(function[owner].args[place]);
                    if function[region].exit.target == Target::Yield {
                        self.mark(function[region].exit.values[place]);
                    }
                }
                Op::Result(label) => {
                    self.constructs[label.index()].node.into_iter().for_each(|node| self.mark(node));
                    self.for_each_exit(label, |marker, region| marker.mark(function[region].exit.values[place]));
                }
                op => {
                    if !matches!(op, Op::Loop(_)) {
                        node.args.iter().for_each(|&arg| self.mark(arg));
                    }
                    // A construct that stays needs every branch that leaves it.
                    if let Some(label) = op.label() {
                        self.for_each_exit(label, Self::mark_owner);
                    }
                    self.mark_owner(Region::new(place));
                }
            }
        }
    }
}

struct Sweeper<'a> {
    function: &'a mut Function,
    is_live: Vec<bool>,
    changed: bool,
}

impl Sweeper<'_> {
    /// `yields_to` has the results or parameters that a yield from the region gives.
    fn sweep(&mut self, region: Region, yields_to: Option<&Values>) {
        let mut nodes = std::mem::take(&mut self.function[region].nodes);
        let before = nodes.len();
        nodes.retain(|value| self.is_live[value.index()]);
        self.changed |= nodes.len() != before;
        for &value in &nodes {
            if let Some(label) = self.function[value].op.label() {
                self.sweep_construct(value, label);
            }
        }
        self.function[region].nodes = nodes;
        let Function { regions, controls, .. } = &mut *self.function;
        let exit = &mut regions[region].exit;
        match (exit.target, yields_to) {
            (Target::Break(label), _) => keep_live(&mut exit.values, &controls[label].results, &self.is_live),
            (Target::Yield, Some(receivers)) => keep_live(&mut exit.values, receivers, &self.is_live),
            _ => {}
        }
    }

    fn sweep_construct(&mut self, value: Value, label: Label) {
        let results = self.function[label].results.clone();
        for index in 0..self.function[label].regions.len() {
            let region = self.function[label].regions[index];
            if matches!(self.function[value].op, Op::Loop(_)) {
                let params = self.function[region].params.clone();
                self.sweep(region, Some(&params));
                keep_live(&mut self.function[value].args, &params, &self.is_live);
                keep_live(&mut self.function[region].params, &params, &self.is_live);
                self.changed |= self.function[region].params.len() != params.len();
            } else {
                self.sweep(region, Some(&results));
            }
        }
        keep_live(&mut self.function[label].results, &results, &self.is_live);
        self.changed |= self.function[label].results.len() != results.len();
    }
}

/// Keeps the values whose receivers are live.
fn keep_live(values: &mut Values, receivers: &[Value], is_live: &[bool]) {
    let mut receivers = receivers.iter();
    values.retain(|_| receivers.next().is_some_and(|receiver| is_live[receiver.index()]));
}
