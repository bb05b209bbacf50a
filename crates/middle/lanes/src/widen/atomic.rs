//! Widens atomics. Items that update one place combine their operands first; others take turns.

use cruller_ir::{Atomic, EntitySet, Exit, Function, Op, Space, Type, Value, Values};

use super::{Vectors, Widener, machine_op, machine_type};
use crate::{Remark, Tactics};

/// The most bytes of a vector.
pub(super) const VECTOR_BYTES: u32 = 128;

#[derive(Clone, Copy)]
struct Update {
    atomic: Atomic,
    ty: Type,
    /// Whether no other thread touches the memory.
    is_plain: bool,
}

enum Operand {
    Uniform(Value),
    /// The address of a vector's lanes, and their type.
    InMemory(Value, Type),
    /// A step of an address, which an instruction does for nothing.
    Computed(Op, Type, Vec<Operand>),
}

impl Widener<'_, '_> {
    pub(super) fn widen_atomic(&mut self, value: Value, atomic: Atomic) {
        self.skip_if_idle();
        let node = &self.source[value];
        let update = Update { atomic, ty: machine_type(node.ty), is_plain: self.is_unshared(node.args[0]) };
        let address = self.as_scalar(node.args[0]);
        if let Some(address) = address.filter(|_| self.block.lanes == 1 || atomic == Atomic::Load) {
            let operands: Values = node.args[1..].iter().map(|&operand| self.scalar(operand)).collect();
            let old = self.update(update, address, &operands);
            return self.hold_scalar(value, old);
        }
        let is_used = self.used.get_or_init(|| used_values(self.source)).contains(value);
        let olds = match address.zip(atomic.combiner().filter(|_| node.ty.is_int())) {
            Some((address, op)) => self.update_together(update, op, address, node.args[1], is_used),
            None => {
                self.remark(Remark::SerialAtomic);
                (0..self.block.vectors())
                    .map(|vector| self.update_in_turn(update, &node.args, vector, is_used))
                    .collect()
            }
        };
        self.hold_vectors(value, &olds);
    }

    /// One thread runs a whole group, and in a serial plan the whole launch.
    fn is_unshared(&self, mut pointer: Value) -> bool {
        while self.source[pointer].op == Op::PtrAdd {
            pointer = self.source[pointer].args[0];
        }
        self.source.ty(pointer) == Type::Ptr(Space::Local)
            || self.program.tactics.contains(Tactics::SERIAL) && self.is_own(pointer)
    }

    /// One scalar update.
    fn update(&mut self, Update { atomic, ty, is_plain }: Update, address: Value, operands: &[Value]) -> Value {
        let pointer = self.pointer(address, 0);
        if !is_plain {
            return self.b.emit(Op::Atomic(atomic), ty, &[&[pointer], operands].concat());
        }
        if atomic == Atomic::Store {
            return self.b.store(pointer, operands[0], 4);
        }
        let old = self.b.load(ty, pointer, 4);
        let new = match (atomic.combiner(), operands) {
            (Some(op), _) => self.b.binary(op, old, operands[0]),
            (None, &[expected, new]) => {
                let is_expected = self.b.compare(Op::IEq, old, expected);
                self.b.select(is_expected, new, old)
            }
            (None, &[new]) => new,
            (None, _) => return old,
        };
        self.b.store(pointer, new, 4);
        old
    }

    /// One update for the block. Each item gets the value that it would have seen had they gone in order.
    fn update_together(&mut self, update: Update, op: Op, address: Value, operand: Value, is_used: bool) -> Vectors {
        let neutral = self.neutral_vector(op, update.ty);
        let (mut total, mut before_each) = (self.b.lane(neutral, 0), Vec::new());
        let operands = self.vectors(operand).into_iter().zip(self.mask());
        let mut counted: Vectors = operands.map(|(operand, mask)| self.b.select(mask, operand, neutral)).collect();
        if !is_used {
            let all = counted[1..].iter().fold(counted[0], |all, &vector| self.b.binary(op, all, vector));
            counted = Vectors::from_elem(neutral, counted.len());
            counted[0] = all;
        }
        for counted in counted {
            let running = self.running_totals(op, counted);
            before_each.push((total, self.moved_up(op, running, 1)));
            let last = self.b.lane(running, self.block.lanes - 1);
            total = self.b.binary(op, total, last);
        }
        let old = self.update(update, address, &[total]);
        let seen = |(before_vector, before_lane)| {
            let at_vector = self.b.binary(op, old, before_vector);
            let at_vector = self.splat(at_vector);
            self.b.binary(op, at_vector, before_lane)
        };
        before_each.into_iter().map(seen).collect()
    }

