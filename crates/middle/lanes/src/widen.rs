//! Turns the code for one item into code for a block of items.
//!
//! ```text
//! %i = iadd %base, %x              %i0 = iadd %base, %first_x         a form: one scalar, plus 0, 1, 2, ...
//! %a = gather.4 %p, %i      =>     %a0 = load %p + 4 * %i0            two vectors
//! %b = fmul %a, %k                 %a1 = load %p + 4 * %i0 + 64
//!                                  %b0 = fmul %a0, splat %k
//!                                  %b1 = fmul %a1, splat %k
//! ```
//!
//! It evaluates the source symbolically. Each value is one scalar, a [`Form`] or a vector for each vector of the block,
//! and the simplifier that takes the output shares what is the same between rows or columns.

mod atomic;
mod call;
mod control;
mod form;
mod halves;
mod infer;
mod interleaved;
mod irregular;
mod items;
mod mask;
mod memory;
mod permute;
mod quotient;
mod route;
mod sweep;
mod table;

use std::cell::OnceCell;

use cruller_ir::{EntityRef, EntitySet, Function, Module, Op, Properties, Scalar, Scope, Space, Type, Value, Values};
use cruller_opt::{Simplifier, Style};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fields::Fields;
use crate::packs::{Packs, find_packs};
use crate::routine::{Callees, Routine};
use crate::segment::Segment;
use crate::stride::Strides;
use crate::{Block, Remark, Report, Shape, Tactics, Variance};
use form::Form;
pub(crate) use items::widen_kernel;

/// One value for each vector of the block.
type Vectors = SmallVec<[Value; 16]>;

/// What the functions of one kernel share.
struct Program<'a> {
    shape: &'a Shape,
    /// Of the processor's vectors.
    lanes: u32,
    tactics: Tactics,
    callees: &'a Callees,
    /// The private memory of one vector.
    frame_bytes: u64,
    /// The kernel's parameters for the buffers that are written past the caches.
    streamed: Values,
    module: Module,
    report: Report,
    instances: call::Instances,
}

/// How the block holds a value of the source.
#[derive(Clone, Copy)]
enum Held {
    Nowhere,
    Uniform(Value),
    /// An index into [`Widener::forms`].
    Form(u32),
    /// Where its vectors start in [`Widener::pool`].
    Vectors(u32),
}

struct Widener<'a, 'p> {
    program: &'p mut Program<'a>,
    routine: &'p Routine,
    source: &'p Function,
    variance: &'p Variance,
    fields: &'p Fields,
    /// In the order of their labels.
    segments: &'p [Segment],
    /// Along the first axis, for the few functions that need them.
    strides: OnceCell<Strides>,
    /// The values of the source that have a use, likewise.
    used: OnceCell<EntitySet<Value>>,
    b: Simplifier,
    block: Block,
    held: Vec<Held>,
    forms: Vec<form::Entry>,
    pool: Vec<Value>,
    flow: mask::Flow,
    /// Conditions of the source that are known for the whole block.
    assumed: Vec<(Value, bool)>,
    /// Loads that happened with an earlier field.
    loaded_ahead: Vec<Value>,
    /// Of the fields that were loaded as windows.
    origins: FxHashMap<Value, interleaved::Origin>,
    packs: Packs,
    /// Whether anything is stored or carried as records, and so may want its loads that way.
    keeps_records: bool,
    items: Option<items::Loops>,
}

