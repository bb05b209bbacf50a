//! Takes a kernel through every step that comes before its blocks are chosen.

use cruller_ir::{Function, FunctionId, Global, Label, Module, Node, Op, Space, Type, Value, Values};
use cruller_opt::{MOST_BARRIER_TRIPS, runner};

use crate::fields::{Fields, merge_narrow_fields};
use crate::lower::lower;
use crate::routine::{Access, Callees, Fact, Routine, Scratch};
use crate::{Axes, Input, Shape, Variance, orient, split, unroll};

/// A kernel cut into segments, with what is known of it.
pub(crate) struct Prepared {
    pub shape: Shape,
    /// Of the processor's vectors, which the shape of scalar code does not say.
    pub lanes: u32,
    pub routine: Routine,
    pub callees: Callees,
    pub scratch: Scratch,
    pub segments: Vec<Label>,
    pub has_barriers: bool,
    pub variance: Variance,
    pub fields: Fields,
}

/// The kernel to prepare.
pub(crate) struct Source<'a> {
    module: &'a mut Module,
    kernel: FunctionId,
    lanes: u32,
    addresses: &'a dyn Fn(&Global) -> u64,
    /// The kernel as it was, if loops have been unrolled for the sake of vectors.
    rolled: Option<Function>,
}

impl<'a> Source<'a> {
    /// `addresses` says where each global outside local memory is.
    pub fn new(module: &'a mut Module, kernel: FunctionId, lanes: u32, addresses: &'a dyn Fn(&Global) -> u64) -> Self {
        Self { module, kernel, lanes, addresses, rolled: None }
    }

    /// Also gives the axis that has traded places with the first. Lowering shows what the kernel needs, and it is
    /// lowered again when that changes it.
    pub fn prepare(&mut self, mut shape: Shape, reverses: bool) -> (Prepared, usize) {
        let reverses = reverses && shape.can_reverse();
        if reverses {
            shape.reverse();
        }
        let mut lowered = self.lower(&shape);
        if shape.is_brief {
            return (self.finish(lowered, shape), 0);
        }
        let leading_axis = if reverses { 0 } else { orient::best_axis(&lowered.0, &shape) };
        if leading_axis != 0 {
            shape.lead_with(leading_axis);
            lowered = self.lower(&shape);
        }
        let mut walks = unroll::row_walks(&self.module[self.kernel], &lowered.0, shape.width);
        if unroll::hoist_rows(self.module, self.kernel, &walks) {
            lowered = self.lower(&shape);
            walks = unroll::row_walks(&self.module[self.kernel], &lowered.0, shape.width);
        }
        let walks: Vec<Label> = walks.iter().map(|walk| walk.label).collect();
        if !walks.is_empty() {
            self.rolled = Some(self.module[self.kernel].clone());
            unroll::unroll(self.module, self.kernel, &walks, shape.width);
            lowered = self.lower(&shape);
        }
        (self.finish(lowered, shape), leading_axis)
    }

    pub fn has_short_loops(&self) -> bool {
        !unroll::short_loops(&self.module[self.kernel]).is_empty()
    }

    /// Prepares a kernel without barriers again, for scalar code or with its short loops unrolled.
    pub fn prepare_again(&mut self, shape: Shape, unrolls: bool) -> Prepared {
        if let Some(rolled) = self.rolled.take().filter(|_| shape.width == 1) {
            self.module[self.kernel] = rolled;
        }
        if unrolls {
            let loops = unroll::short_loops(&self.module[self.kernel]);
            unroll::unroll(self.module, self.kernel, &loops, unroll::SHORT_LOOP_TRIPS);
        }
        self.finish(self.lower(&shape), shape)
    }

    fn lower(&self, shape: &Shape) -> (Routine, Callees, Scratch) {
        lower(self.module, self.kernel, shape, self.addresses)
    }

    fn finish(&self, (mut routine, mut callees, mut scratch): (Routine, Callees, Scratch), shape: Shape) -> Prepared {
        for routine in callees.values_mut().flatten().map(|callee| &mut **callee).chain([&mut routine]) {
            merge_narrow_fields(routine);
        }
        let (segments, has_barriers) = split::split(&mut routine, shape.width, &mut scratch);
        runner::print("split", self.module, &routine.function);
        let (variance, fields) = (routine.variance(|_| Axes::empty()), Fields::new(&routine.function, self.lanes));
        Prepared { shape, lanes: self.lanes, routine, callees, scratch, segments, has_barriers, variance, fields }
    }
}

impl Prepared {
    /// The private memory of one vector.
    pub fn frame_bytes(&self) -> u64 {
        (self.scratch.private * u64::from(self.shape.width)).next_multiple_of(64)
    }

    /// Whether a loop around barriers goes from one constant to another in a few trips, and so may be written out.
    pub fn has_short_spine_loop(&self) -> bool {
        let function = &self.routine.function;
        let is_segment = |label: Label| self.segments.binary_search(&label).is_ok();
        function.nodes.values().any(|node| {
            let Op::Loop(label) = node.op else { return false };
            let body = &function[function[label].regions[0]];
            let is_short = |test: &Node| {
                let side = test.args.iter().find_map(|side| body.params.iter().position(|param| param == side))?;
                let first = function.as_signed(node.args[side])?;
                let last = test.args.iter().find_map(|&bound| function.as_signed(bound))?;
                let next = &function[*body.exit.values.get(side)?];
                let step = function.as_signed(*next.args.last()?).filter(|_| next.op == Op::IAdd);
                Some(step.is_none_or(|step| first.abs_diff(last) / MOST_BARRIER_TRIPS <= step.unsigned_abs()))
            };
            let nodes = || body.nodes.iter().map(|&value| &function[value]);
            nodes().any(|inner| inner.op.label().is_some_and(is_segment))
                && nodes().any(|test| test.ty == Type::BOOL && is_short(test) == Some(true))
        })
    }

    /// Whether it has atomics outside local memory, on buffers that only the driver's threads are using.
    pub fn has_own_atomics(&self) -> bool {
        let function = &self.routine.function;
        let mut atomics = function.nodes.values().filter(|node| matches!(node.op, Op::Atomic(_)));
        self.shape.has_own_buffers && atomics.any(|node| function.ty(node.args[0]) != Type::Ptr(Space::Local))
    }

    /// The parameters for the large buffers that the kernel writes and never reads.
    pub fn write_only(&self) -> Values {
        let function = &self.routine.function;
        let is_large = |fact| match fact {
            Fact::Input(Input::Argument { index, .. }) => {
                self.shape.streamed.checked_shr(index).is_some_and(|bits| bits & 1 == 1)
            }
            _ => false,
        };
        let is_only_written = |&buffer: &Value| {
            let accesses = function.nodes.keys().filter_map(|value| Access::of(function, value));
            let mut own = accesses.filter(|access| access.root == buffer).peekable();
            own.peek().is_some() && own.all(|access| access.stored.is_some())
        };
        self.routine
            .facts
            .iter()
            .filter(|&(fact, _)| is_large(fact))
            .map(|(_, param)| param)
            .filter(is_only_written)
            .collect()
    }
}
