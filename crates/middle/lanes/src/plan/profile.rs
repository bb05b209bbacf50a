//! Sums up what a segment does, loop by loop, in terms that hold for every block.

use cruller_ir::{Atomic, EntityRef, Label, Op, Region, Space, Target, Value};

use super::costs;
use super::model::Model;
use crate::passes::results_in_pass;
use crate::routine::Access;
use crate::steady::SteadyExit;
use crate::stride::along_loop;
use crate::sweep::Sweep;
use crate::{Axes, Block};

/// An amount of work or of registers, by how often a block needs it.
#[derive(Clone, Copy, Default)]
pub(super) struct Amount {
    /// Once, for each column, for each row, and for each vector: the index has a bit for each of the first two axes.
    shares: [f32; 4],
}

impl Amount {
    fn add(&mut self, axes: Axes, amount: f32) {
        self.shares[usize::from((axes & (Axes::X | Axes::Y)).bits())] += amount;
    }

    pub fn for_block(self, block: Block) -> f32 {
        let [once, by_column, by_row, by_vector] = self.shares;
        once + by_column * block.columns as f32 + (by_row + by_vector * block.columns as f32) * block.rows as f32
    }
}

/// The body of a loop or of the segment, without the loops inside it.
#[derive(Clone, Default)]
pub(super) struct Stretch {
    /// How often a vector runs it, and how often one item would.
    pub trips: f32,
    pub scalar_trips: f32,
    /// How many divergent constructs it is in.
    pub divergence: u8,
    /// Whether one item can run its trips in vectors.
    pub is_sweep: bool,
    /// Whether it runs once for each few of its sums.
    pub has_passes: bool,
    pub size: Amount,
    pub cycles: Amount,
    pub scalar_cycles: f32,
    /// Accesses that run down the columns.
    pub columns: f32,
    /// The vector registers that it needs at its busiest.
    pub live: Amount,
    /// Those of them that go from one trip to the next.
    pub carried: Amount,
    /// The cycles spent waiting for runs of memory in new places.
    pub jumps: Amount,
    pub longest_path: f32,
    /// The longest path from one trip to the next.
    pub recurrence: f32,
}

#[derive(Default)]
pub(super) struct Profile {
    pub stretches: Vec<Stretch>,
    /// Whether a loop may wait for another item.
    pub may_wait: bool,
}

/// What one stretch knows of a value.
#[derive(Clone, Copy, Default)]
struct Timing {
    stretch: u32,
    /// Its entry in [`Open::lifetimes`].
    lifetime: u32,
    ready: f32,
    /// The time from the loop's parameters, if it depends on them.
    after_params: Option<f32>,
}

struct Open {
    id: u32,
    region: Region,
    is_loop: bool,
    stretch: Stretch,
    position: u32,
    /// Values, with the positions where they are made and last used.
    lifetimes: Vec<(Value, u32, u32)>,
    /// Loops inside, which are visited afterwards.
    inner: Vec<(Region, Stretch)>,
}

/// How likely a place in a stretch is to be reached.
#[derive(Clone, Copy)]
struct Odds {
    vector: f32,
    scalar: f32,
    divergence: u8,
}

pub(super) struct Profiler<'a> {
    model: &'a Model<'a>,
    profile: Profile,
    timings: Vec<Timing>,
    count: u32,
}

