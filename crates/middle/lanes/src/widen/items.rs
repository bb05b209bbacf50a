//! Builds the entry: the loops over a tile's groups, and in each segment the loops over its items.
//!
//! ```text
//! for each block of the tile {
//!   if the block is whole and its guards hold {
//!     the segment, for the block, with no mask
//!   } else for each vector of the block {
//!     the segment, for one vector, under a mask
//!   }
//! }
//! ```

use cruller_ir::{Exit, Function, FunctionId, Module, Op, Scalar, Scope, Type, Value, Values};
use cruller_opt::remove_dead_code;

use super::call::Instances;
use super::form::Form;
use super::mask::Flow;
use super::{Program, Widener, machine_type};
use crate::prepare::Prepared;
use crate::routine::Fact;
use crate::segment::{Limit, Segment};
use crate::{Block, Report, Tactics, Tiling};

/// What the spine knows for the loops of its segments.
#[derive(Clone, Copy)]
pub(super) struct Loops {
    starts: [Value; 3],
    ends: [Value; 3],
    private: Value,
    /// The extents of a group whose items each have a frame of their own. Otherwise blocks take turns with theirs.
    resident: Option<[u64; 3]>,
}

/// Gives a module with these source files, its entry, and what became of the kernel.
pub(crate) fn widen_kernel(
    kernel: &Prepared,
    segments: &[Segment],
    tactics: Tactics,
    files: Vec<String>,
) -> (Module, FunctionId, Report) {
    let mut program = Program {
        shape: &kernel.shape,
        lanes: kernel.lanes,
        tactics,
        callees: &kernel.callees,
        frame_bytes: kernel.frame_bytes(),
        streamed: if tactics.contains(Tactics::STREAM) { kernel.write_only() } else { Values::new() },
        module: Module { files, ..Module::default() },
        report: Report::new(&kernel.routine.function, segments),
        instances: Instances::default(),
    };
    let entry = Function::declare(kernel.routine.function.name.clone(), &[Type::I64; 4], Type::Void);
    let mut widener = Widener::new(&mut program, &kernel.routine, &kernel.variance, &kernel.fields, entry);
    widener.segments = segments;
    widener.widen_entry(kernel.has_barriers.then(|| kernel.shape.extents()));
    let mut entry = widener.b.finish(Exit::returning(&[]));
    remove_dead_code(&mut entry);
    let entry = program.module.functions.push(entry);
    (program.module, entry, program.report)
}

impl Widener<'_, '_> {
    fn widen_entry(&mut self, resident: Option<[u64; 3]>) {
        let [inputs, shared, private, tile] = self.b.params()[..] else {
            unreachable!("the entry has four parameters")
        };
        let mut words = 0..;
        for (fact, param) in self.routine.facts.iter() {
            let value = match fact {
                Fact::Input(_) => self.word(inputs, words.next().unwrap_or(0), machine_type(self.source.ty(param))),
                Fact::Shared => shared,
                _ => continue,
            };
            self.hold_scalar(param, value);
        }
        let shape = self.program.shape;
        let (zero, one) = (self.b.constant(Type::I32, 0), self.b.constant(Type::I32, 1));
        let mut loops = Loops { starts: [zero; 3], ends: [one; 3], private, resident };
        match shape.tiling {
            Tiling::Groups(size) => {
                loops.ends = shape.layout.extents(size.map(u64::from)).map(|extent| self.b.constant(Type::I32, extent));
                self.items = Some(loops);
                self.loop_over_groups(tile, 3);
            }
            Tiling::Items { .. } => {
                for axis in 0..shape.layout.axes() {
                    loops.starts[axis] = self.word(tile, axis, Type::I32);
                    loops.ends[axis] = self.word(tile, 3 + axis, Type::I32);
                }
                self.items = Some(loops);
                self.widen_region(self.source.body);
            }
        }
        if !self.program.streamed.is_empty() {
            self.b.emit(Op::Fence(Scope::Device), Type::Void, &[]);
        }
    }

    fn word(&mut self, words: Value, index: usize, ty: Type) -> Value {
        let pointer = self.pointer(words, 8 * index as i64);
        self.b.load(ty, pointer, 8)
    }

    fn loop_over_groups(&mut self, tile: Value, dimensions: usize) {
        let Some(dimension) = dimensions.checked_sub(1) else {
            self.widen_region(self.source.body);
            return;
        };
        let (start, end) = (self.word(tile, dimension, Type::I64), self.word(tile, 3 + dimension, Type::I64));
        self.repeat(start, end, 1, |this, group| {
            this.bind(Fact::Group(dimension), Form::uniform(group));
            this.loop_over_groups(tile, dimension);
        });
    }

    pub(super) fn bind(&mut self, fact: Fact, form: Form) {
        if let Some((_, param)) = self.routine.facts.iter().find(|&(known, _)| known == fact) {
            self.hold_form(param, form);
        }
    }