    /// Updates for each running item of one vector, through memory that a scalar loop can index.
    fn update_in_turn(&mut self, update: Update, args: &[Value], vector: usize, is_used: bool) -> Value {
        let mask = self.mask()[vector];
        let operands: Vec<Operand> = args.iter().map(|&arg| self.lane_operand(arg, vector)).collect();
        let results = is_used.then(|| self.spare_memory());
        let one = |this: &mut Self, lane: Value| {
            let args: Values = operands.iter().map(|operand| this.read_lane(operand, lane)).collect();
            let old = this.update(update, args[0], &args[1..]);
            if let Some(results) = results {
                let pointer = this.element(results, update.ty, lane);
                this.b.store(pointer, old, 4);
            }
        };
        if self.is_full(mask) && update.is_plain {
            for lane in 0..self.block.lanes {
                let lane = self.b.constant(Type::I32, lane.into());
                one(self, lane);
            }
        } else {
            self.for_each_lane(mask, one);
        }
        let ty = self.vector_type(update.ty);
        results.map_or(mask, |results| self.b.load(ty, results, 4))
    }

    /// Readies a value of the source to be read lane by lane.
    fn lane_operand(&mut self, value: Value, vector: usize) -> Operand {
        let node = &self.source[value];
        if let Some(scalar) = self.as_scalar(value) {
            return Operand::Uniform(scalar);
        }
        let is_step = match node.op {
            Op::PtrAdd => self.as_scalar(node.args[0]).is_some(),
            Op::Shl => node.ty == Type::I64 && self.source.as_constant(node.args[1]).is_some(),
            op => matches!(op, Op::ZExt | Op::SExt) && self.source.ty(node.args[0]) == Type::I32,
        };
        if is_step {
            let args = node.args.iter().map(|&arg| self.lane_operand(arg, vector)).collect();
            return Operand::Computed(machine_op(node.op), machine_type(node.ty), args);
        }
        let lanes = self.vectors(value)[vector];
        Operand::InMemory(self.spill(lanes), self.b.ty(lanes).with_lanes(1))
    }

    fn read_lane(&mut self, operand: &Operand, lane: Value) -> Value {
        match *operand {
            Operand::Uniform(scalar) => scalar,
            Operand::InMemory(memory, ty) => {
                let pointer = self.element(memory, ty, lane);
                self.b.load(ty, pointer, 4)
            }
            Operand::Computed(op, ty, ref args) => {
                let args: Values = args.iter().map(|arg| self.read_lane(arg, lane)).collect();
                self.b.emit(op, ty, &args)
            }
        }
    }

    fn element(&mut self, memory: Value, ty: Type, lane: Value) -> Value {
        let bytes = self.scaled(lane, ty.bytes() as u8);
        self.b.binary(Op::PtrAdd, memory, bytes)
    }

    fn for_each_lane(&mut self, mask: Value, body: impl FnOnce(&mut Self, Value)) {
        let (all, label) = (self.b.emit(Op::MaskToBits, Type::I32, &[mask]), self.b.add_label());
        let region = self.b.open_loop(&[Type::I32]);
        let (left, zero) = (self.b[region].params[0], self.b.constant(Type::I32, 0));
        let is_done = self.b.compare(Op::IEq, left, zero);
        self.b.exit_if(is_done, Exit::breaking(label, &[]));
        let lane = self.b.unary(Op::Ctz, left);
        body(self, lane);
        let below = self.b.with_constant(Op::ISub, left, 1);
        let rest = self.b.binary(Op::And, left, below);
        self.b.close(Exit::yielding(&[rest]));
        self.b.add_loop(label, &[all], region, &[]);
    }

    /// Room for one vector, until the open region ends.
    pub(super) fn spare_memory(&mut self) -> Value {
        let memory = self.b.emit(Op::Alloca(VECTOR_BYTES, 64), Type::Ptr(Space::Private), &[]);
        self.b.emit(Op::SpaceCast, Type::Ptr(Space::Global), &[memory])
    }

    fn spill(&mut self, vector: Value) -> Value {
        let memory = self.spare_memory();
        self.b.store(memory, vector, 64);
        memory
    }

    /// Each lane as a scalar. One store and many loads are cheaper than many extractions.
    pub(super) fn lanes_of(&mut self, vector: Value) -> Vectors {
        let (memory, ty) = (self.spill(vector), self.b.ty(vector).with_lanes(1));
        let lanes = 0..self.block.lanes;
        let load = |lane: u32| {
            let pointer = self.b.offset(memory, (lane * ty.bytes()).into());
            self.b.load(ty, pointer, ty.bytes())
        };
        lanes.map(load).collect()
    }
}

fn used_values(function: &Function) -> EntitySet<Value> {
    let operands = function.nodes.values().flat_map(|node| &node.args);
    operands.chain(function.regions.values().flat_map(|region| &region.exit.values)).fold(
        EntitySet::new(),
        |mut used, &value| {
            used.insert(value);
            used
        },
    )
}