impl<'a, 'p> Widener<'a, 'p> {
    fn new(
        program: &'p mut Program<'a>,
        routine: &'p Routine,
        variance: &'p Variance,
        fields: &'p Fields,
        output: Function,
    ) -> Self {
        let source = &routine.function;
        let mut b = Simplifier::with_style(output, Style::Machine, source.nodes.len() * 4);
        let is_quick = program.shape.is_brief || program.shape.width == 1 || fields.lengths().next().is_none();
        let packs = if is_quick { Packs::default() } else { find_packs(routine, variance, fields) };
        Self {
            keeps_records: !is_quick
                && (!packs.carried.is_empty() || !packs.blended.is_empty() || fields.has_stores(source)),
            packs,
            fields,
            flow: mask::Flow::new(&[b.constant(Type::BOOL, 1)]),
            program,
            routine,
            source,
            variance,
            segments: &[],
            strides: OnceCell::new(),
            used: OnceCell::new(),
            b,
            block: Block::SCALAR,
            held: vec![Held::Nowhere; source.nodes.len()],
            forms: Vec::new(),
            pool: Vec::new(),
            assumed: Vec::new(),
            loaded_ahead: Vec::new(),
            origins: FxHashMap::default(),
            items: None,
        }
    }

    /// Whether a value may differ between the items of the block, as far as is known before it is computed.
    fn may_vary(&self, value: Value) -> bool {
        self.variance.of(value).intersects(self.block.axes())
    }

    fn remark(&mut self, remark: Remark) {
        self.program.report.remarks.insert((self.b.location, remark));
    }

    fn vector_type(&self, ty: Type) -> Type {
        machine_type(ty).with_lanes(self.block.lanes as u8)
    }

    fn held(&mut self, value: Value) -> Held {
        if let Held::Nowhere = self.held[value.index()] {
            let node = &self.source[value];
            debug_assert!(node.op.is(Properties::FLOATING), "{value} ({}) is used before it is computed", node.op);
            self.held[value.index()] = Held::Uniform(self.b.floating(node.op, machine_type(node.ty)));
        }
        self.held[value.index()]
    }

    fn as_scalar(&mut self, value: Value) -> Option<Value> {
        match self.held(value) {
            Held::Uniform(scalar) => Some(scalar),
            _ => None,
        }
    }

    fn scalar(&mut self, value: Value) -> Value {
        self.as_scalar(value).expect("a value that cannot vary is held as a scalar")
    }

    fn splat(&mut self, scalar: Value) -> Value {
        let ty = self.vector_type(self.b.ty(scalar));
        if ty.is_vector() { self.b.emit(Op::Splat, ty, &[scalar]) } else { scalar }
    }

    fn vectors(&mut self, value: Value) -> Vectors {
        let count = self.block.vectors();
        match self.held(value) {
            Held::Vectors(start) => Vectors::from_slice(&self.pool[start as usize..][..count]),
            Held::Form(index) => self.materialize(index),
            _ => {
                let scalar = self.scalar(value);
                Vectors::from_elem(self.splat(scalar), count)
            }
        }
    }

    fn hold_scalar(&mut self, value: Value, scalar: Value) {
        self.held[value.index()] = Held::Uniform(scalar);
    }

    fn hold_vectors(&mut self, value: Value, vectors: &[Value]) {
        if self.block.lanes == 1 {
            return self.hold_scalar(value, vectors[0]);
        }
        self.held[value.index()] = Held::Vectors(self.pool.len() as u32);
        self.pool.extend(vectors);
    }

    /// Widens a node that is no construct.
    fn widen_node(&mut self, value: Value) {
        let node = &self.source[value];
        (self.b.location, self.b.flags) = (node.location, node.flags);
        match node.op {
            Op::PtrToInt | Op::IntToPtr | Op::SpaceCast => self.held[value.index()] = self.held(node.args[0]),
            Op::Gather(_) | Op::Scatter(_) => self.widen_access(value),
            Op::Atomic(atomic) => self.widen_atomic(value, atomic),
            Op::Call(callee) => self.widen_call(value, callee),
            Op::Fence(Scope::Device) => _ = self.b.emit(node.op, Type::Void, &[]),
            // One thread runs a whole group, and a sub-group is one vector.
            Op::Fence(_) | Op::Barrier(_) => {}
            Op::SubgroupBallot => self.widen_ballot(value),
            Op::SubgroupShuffle => {
                let vectors = self.compute_vectors(value);
                self.hold_vectors(value, &vectors);
            }
            _ => {
                self.widen_pure(value);
                self.finish_blend(value);
            }
        }
    }