impl<'a> Profiler<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let timings = vec![Timing::default(); model.routine.function.nodes.len()];
        Self { model, profile: Profile::default(), timings, count: 0 }
    }

    pub fn profile(&mut self, segment: Label) -> Profile {
        let start = Stretch { trips: 1.0, scalar_trips: 1.0, ..Stretch::default() };
        self.visit_stretch(self.model.routine.function[segment].regions[0], start, false);
        std::mem::take(&mut self.profile)
    }

    fn visit_stretch(&mut self, region: Region, stretch: Stretch, is_loop: bool) {
        let body = &self.model.routine.function[region];
        self.count += 1;
        let odds = Odds { vector: 1.0, scalar: 1.0, divergence: stretch.divergence };
        let mut open =
            Open { id: self.count, region, is_loop, stretch, position: 0, lifetimes: Vec::new(), inner: Vec::new() };
        open.stretch.cycles.add(Axes::empty(), 2.0 * costs::SCALAR);
        open.stretch.scalar_cycles = 2.0 * costs::SCALAR;
        for &param in &body.params {
            // A counter does not wait for what the loop computes.
            let is_counter = self.model.variance.is_uniform(param) && self.is_regular(param);
            self.define(&mut open, param, 0.0, (!is_counter).then_some(0.0));
        }
        self.visit(&mut open, region, odds);
        if body.exit.target == Target::Yield {
            let paths = body.exit.values.iter().filter_map(|value| self.timings[value.index()].after_params);
            open.stretch.recurrence = paths.fold(0.0, f32::max);
        }
        self.count_registers(&mut open);
        self.profile.stretches.push(open.stretch);
        open.inner.into_iter().for_each(|(region, stretch)| self.visit_stretch(region, stretch, true));
    }

    fn define(&mut self, open: &mut Open, value: Value, ready: f32, after_params: Option<f32>) {
        self.timings[value.index()] =
            Timing { stretch: open.id, lifetime: open.lifetimes.len() as u32, ready, after_params };
        open.lifetimes.push((value, open.position, open.position));
        open.stretch.longest_path = open.stretch.longest_path.max(ready);
    }

    /// Notes the uses of some values, and gives the times at which all are ready.
    fn read(&mut self, open: &mut Open, values: &[Value]) -> (f32, Option<f32>) {
        open.position += 1;
        values.iter().fold((0.0, None), |(ready, after_params), &value| {
            if self.timings[value.index()].stretch != open.id {
                // What a loop takes from outside, it needs on every trip.
                self.define(open, value, 0.0, None);
                let lifetime = open.lifetimes.len() - 1;
                open.lifetimes[lifetime] = if open.is_loop { (value, 0, u32::MAX) } else { open.lifetimes[lifetime] };
            }
            let timing = self.timings[value.index()];
            let end = &mut open.lifetimes[timing.lifetime as usize].2;
            *end = open.position.max(*end);
            (timing.ready.max(ready), timing.after_params.into_iter().chain(after_params).reduce(f32::max))
        })
    }

    fn visit(&mut self, open: &mut Open, region: Region, odds: Odds) {
        let function = &self.model.routine.function;
        for &value in &function[region].nodes {
            let (ready, after_params) = self.read(open, &function[value].args);
            match function[value].op.label() {
                Some(label) => {
                    self.visit_construct(open, value, label, odds);
                    let exits = function[label].regions.iter().flat_map(|&inner| &function[inner].exit.values);
                    let is_loop = matches!(function[value].op, Op::Loop(_));
                    let exits: Vec<Value> = exits.copied().filter(|_| !is_loop).collect();
                    let (ready, after_params) = self.read(open, &exits);
                    function[label]
                        .results
                        .iter()
                        .for_each(|&result| self.define(open, result, ready + 1.0, after_params));
                }
                None => {
                    let latency = self.visit_node(open, value, odds);
                    self.define(open, value, ready + latency, after_params.map(|time| time + latency));
                }
            }
        }
        self.read(open, &function[region].exit.values);
    }

    fn visit_construct(&mut self, open: &mut Open, value: Value, label: Label, mut odds: Odds) {
        let (function, variance) = (&self.model.routine.function, self.model.variance);
        let regions = &function[label].regions;
        let is_steady = matches!(function[value].op, Op::Loop(_))
            && SteadyExit::of(function, &self.model.strides[0], label).is_some();
        let axes = if is_steady { Axes::empty() } else { variance.divergence(label) };
        if !axes.is_empty() {
            // The mask, and the results that wait for the other items.
            let (results, Stretch { cycles, size, .. }) = (function[label].results.len() as f32, &mut open.stretch);
            cycles.add(axes, odds.vector * (0.8 + 0.5 * results));
            size.add(axes, 2.0 + results);
        }
        if let Op::Loop(_) = function[value].op {
            let trips = if axes.is_empty() { costs::TRIPS } else { costs::TRIPS / 2.0 };
            let mut inner = Stretch {
                trips: open.stretch.trips
                    * odds.vector
                    * trips
                    * if axes.is_empty() { 1.0 } else { costs::DIVERGENT_TRIPS },
                scalar_trips: open.stretch.scalar_trips * odds.scalar * trips,
                divergence: odds.divergence + u8::from(!axes.is_empty()),
                is_sweep: !self.model.shape.is_brief && Sweep::of(function, self.model.fields, label).is_some(),
                has_passes: results_in_pass(function, variance, self.model.shape, label, 1).is_some(),
                ..Stretch::default()
            };
            inner.live.add(axes, if axes.is_empty() { 0.0 } else { 1.0 + function[label].results.len() as f32 });
            return open.inner.push((regions[0], inner));
        }
        let is_cold =
            |region: &Region| function[*region].nodes.iter().any(|&node| matches!(function[node].op, Op::Call(_)));
        if regions.len() > 1 {
            let is_regular = self.model.strides[0].of(function[value].args[0]).is_some() || self.is_loop_exit(label);
            open.stretch.scalar_cycles +=
                odds.scalar * if axes.is_empty() || is_regular { costs::SCALAR } else { costs::BRANCH };
            odds.scalar /= regions.len() as f32;
            odds.vector *= if axes.is_empty() { 1.0 / regions.len() as f32 } else { 0.85 };
            odds.divergence = odds.divergence.saturating_add((!axes.is_empty()).into());
        }
        for region in regions {
            let rare = Odds { vector: odds.vector / 16.0, scalar: odds.scalar / 16.0, ..odds };
            self.visit(open, *region, if regions.len() > 1 && is_cold(region) { rare } else { odds });
        }
    }

    fn is_loop_exit(&self, branch: Label) -> bool {
        !self.model.variance.escapes(branch).is_empty()
    }

    /// Whether a value is worked out from scalars, and needs no vector.
    fn is_regular(&self, value: Value) -> bool {
        let ty = self.model.routine.function.ty(value);
        !ty.is_float() && !ty.is_bool() && self.model.strides[0].of(value).is_some()
    }

    /// Gives its latency.
    fn visit_node(&mut self, open: &mut Open, value: Value, odds: Odds) -> f32 {
        let (model, function) = (self.model, &self.model.routine.function);
        let (node, axes, width) = (&function[value], model.variance.of(value), model.shape.width as f32);
        let ty =
            node.args.first().map_or(node.ty, |&first| if node.ty.is_bool() { function.ty(first) } else { node.ty });
        let (mut busy, mut latency) = costs::of(node.op, ty);
        let mut scalar = if let Op::Call(_) = node.op { busy } else { busy.clamp(costs::SCALAR, 8.0) };
        if let Some(access) = Access::of(function, value) {
            let [across, down] = [0, 1].map(|axis| model.strides[axis].of_access(&access));
            let (size, fields) = (i64::from(access.ty.bytes()), model.fields.of(value).len() as f32);
            let lane = if access.stored.is_some() { costs::SCATTERED_LANE } else { costs::GATHERED_LANE };
            let irregular = width * if fields >= 3.0 { 3.0 / fields + 0.3 } else { lane };
            // Fields one element apart are rows, unless they overlap.
            let across = across.filter(|&stride| stride != size || fields < width / 2.0);
            match across.map(|stride| stride.abs() / size) {
                Some(0 | 1) => {}
                Some(elements) if elements > 4 && fields == 1.0 && down == Some(size) => {
                    open.stretch.columns += odds.vector
                }
                Some(elements) => busy = (2.0 * elements as f32 / fields).min(irregular),
                None => (busy, latency) = (irregular, latency + 6.0),
            }
            let is_buffer = !axes.is_empty() && !matches!(access.space, Space::Local | Space::Private);
            let jumps = || along_loop(function, open.region, &access).is_none_or(|step| step.abs() > 128);
            if is_buffer && open.is_loop && across.is_some_and(|stride| stride != 0) && jumps() {
                open.stretch.jumps.add(axes - Axes::X, odds.vector * costs::JUMP / fields);
                scalar += costs::JUMP / fields;
            } else if is_buffer && !open.is_loop {
                let far = costs::STREAMED_BYTE * size as f32;
                (busy, scalar) = (busy.max(far * width), scalar.max(far));
            }
        } else if let Op::Atomic(_) = node.op {
            let is_combined = model.variance.is_uniform(node.args[0]);
            (busy, scalar) = if is_combined { (20.0, 10.0) } else { (costs::ATOMIC_LANE * width, costs::ATOMIC_LANE) };
            self.profile.may_wait |= open.is_loop && may_wait(node.op);
        }
        let is_scalar = !axes.contains(Axes::X) || self.is_regular(value) && node.op.is_pure();
        let sharing = if is_scalar { axes - Axes::X } else { axes };
        let sharing = if node.op.is_pure() && self.is_regular(value) && model.strides[1].of(value).is_some() {
            Axes::empty()
        } else {
            sharing
        };
        open.stretch.cycles.add(sharing, odds.vector * if is_scalar { scalar / 2.0 } else { busy });
        open.stretch.size.add(sharing, if ty.bytes() == 8 && !is_scalar { 2.0 } else { 1.0 });
        open.stretch.scalar_cycles += odds.scalar * scalar;
        latency
    }

    fn count_registers(&self, open: &mut Open) {
        let (function, variance) = (&self.model.routine.function, self.model.variance);
        let mut changes = vec![Amount::default(); open.position as usize + 2];
        for &(value, start, end) in &open.lifetimes {
            let (ty, axes) = (function.ty(value), variance.of(value));
            // What is the same along a row is broadcast when it is needed, and masks may have registers of their own.
            if axes.contains(Axes::X)
                && !self.is_regular(value)
                && !(ty.is_bool() && self.model.shape.has_cheap_masks())
            {
                let registers = if ty.bytes() == 8 { 2.0 } else { 1.0 };
                changes[start as usize].add(axes, registers);
                if function[value].op == Op::Param(open.region) {
                    open.stretch.carried.add(axes, registers);
                }
                changes[end.min(open.position + 1) as usize].add(axes, -registers);
            }
        }
        let (mut now, mut peak) = (Amount::default(), Amount::default());
        for change in changes {
            now.shares = std::array::from_fn(|index| now.shares[index] + change.shares[index]);
            peak.shares = std::array::from_fn(|index| peak.shares[index].max(now.shares[index]));
        }
        let Amount { shares } = &mut open.stretch.live;
        *shares = std::array::from_fn(|index| shares[index] + peak.shares[index]);
    }
}

/// Whether an op can be how an item waits for another, which it would do for ever if they shared a vector.
fn may_wait(op: Op) -> bool {
    matches!(op, Op::Atomic(Atomic::CompareExchange | Atomic::Exchange))
}