    /// Runs `body` for each multiple of `step` from `start`, which is one, up to `end`, which is greater.
    fn repeat(&mut self, start: Value, end: Value, step: u32, body: impl FnOnce(&mut Self, Value)) {
        let bounds = self.b.as_constant(start).zip(self.b.as_constant(end));
        if bounds.is_some_and(|(start, end)| end - start <= step.into()) {
            return body(self, start);
        }
        let (label, ty) = (self.b.add_label(), self.b.ty(start));
        let region = self.b.open_loop(&[ty]);
        let counter = self.b[region].params[0];
        // The mask changes nothing, but tells the simplifier which bits are clear.
        let greatest = self.b.as_constant(end).map_or(self.b.ones(end), |end| end - 1).max(1);
        let possible = u64::MAX >> greatest.leading_zeros().max(65 - 8 * ty.bytes()) & !u64::from(step - 1);
        let position = self.b.with_constant(Op::And, counter, possible);
        body(self, position);
        let next = self.b.with_constant(Op::IAdd, counter, step.into());
        let is_done = self.b.compare(Op::SLe, end, next);
        self.b.exit_if(is_done, Exit::breaking(label, &[]));
        self.b.close(Exit::yielding(&[next]));
        self.b.add_loop(label, &[start], region, &[]);
    }

    /// `if condition { then } else { otherwise }`, with no results.
    fn choose(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        match self.b.known(condition) {
            Some(true) => then(self),
            Some(false) => otherwise(self),
            None => {
                self.b.open(&[]);
                then(self);
                let then = self.b.close(Exit::yielding(&[]));
                self.b.open(&[]);
                otherwise(self);
                let otherwise = self.b.close(Exit::yielding(&[]));
                self.b.add_if(condition, then, otherwise, &[]);
            }
        }
    }

    pub(super) fn loop_over_items(&mut self, loops: Loops, segment: &'_ Segment) {
        let spine = std::mem::take(&mut self.flow);
        self.items = None;
        let block = segment.block;
        self.enter_block(Block::SCALAR);
        let end = segment.limit.as_ref().map_or(loops.ends[0], |limit| self.trim(limit, loops.ends[0]));
        let has_work = match segment.limit {
            Some(_) => self.b.compare(Op::SLt, loops.starts[0], end),
            None => self.b.constant(Type::BOOL, 1),
        };
        let run = |this: &mut Self| {
            this.repeat(loops.starts[2], loops.ends[2], 1, |this, z| {
                this.repeat(loops.starts[1], loops.ends[1], block.rows, |this, y| {
                    this.repeat(loops.starts[0], end, block.extent(0), |this, x| {
                        this.run_block(loops, segment, [x, y, z], end)
                    });
                });
            });
        };
        self.choose(has_work, run, |_| {});
        (self.flow, self.items, self.block) = (spine, Some(loops), Block::SCALAR);
    }

    /// The end of the positions that get past a limit.
    fn trim(&mut self, limit: &Limit, end: Value) -> Value {
        limit.nodes.iter().for_each(|&value| self.widen_node(value));
        let bound = self.scalar(limit.bound);
        let (ty, inclusion) = (self.b.ty(bound), u64::from(limit.is_inclusive));
        let end = if ty == Type::I32 { end } else { self.b.emit(Op::ZExt, ty, &[end]) };
        let last = self.b.with_constant(Op::ISub, end, inclusion);
        let mut bound = self.b.binary(if limit.is_signed { Op::SMin } else { Op::UMin }, bound, last);
        bound = self.b.with_constant(Op::IAdd, bound, inclusion);
        if limit.is_signed {
            bound = self.b.with_constant(Op::SMax, bound, 0);
        }
        if ty == Type::I32 { bound } else { self.b.emit(Op::Trunc, Type::I32, &[bound]) }
    }

    /// `end` is where the work on the first axis ends.
    fn run_block(&mut self, loops: Loops, segment: &Segment, corner: [Value; 3], end: Value) {
        let (block, single) = (segment.block, Block::single(segment.block.lanes));
        if block == single && !self.is_worth_two_versions(segment) {
            return self.run_vector(loops, segment, corner);
        }
        self.place(loops, segment, block, corner);
        let fits = [0, 1].map(|axis| self.fits(corner[axis], block.extent(axis), loops.ends[axis]));
        segment.guard_nodes.iter().for_each(|&value| self.widen_node(value));
        let mut is_whole = self.b.binary(Op::And, fits[0], fits[1]);
        for &(condition, holds) in &segment.guards {
            let holds = self.holds_for_all(condition, holds);
            is_whole = self.b.binary(Op::And, is_whole, holds);
        }
        let run_whole = |this: &mut Self| {
            this.assumed.clone_from(&segment.guards);
            this.run_segment(segment);
            this.assumed.clear();
        };
        let run_parts = |this: &mut Self| {
            let [x_end, y_end] = [(0, end), (1, loops.ends[1])].map(|(axis, end)| {
                let edge = this.b.with_constant(Op::IAdd, corner[axis], block.extent(axis).into());
                this.b.binary(Op::SMin, edge, end)
            });
            this.repeat_within(corner[1], y_end, 1, block.rows, |this, y| {
                this.repeat_within(corner[0], x_end, block.lanes, block.columns, |this, x| {
                    this.run_vector(loops, segment, [x, y, corner[2]]);
                });
            });
        };
        self.choose(is_whole, run_whole, run_parts);
    }

