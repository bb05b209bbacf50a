//! Addresses, and accesses to scalars and whole vectors.

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, types};
use cruller_ir::Scalar::{I32, I64};
use cruller_ir::{Atomic, Node, Op, Scope, Value};

use super::Translator;
use super::operand::{Kind, Known, Operand, REGISTER_BYTES};

/// An access stays inside its object, at any alignment.
const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();
/// What Cranelift aligns a frame to.
const FRAME_ALIGNMENT: u32 = 16;

#[rustfmt::skip]
const ATOMICS: [(Atomic, AtomicRmwOp); 9] = [
    (Atomic::Exchange, AtomicRmwOp::Xchg), (Atomic::Add, AtomicRmwOp::Add),
    (Atomic::And, AtomicRmwOp::And), (Atomic::Or, AtomicRmwOp::Or), (Atomic::Xor, AtomicRmwOp::Xor),
    (Atomic::SMin, AtomicRmwOp::Smin), (Atomic::SMax, AtomicRmwOp::Smax),
    (Atomic::UMin, AtomicRmwOp::Umin), (Atomic::UMax, AtomicRmwOp::Umax),
];

/// A pointer, and an offset that an instruction can hold.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Operand,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Operand) -> Self {
        Self { base, offset: 0 }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as i32, ..self }
    }
}