    fn widen_pure(&mut self, value: Value) {
        let node = &self.source[value];
        if let Some(args) = node.args.iter().map(|&arg| self.as_scalar(arg)).collect::<Option<Values>>() {
            let scalar = self.b.emit(machine_op(node.op), machine_type(node.ty), &args);
            return self.hold_scalar(value, scalar);
        }
        match self.infer_form(value) {
            Some(form) => self.hold_form(value, form),
            None => {
                let vectors = self.compute_vectors(value);
                self.hold_vectors(value, &vectors);
            }
        }
    }

    /// Applies a node's op to the vectors of its operands.
    fn compute_vectors(&mut self, value: Value) -> Vectors {
        if let Some(quotients) = self.divide_by_uniform(value) {
            return quotients;
        }
        let node = &self.source[value];
        let mut operands: SmallVec<[Vectors; 3]> = SmallVec::new();
        for (index, &arg) in node.args.iter().enumerate() {
            operands.push(match self.held(arg) {
                Held::Uniform(condition) if node.op == Op::Select && index == 0 => {
                    Vectors::from_elem(condition, self.block.vectors())
                }
                _ => self.vectors(arg),
            });
        }
        let (op, ty, count) = (machine_op(node.op), self.vector_type(node.ty), self.block.vectors());
        let outer = std::mem::replace(&mut self.b.flags, node.flags);
        let apply = |vector| {
            let args: Values = operands.iter().map(|operand| operand[vector]).collect();
            self.b.emit(op, ty, &args)
        };
        let vectors = (0..count).map(apply).collect();
        self.b.flags = outer;
        vectors
    }

    fn widen_ballot(&mut self, value: Value) {
        let (votes, mask) = (self.vectors(self.source[value].args[0]), self.mask());
        let ballots = votes.iter().zip(&mask).map(|(&vote, &mask)| {
            let counted = self.b.binary(Op::And, vote, mask);
            let bits = self.b.emit(Op::MaskToBits, Type::I32, &[counted]);
            self.b.emit(Op::ZExt, Type::I64, &[bits])
        });
        let ballots: Vectors = ballots.collect();
        self.hold_form(value, Form::by_vector(&ballots, self.block));
    }

    /// An `i64` address and a displacement, as a pointer whose constant part an instruction can absorb.
    fn pointer(&mut self, mut address: Value, mut displacement: i64) -> Value {
        if let (Op::IAdd, &[rest, last]) = (self.b[address].op, &self.b[address].args[..])
            && let Some(constant) = self.b.as_signed(last)
        {
            (address, displacement) = (rest, displacement.wrapping_add(constant));
        }
        let ty = Type::Ptr(Space::Global);
        let pointer = match (self.b[address].op, &self.b[address].args[..]) {
            (Op::IAdd, &[base, offset]) => {
                let base = self.b.emit(Op::IntToPtr, ty, &[base]);
                self.b.binary(Op::PtrAdd, base, offset)
            }
            _ => self.b.emit(Op::IntToPtr, ty, &[address]),
        };
        self.b.offset(pointer, displacement)
    }

    /// A constant vector, given the bits of each lane.
    fn pattern(&mut self, scalar: Scalar, lane: impl FnMut(usize) -> u64) -> Value {
        let lanes: SmallVec<[u64; 16]> = (0..self.block.lanes as usize).map(lane).collect();
        self.b.constant_vector(scalar, &lanes)
    }
}

/// Pointers are integers, so that there can be vectors of them.
fn machine_type(ty: Type) -> Type {
    if let Type::Ptr(_) = ty { Type::I64 } else { ty }
}

fn machine_op(op: Op) -> Op {
    match op {
        Op::PtrAdd => Op::IAdd,
        Op::SubgroupShuffle => Op::Swizzle,
        _ => op,
    }
}
