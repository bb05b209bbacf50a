//! Cuts a kernel at its barriers into segments, each of which every item runs before any item runs the next.
//!
//! ```text
//! %a = load %p[%x]                      segment { store slot.a, load %p[%x] }
//! loop (%i = 0) {                       loop (%i = 0) {
//!   if %i == %n { break }                 if %i == %n { break }
//!   store %t[%x], %a + %i        =>       segment { store %t[%x], (load slot.a) + %i }
//!   barrier                               segment { ... }
//!   ...                                   yield %i + 1
//! ```
//!
//! What is left outside the segments is the spine, which runs once for the group. It keeps the uniform values, and
//! also cheap functions of the ids, which each segment that uses them computes again. Other values cross between
//! segments in memory: a slot of each item's frame, or a shared cell if they are uniform.
//!
//! Where only some items leave a construct of the spine, they fall asleep, and wake when the spine gets to its end.

mod reshape;
mod sleep;
mod storage;

use cruller_ir::{
    EntityRef, Exit, Flags, Function, Label, Node, Op, Properties, Region, Scope, Target, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::routine::{Facts, Routine, Scratch};
use crate::{Axes, Variance};
use storage::Storage;

/// The most nodes that are computed again in place of one load.
const RECOMPUTE_LIMIT: u8 = 24;

/// Gives the blocks that are segments, and whether there were barriers. A kernel with none is one segment.
pub(crate) fn split(routine: &mut Routine, width: u32, scratch: &mut Scratch) -> (Vec<Label>, bool) {
    let whole =
        routine.function[routine.function.body].nodes.last().and_then(|&node| routine.function[node].op.label());
    let Some(whole) = whole else { return (Vec::new(), false) };
    if !reshape::find_barriers(&routine.function)[whole.index()] {
        return (vec![whole], false);
    }
    reshape::reshape(routine, whole);
    let mut splitter = Splitter {
        variance: routine.variance(|_| Axes::empty()),
        has_barrier: reshape::find_barriers(&routine.function),
        lifetimes: storage::Lifetimes::new(&routine.function),
        homes: vec![Home::Spine { cost: 0 }; routine.function.nodes.len()],
        function: &mut routine.function,
        facts: &mut routine.facts,
        scratch,
        width,
        segments: Vec::new(),
        open: None,
        spine: Vec::new(),
        enclosing: Vec::new(),
        stored: FxHashMap::default(),
        successors: FxHashMap::default(),
        sleep: None,
    };
    let body = splitter.function.body;
    splitter.cut(body, &[]);
    splitter.wake_all_at_start();
    (splitter.segments.iter().map(|segment| segment.label).collect(), true)
}

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Barrier(Scope::Workgroup | Scope::Device))
}

/// Where a value of the original function is to be had.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// Everywhere. A varying one takes this many nodes to compute.
    Spine {
        cost: u8,
    },
    Segment(usize),
    /// A parameter or result of the spine that is only in memory.
    Memory,
}

struct Segment {
    label: Label,
    region: Region,
    /// The position of its last node in the original function.
    end: u32,
}

/// The segment that is being filled, which is the last one.
#[derive(Default)]
struct Open {
    nodes: Vec<Value>,
    /// What it has loaded from storage.
    loaded: FxHashMap<Value, Value>,
    has_effects: bool,
    puts_items_to_sleep: bool,
}

struct Splitter<'a> {
    function: &'a mut Function,
    facts: &'a mut Facts,
    scratch: &'a mut Scratch,
    width: u32,
    variance: Variance,
    has_barrier: Vec<bool>,
    lifetimes: storage::Lifetimes,
    homes: Vec<Home>,
    segments: Vec<Segment>,
    open: Option<Open>,
    /// The nodes so far of the region of the spine that is being cut.
    spine: Vec<Value>,
    /// The open constructs of the spine.
    enclosing: Vec<Label>,
    stored: FxHashMap<Value, Storage>,
    /// For a value that a loop yields, the parameter that it becomes.
    successors: FxHashMap<Value, Value>,
    sleep: Option<sleep::Sleep>,
}