impl Translator<'_> {
    /// Writes a node that reads or writes memory, and gives its result if it has one.
    pub(super) fn access(&mut self, node: &Node) -> Option<Operand> {
        let kind = Kind::of(node.ty);
        match (node.op, &node.args[..]) {
            (Op::Call(callee), args) => self.call(callee, args),
            (Op::Fence(Scope::Device), _) => _ = self.cursor.ins().fence(),
            // A work-group runs on one thread.
            (Op::Fence(_), _) => {}
            (Op::Load(_) | Op::Atomic(Atomic::Load), &[pointer]) => {
                let address = self.address(pointer);
                return Some(self.load(kind, address));
            }
            (Op::Store(_) | Op::Atomic(Atomic::Store), &[pointer, value]) => {
                let (address, data) = (self.address(pointer), self.operand(value));
                self.store(address, data);
            }
            (Op::MaskedLoad, &[pointer, mask]) => {
                let (address, mask) = (self.address(pointer), self.operand(mask));
                return Some(self.masked_load(kind, address, mask));
            }
            (Op::MaskedStore, &[pointer, value, mask]) => {
                let (address, data, mask) = (self.address(pointer), self.operand(value), self.operand(mask));
                self.masked_store(address, data, mask);
            }
            (Op::Gather(scale), &[pointer, indices, mask]) => {
                let (addresses, mask) = (self.lane_addresses(pointer, indices, scale), self.operand(mask));
                return Some(self.gather(kind, addresses, mask));
            }
            (Op::Scatter(scale), &[pointer, indices, value, mask]) => {
                let (addresses, mask) = (self.lane_addresses(pointer, indices, scale), self.operand(mask));
                let data = self.operand(value);
                self.scatter(addresses, data, mask);
            }
            (Op::Atomic(atomic), &[pointer, ref operands @ .., last]) => {
                let (pointer, last) = (self.operand(pointer), self.operand(last));
                let expected = operands.first().map(|&expected| self.operand(expected));
                return Some(self.atomic(atomic, pointer, expected, last));
            }
            (op, _) => panic!("`{op}` should have been lowered before the portable back end"),
        }
        None
    }

    pub(super) fn address(&mut self, pointer: Value) -> Address {
        let node = &self.function[pointer];
        if let (Op::PtrAdd, &[base, offset]) = (node.op, &node.args[..])
            && let Some(offset) = self.function.as_signed(offset).filter(|offset| offset.unsigned_abs() >> 30 == 0)
        {
            return Address { base: self.operand(base), offset: offset as i32 };
        }
        Address::at(self.operand(pointer))
    }

    /// `scale` is a power of two.
    pub(super) fn indexed(&mut self, address: Address, index: Operand, scale: u32) -> Address {
        let bytes = if scale == 1 { index } else { self.with(Op::Shl, index, scale.ilog2().into()) };
        Address { base: self.binary(Op::IAdd, address.base, bytes), ..address }
    }

    pub(super) fn allocate(&mut self, size: u32, align: u32) -> Operand {
        let slot = self.new_slot(size + align.saturating_sub(FRAME_ALIGNMENT));
        let start = Operand::single(I64, self.cursor.ins().stack_addr(types::I64, slot, 0));
        if align <= FRAME_ALIGNMENT {
            return start;
        }
        let beyond = self.with(Op::IAdd, start, (align - 1).into());
        self.with(Op::And, beyond, u64::from(align).wrapping_neg())
    }

    fn new_slot(&mut self, size: u32) -> StackSlot {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, FRAME_ALIGNMENT.ilog2() as u8);
        self.cursor.func.create_sized_stack_slot(data)
    }

    /// Room for any vector, which holds nothing from one node to the next.
    pub(super) fn spare_memory(&mut self) -> Address {
        let slot = self.spare.unwrap_or_else(|| self.new_slot(2 * REGISTER_BYTES as u32));
        self.spare = Some(slot);
        Address::at(Operand::single(I64, self.cursor.ins().stack_addr(types::I64, slot, 0)))
    }

    pub(super) fn load(&mut self, kind: Kind, address: Address) -> Operand {
        let (base, offset) = (address.base.value(), address.offset);
        let loaded = self.by_part(kind, |this, part| match (kind.scalar.bytes(), kind.is_vector) {
            (1, false) => this.cursor.ins().uload8(types::I32, FLAGS, base, offset),
            (2, false) => this.cursor.ins().uload16(types::I32, FLAGS, base, offset),
            (1, true) => {
                let word = this.cursor.ins().load(types::I32, FLAGS, base, offset);
                let words = this.cursor.ins().scalar_to_vector(types::I32X4, word);
                let bytes = this.cast(types::I8X16, words);
                let shorts = this.cursor.ins().uwiden_low(bytes);
                this.cursor.ins().uwiden_low(shorts)
            }
            (2, true) => this.cursor.ins().uload16x4(FLAGS, base, offset),
            _ => {
                // Without AVX, which FMA implies, Cranelift 0.135 folds a load into `cmpps` even if it is not aligned.
                // A cast in between prevents that.
                let is_shielded = kind.is_vector && !this.isa.has_native_fma();
                let ty = if is_shielded { types::I8X16 } else { kind.register() };
                let loaded = this.cursor.ins().load(ty, FLAGS, base, address.plus(part * REGISTER_BYTES).offset);
                this.cast(kind.register(), loaded)
            }
        });
        if kind.is_narrow() { Operand { known: Known::Clean, ..loaded } } else { loaded }
    }

    pub(super) fn store(&mut self, address: Address, data: Operand) {
        let (base, offset, size) = (address.base.value(), address.offset, data.kind.scalar.bytes() as usize);
        match (size, data.kind.is_vector) {
            (1, false) => _ = self.cursor.ins().istore8(FLAGS, data.value(), base, offset),
            (2, false) => _ = self.cursor.ins().istore16(FLAGS, data.value(), base, offset),
            (1 | 2, true) => {
                let kind = Kind::vector(if size == 1 { I32 } else { I64 });
                let packed = self.pick_bytes(kind, data.parts, |byte| (byte / size * 4 + byte % size) % REGISTER_BYTES);
                let first = self.cursor.ins().extractlane(packed, 0);
                self.cursor.ins().store(FLAGS, first, base, offset);
            }
            _ => {
                for (part, &register) in data.registers().iter().enumerate() {
                    self.cursor.ins().store(FLAGS, register, base, address.plus(part * REGISTER_BYTES).offset);
                }
            }
        }
    }

    /// An atomic that reads and writes. Gives the old value.
    fn atomic(&mut self, atomic: Atomic, pointer: Operand, expected: Option<Operand>, operand: Operand) -> Operand {
        let (kind, direct) =
            (operand.kind.with_scalar(operand.kind.word()), ATOMICS.iter().find(|row| row.0 == atomic));
        let old = match (direct, expected, atomic.combiner()) {
            (Some(&(_, op)), ..) => {
                let bits = self.bitcast(operand, kind.scalar).value();
                Operand::single(
                    kind.scalar,
                    self.cursor.ins().atomic_rmw(kind.register(), FLAGS, op, pointer.value(), bits),
                )
            }
            (_, Some(expected), _) => self.compare_exchange(pointer, expected, operand),
            (.., op) => {
                let (head, first) = (self.new_block(), self.load(kind, Address::at(pointer)));
                let seen = self.add_parameter(head, kind);
                self.jump(head, &[first]);
                self.enter(head);
                let old = self.bitcast(seen, operand.kind.scalar);
                let new = self.binary(op.expect("the other atomics combine"), old, operand);
                let found = self.compare_exchange(pointer, seen, new);
                let has_changed = self.binary(Op::INe, found, seen);
                let [again, done] = self.fork(has_changed);
                self.enter(again);
                self.jump(head, &[found]);
                self.enter(done);
                found
            }
        };
        self.bitcast(old, operand.kind.scalar)
    }

    /// Gives the bits that it found.
    fn compare_exchange(&mut self, pointer: Operand, expected: Operand, new: Operand) -> Operand {
        let word = new.kind.word();
        let [expected, new] = [expected, new].map(|operand| self.bitcast(operand, word).value());
        Operand::single(word, self.cursor.ins().atomic_cas(FLAGS, pointer.value(), expected, new))
    }
}
