//! Runs the trips of one item's loop in the lanes of vectors.
//!
//! ```text
//! loop (%i = %from) {                 %rest = loop (%i = %from) {
//!   if %i >= %to { break }              if %i + 15 >= %to { break %i }
//!   store %q[%i], load %p[%i]   =>      store %q[%i..%i + 16], load %p[%i..%i + 16]
//!   yield %i + 1                        yield %i + 16
//! }                                   }
//!                                     the loop as it was, from %rest
//! ```

use cruller_ir::{Exit, Op, Region, Scalar, Type, Value};

use super::form::Form;
use super::{Vectors, Widener};
use crate::sweep::{Role, Sweep, neutral};
use crate::{Block, Remark};

/// Bodies up to this size run two vectors at once.
const SHORT_BODY: usize = 40;

impl Widener<'_, '_> {
    /// A loop for whole blocks of trips. Gives the parameters of the first trip that is left.
    pub(super) fn widen_sweep(&mut self, region: Region, sweep: &Sweep, initial: &[Value]) -> Vec<Value> {
        self.remark(Remark::VectorLoop);
        let (source, label) = (&self.source[region], self.b.add_label());
        let block =
            Block { columns: 1 + u32::from(source.nodes.len() <= SHORT_BODY), ..Block::single(self.program.lanes) };
        let outer = std::mem::take(&mut self.flow);
        self.enter_block(block);

        // A counter stays one scalar, and a total has a part in each lane.
        let length = |role: &Role| if let Role::Counter(_) = role { 1 } else { block.vectors() };
        let mut args = Vec::new();
        for (role, &first) in sweep.roles.iter().zip(initial) {
            let start = if let &Role::Total(op) = role { self.neutral_vector(op, self.b.ty(first)) } else { first };
            args.extend(std::iter::repeat_n(start, length(role)));
        }
        let types: Vec<Type> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        let body = self.b.open_loop(&types);
        let params = self.b[body].params.clone();
        let parts = |flat: &[Value]| -> Vec<Vectors> {
            let mut rest = flat.iter().copied();
            sweep.roles.iter().map(|role| rest.by_ref().take(length(role)).collect()).collect()
        };
        for ((role, &param), own) in sweep.roles.iter().zip(&source.params).zip(parts(&params)) {
            match *role {
                Role::Counter(step) => self.hold_form(param, self.run_of(own[0], step)),
                Role::Total(_) => self.hold_vectors(param, &own),
            }
        }
        self.leave_unless_all_stay(region, sweep.exit, Exit::breaking(label, &params));
        source.nodes[sweep.exit.position + 1..].iter().for_each(|&value| self.widen_node(value));
        let mut next = Vec::new();
        for ((role, &value), own) in sweep.roles.iter().zip(&source.exit.values).zip(parts(&params)) {
            match *role {
                Role::Counter(step) => {
                    next.push(self.b.with_constant(Op::IAdd, own[0], (step as u64).wrapping_mul(block.items() as u64)));
                }
                Role::Total(_) => next.extend(self.vectors(value)),
            }
        }
        self.b.close(Exit::yielding(&next));
        let results = self.b.add_loop(label, &args, body, &types);

        let finish = |((role, &first), own): ((&Role, &Value), Vectors)| match *role {
            Role::Counter(_) => own[0],
            Role::Total(op) => {
                let total = own[1..].iter().fold(own[0], |total, &vector| self.b.binary(op, total, vector));
                let running = self.running_totals(op, total);
                let last = self.b.lane(running, block.lanes - 1);
                self.b.binary(op, first, last)
            }
        };
        let rest = sweep.roles.iter().zip(initial).zip(parts(&results)).map(finish).collect();
        (self.flow, self.block) = (outer, Block::SCALAR);
        rest
    }

    /// The values that a counter takes in the trips of a block.
    fn run_of(&self, first: Value, step: i64) -> Form {
        let scalar = self.b.ty(first).scalar().unwrap_or(Scalar::I64);
        Form::pattern(first, self.block, |trip| scalar.signed((step as u64).wrapping_mul(trip as u64) & scalar.mask()))
    }

    /// A vector of elements of type `ty` that `op` leaves other values alone with.
    pub(super) fn neutral_vector(&mut self, op: Op, ty: Type) -> Value {
        let bits = neutral(op, 8 * ty.bytes()).expect("the op makes totals");
        let ty = self.vector_type(ty);
        self.b.constant(ty, bits)
    }

    /// Combines each lane with all those below it.
    pub(super) fn running_totals(&mut self, op: Op, vector: Value) -> Value {
        (0..self.block.lanes.ilog2()).fold(vector, |running, step| {
            let earlier = self.moved_up(op, running, 1 << step);
            self.b.binary(op, running, earlier)
        })
    }

    /// Moves the lanes up, with the neutral element of `op` below them.
    pub(super) fn moved_up(&mut self, op: Op, vector: Value, by: usize) -> Value {
        let (ty, lanes) = (self.b.ty(vector), self.block.lanes as usize);
        let neutral = self.neutral_vector(op, ty.with_lanes(1));
        let indices = self.pattern(Scalar::I32, |lane| (lanes + lane - by) as u64);
        self.b.emit(Op::Shuffle, ty, &[neutral, vector, indices])
    }
}