    /// Whether one vector should have a version without masks, as larger blocks do.
    fn is_worth_two_versions(&self, segment: &Segment) -> bool {
        let shape = self.program.shape;
        segment.block.lanes > 1 && !shape.is_brief && segment.size <= if shape.has_cheap_masks() { 100 } else { 1000 }
    }

    /// [`Self::repeat`], for at most `trips` trips.
    fn repeat_within(&mut self, start: Value, end: Value, step: u32, trips: u32, body: impl FnOnce(&mut Self, Value)) {
        if trips == 1 { body(self, start) } else { self.repeat(start, end, step, body) }
    }

    /// Whether `extent` positions from `start`, a multiple of it, are all below `end`.
    fn fits(&mut self, start: Value, extent: u32, end: Value) -> Value {
        if self.b.ones(end) & u64::from(extent - 1) == 0 {
            return self.b.constant(Type::BOOL, 1);
        }
        let edge = self.b.with_constant(Op::IAdd, start, extent.into());
        self.b.compare(Op::SLe, edge, end)
    }

    fn run_vector(&mut self, loops: Loops, segment: &Segment, corner: [Value; 3]) {
        let block = Block::single(segment.block.lanes);
        self.place(loops, segment, block, corner);
        let fits = self.fits(corner[0], block.lanes, loops.ends[0]);
        if self.b.known(fits) != Some(true) {
            let left = self.b.binary(Op::ISub, loops.ends[0], corner[0]);
            let (lanes, left) = (self.pattern(Scalar::I32, |lane| lane as u64), self.splat(left));
            self.flow.state[0] = self.b.compare(Op::SLt, lanes, left);
        }
        self.run_segment(segment);
    }

    /// A segment that never ends leaves only its own region.
    fn run_segment(&mut self, segment: &Segment) {
        self.b.open(&[]);
        let ends = self.widen_block(segment.label);
        let region = self.b.close(Exit::yielding(&[]));
        if ends {
            self.b.splice(region);
        } else {
            let label = self.b.add_label();
            self.b.add_block(label, region, &[]);
        }
    }

    /// Starts on a block, with every item running.
    pub(super) fn enter_block(&mut self, block: Block) {
        self.block = block;
        let ty = self.vector_type(Type::BOOL);
        self.flow = Flow::new(&vec![self.b.constant(ty, 1); block.vectors()]);
    }

    /// Tells the items of a block where they are.
    fn place(&mut self, loops: Loops, segment: &Segment, block: Block, corner: [Value; 3]) {
        self.enter_block(block);
        let (lanes, row_length) = (block.lanes as usize, block.extent(0) as usize);
        self.bind(Fact::Position(0), Form::pattern(corner[0], block, |item| (item % row_length) as i64));
        self.bind(Fact::Position(1), Form::pattern(corner[1], block, |item| (item / row_length) as i64));
        self.bind(Fact::Position(2), Form::uniform(corner[2]));

        let (width, frame_bytes) = (u64::from(self.program.shape.width), self.program.frame_bytes);
        let (mut frame, mut lane) = (loops.private, self.b.constant(Type::I32, 0));
        let mut vectors_in_row = u64::from(block.columns);
        if let Some(extents) = loops.resident {
            vectors_in_row = extents[0].div_ceil(width);
            let column = self.b.with_constant(Op::UDiv, corner[0], width);
            let layer = self.b.with_constant(Op::IMul, corner[2], extents[1]);
            let row = self.b.binary(Op::IAdd, layer, corner[1]);
            let before = self.b.with_constant(Op::IMul, row, vectors_in_row);
            let vector = self.b.binary(Op::IAdd, before, column);
            let vector = self.b.emit(Op::ZExt, Type::I64, &[vector]);
            let offset = self.b.with_constant(Op::IMul, vector, frame_bytes);
            (frame, lane) = (self.b.binary(Op::IAdd, frame, offset), self.b.with_constant(Op::URem, corner[0], width));
        }
        let vector_of = |item: usize| (item / row_length) as u64 * vectors_in_row + (item % row_length / lanes) as u64;
        self.bind(Fact::Frame, Form::pattern(frame, block, |item| (vector_of(item) * frame_bytes) as i64));
        self.bind(Fact::Lane, Form::pattern(lane, block, |item| (item % lanes) as i64));
        segment.recomputed.iter().for_each(|&value| self.widen_node(value));
    }
}