impl Splitter<'_> {
    /// `receivers` are the results or parameters that a yield from the region gives.
    fn cut(&mut self, region: Region, receivers: &[Value]) {
        let outer = std::mem::take(&mut self.spine);
        for value in std::mem::take(&mut self.function[region].nodes) {
            let op = self.function[value].op;
            match op.label() {
                Some(label) if self.is_on_spine(label) => self.cut_construct(value, label),
                _ if is_barrier(op) => self.close(),
                _ => match self.cost_on_spine(value) {
                    Some(cost) => {
                        self.homes[value.index()] = Home::Spine { cost };
                        self.fetch_operands_on_spine(value);
                        self.spine.push(value);
                    }
                    None => self.add_to_segment(value),
                },
            }
        }
        self.cut_exit(region, receivers);
        self.function[region].nodes = std::mem::replace(&mut self.spine, outer);
    }

    fn is_divergent(&self, label: Label) -> bool {
        !self.variance.divergence(label).is_empty()
    }

    fn is_on_spine(&self, label: Label) -> bool {
        self.has_barrier[label.index()] || self.variance.escapes(label).iter().any(|&outer| !self.is_divergent(outer))
    }

    fn cut_construct(&mut self, value: Value, label: Label) {
        let (regions, results) = (self.function[label].regions.clone(), self.function[label].results.clone());
        let is_loop = matches!(self.function[value].op, Op::Loop(_));
        let receivers = if is_loop { self.function[regions[0]].params.clone() } else { results.clone() };
        self.keep_in_memory(&results);
        if is_loop {
            self.keep_in_memory(&receivers);
            self.note_successors(value, regions[0]);
            let initial = self.function[value].args.clone();
            self.function[value].args = self.pass(&initial, &receivers);
            self.expect_sleepers_in(label);
        }
        self.close();
        self.fetch_operands_on_spine(value);
        self.enclosing.push(label);
        for &region in &regions {
            self.cut(region, &receivers);
            self.function[region].params.retain(|param| self.homes[param.index()] != Home::Memory);
        }
        self.enclosing.pop();
        self.function[label].results.retain(|result| self.homes[result.index()] != Home::Memory);
        self.spine.push(value);
        if self.is_divergent(label) {
            self.wake(label);
        }
    }

    fn cut_exit(&mut self, region: Region, receivers: &[Value]) {
        let Exit { mut target, values } = self.function[region].exit.clone();
        let mut kept = match target {
            Target::Yield => self.pass(&values, receivers),
            Target::Break(label) => self.pass(&values, &self.function[label].results.clone()),
            Target::Return | Target::Unreachable => Values::new(),
        };
        if let (Target::Break(label), Some(innermost)) = (target, self.innermost_divergent())
            && self.is_divergent(label)
            && label != innermost
        {
            self.segment();
            let asleep = self.fall_asleep(label);
            self.segment().nodes.extend(asleep);
            target = Target::Break(innermost);
        }
        self.close();
        kept.iter_mut().for_each(|value| *value = self.fetch_on_spine(*value));
        self.function[region].exit = Exit { target, values: kept };
    }

    /// Stores the values whose receivers are in memory, and gives back the others.
    fn pass(&mut self, values: &[Value], receivers: &[Value]) -> Values {
        let pairs = values.iter().copied().zip(receivers.iter().copied());
        let (in_memory, kept): (Vec<_>, Vec<_>) = pairs.partition(|pair| self.homes[pair.1.index()] == Home::Memory);
        let stores = self.move_to_storage(&in_memory);
        if !stores.is_empty() {
            self.segment().nodes.extend(stores);
        }
        kept.into_iter().map(|pair| pair.0).collect()
    }

    /// The cost of a node that can stay on the spine.
    fn cost_on_spine(&self, value: Value) -> Option<u8> {
        let node = &self.function[value];
        let is_uniform = self.variance.is_uniform(value);
        let is_early_load = matches!(node.op, Op::Gather(_))
            && !node.flags.contains(Flags::VOLATILE)
            && self.open.as_ref().is_none_or(|open| !open.has_effects);
        if !(node.op.is_pure() || is_uniform && is_early_load) {
            return None;
        }
        let cost = node.args.iter().try_fold(1_u8, |total, &arg| match self.home(arg) {
            Home::Spine { cost } => Some(total.saturating_add(cost)),
            home if self.variance.is_uniform(arg) && Some(home) != self.open_home() => Some(total),
            _ => None,
        })?;
        if is_uniform { Some(0) } else { (cost <= RECOMPUTE_LIMIT && !node.ty.is_float()).then_some(cost) }
    }

    fn home(&self, value: Value) -> Home {
        self.homes.get(value.index()).copied().unwrap_or(Home::Spine { cost: 0 })
    }

    fn open_home(&self) -> Option<Home> {
        self.open.as_ref().map(|_| Home::Segment(self.segments.len() - 1))
    }

    /// The open segment. There is a new one if need be, which sleeping items skip.
    fn segment(&mut self) -> &mut Open {
        if self.open.is_none() {
            self.start_segment();
            self.skip_sleepers();
        }
        self.open.as_mut().expect("a segment was just opened")
    }

    fn start_segment(&mut self) {
        let (label, region) = (self.function.add_label(), self.function.add_region(&[]));
        self.function[label].regions.push(region);
        self.function[region].exit = Exit::yielding(&[]);
        let end = self.segments.last().map_or(0, |segment| segment.end);
        self.segments.push(Segment { label, region, end });
        self.open = Some(Open::default());
    }

    fn close(&mut self) {
        let Some(mut open) = self.open.take() else { return };
        let Segment { label, region, .. } = self.segments[self.segments.len() - 1];
        let counts = open.puts_items_to_sleep && self.innermost_divergent().is_some();
        if counts {
            self.count_awake(&mut open.nodes);
        }
        self.function[region].nodes = open.nodes;
        let block = self.function.nodes.push(Node::new(Op::Block(label), Type::Void, &[]));
        self.spine.push(block);
        if counts {
            self.leave_if_all_asleep();
        }
    }

    fn add_to_segment(&mut self, value: Value) {
        self.segment();
        self.adopt(value);
        self.segment().nodes.push(value);
        let (index, end) = (self.segments.len() - 1, self.lifetimes.end_of(value));
        self.segments[index].end = end;
    }

    /// Makes a node, with everything inside it, part of the open segment.
    fn adopt(&mut self, value: Value) {
        let home = Home::Segment(self.segments.len() - 1);
        self.homes[value.index()] = home;
        for index in 0..self.function[value].args.len() {
            self.function[value].args[index] = self.fetch(self.function[value].args[index]);
        }
        let op = self.function[value].op;
        self.segment().has_effects |= op.is(Properties::WRITES);
        let Some(label) = op.label() else { return };
        self.function[label].results.iter().for_each(|result| self.homes[result.index()] = home);
        for region in self.function[label].regions.clone() {
            self.function[region].params.iter().for_each(|param| self.homes[param.index()] = home);
            for index in 0..self.function[region].nodes.len() {
                self.adopt(self.function[region].nodes[index]);
            }
            self.adopt_exit(region);
        }
    }

    fn adopt_exit(&mut self, region: Region) {
        let Exit { target, values } = self.function[region].exit.clone();
        match target {
            Target::Break(label) if self.enclosing.contains(&label) => {
                let pairs: Vec<_> = values.into_iter().zip(self.function[label].results.clone()).collect();
                let (stores, asleep) = (self.move_to_storage(&pairs), self.fall_asleep(label));
                self.function[region].nodes.extend(stores.into_iter().chain(asleep));
                self.function[region].exit = Exit::breaking(self.segments[self.segments.len() - 1].label, &[]);
                let open = self.segment();
                (open.has_effects, open.puts_items_to_sleep) = (true, true);
            }
            _ => self.function[region].exit.values = values.iter().map(|&value| self.fetch(value)).collect(),
        }
    }
}

/// Adds a node to a function and to a list of nodes.
fn append(function: &mut Function, nodes: &mut Vec<Value>, op: Op, ty: Type, args: &[Value]) -> Value {
    let value = function.nodes.push(Node::new(op, ty, args));
    nodes.push(value);
    value
}

/// Adds `if condition { first } else { second }`, whose arms have only exits.
fn append_branch(function: &mut Function, nodes: &mut Vec<Value>, condition: Value, exits: [Exit; 2]) -> Label {
    let label = function.add_label();
    for exit in exits {
        let region = function.add_region(&[]);
        function[region].exit = exit;
        function[label].regions.push(region);
    }
    append(function, nodes, Op::If(label), Type::Void, &[condition]);
    label
}

fn append_exit_if(function: &mut Function, nodes: &mut Vec<Value>, condition: Value, target: Label) {
    append_branch(function, nodes, condition, [Exit::breaking(target, &[]), Exit::yielding(&[])]);
}
