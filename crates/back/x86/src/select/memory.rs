//! Loads and stores of scalars and of consecutive lanes.

use cruller_ir::{Flags, Node, Op, Scalar, Scope};

use super::convert::extension;
use super::write::{by_width, general};
use super::{Operand, Selector, lane_of};
use crate::machine::{Action, Address, Inst, Kind, Reg, Size};
use crate::opcode::*;

impl Selector<'_> {
    /// Selects a node that reads or writes memory, and gives its result if it has one.
    pub(super) fn access(&mut self, node: &Node) -> Option<Operand> {
        let scalar = lane_of(node.ty);
        match (node.op, &node.args[..]) {
            (Op::Call(callee), args) => self.call(callee, args),
            (Op::Fence(Scope::Device), _) => self.put(Inst::new(Action::MFENCE)),
            // A work-group runs on one thread.
            (Op::Fence(_), _) => {}
            (Op::Load(_), &[pointer]) => {
                let address = self.address(pointer);
                return Some(self.load(scalar, node.ty.is_vector(), address));
            }
            (Op::Store(align), &[pointer, value]) => {
                let (address, data) = (self.address(pointer), self.operand(value));
                match self.foldable(value) {
                    _ if node.flags.contains(Flags::STREAMING) && data.is_vector && data.scalar.bits() >= 32 => {
                        self.stream(address, data, align);
                    }
                    Some((Op::FConvert, &[floats])) if data.is_vector && data.scalar == Scalar::F16 => {
                        match self.operand(floats) {
                            floats @ Operand { scalar: Scalar::F32, .. } => {
                                self.put(Inst::op(CVTPS2PH, self.full()).a(floats.reg()).at(address));
                            }
                            _ => self.store(address, data),
                        }
                    }
                    _ => self.store(address, data),
                }
            }
            (Op::MaskedLoad, &[pointer, mask]) => {
                let (address, mask) = (self.address(pointer), self.operand(mask));
                return self.masked_load(scalar, address, mask);
            }
            (Op::MaskedStore, &[pointer, value, mask]) => {
                let (address, data, mask) = (self.address(pointer), self.operand(value), self.operand(mask));
                self.masked_store(address, data, mask);
            }
            (Op::Gather(scale), &[pointer, indices, mask]) => {
                let lanes = self.lane_addresses(pointer, indices, scale, mask);
                return Some(self.gather(scalar, lanes));
            }
            (Op::Scatter(scale), &[pointer, indices, value, mask]) => {
                let (lanes, data) = (self.lane_addresses(pointer, indices, scale, mask), self.operand(value));
                self.scatter(lanes, data);
            }
            (Op::Atomic(atomic), &[pointer, ref operands @ ..]) => {
                return self.atomic(atomic, scalar, pointer, operands);
            }
            (op, _) => panic!("`{op}` should have been lowered before the x86-64 back end"),
        }
        None
    }

    fn part_of(&self, address: Address, part: usize) -> Address {
        address.plus(part as i32 * self.full() as i32)
    }

    pub(super) fn load(&mut self, scalar: Scalar, is_vector: bool, address: Address) -> Operand {
        let shape = Operand { is_vector, ..Operand::scalar(scalar, Reg::NONE) };
        let kind = self.kind_of(scalar, is_vector);
        let inst = match kind {
            _ if scalar.bits() < 32 => return self.load_extended(Op::ZExt, shape, address).as_type(scalar),
            Kind::General => Inst::op(MOV, general(scalar)),
            Kind::Float => Inst::op(MOVUPS.for_floats(shape.is_wide(), true), Size::Xmm),
            _ => Inst::op(MOVUPS, self.full()),
        };
        shape.map(|part| self.make(kind, inst.at(self.part_of(address, part))))
    }

    /// Loads narrow integers, of the type of `shape`, as 32 bits.
    pub(super) fn load_extended(&mut self, op: Op, shape: Operand, address: Address) -> Operand {
        let (kind, size) = if shape.is_vector { (Kind::Vector, self.full()) } else { (Kind::General, Size::Dword) };
        let inst = Inst::op(extension(op, shape.scalar, shape.is_vector), size).at(address);
        shape.as_type(Scalar::I32).map(|_| self.make(kind, inst))
    }

    pub(super) fn store(&mut self, address: Address, mut data: Operand) {
        let inst = match (self.kind(data.reg()), data.scalar.bytes()) {
            (Kind::General, 1) => Inst::op(MOV_STORE_BYTE, Size::Byte),
            (Kind::General, 2) => Inst::op(MOV_STORE, Size::Word),
            (Kind::General, _) => Inst::op(MOV_STORE, general(data.scalar)),
            (Kind::Float, _) => Inst::op(MOVUPS_STORE.for_floats(data.is_wide(), true), Size::Xmm),
            (_, 4..) => Inst::op(MOVUPS_STORE, self.full()),
            (_, bytes) if self.is_avx512() => Inst::op(if bytes == 1 { PMOVDB } else { PMOVDW }, Size::Zmm),
            (_, bytes) => {
                data.regs[0] = self.pack(data);
                Inst::op(if bytes == 1 { MOVUPS_STORE.for_floats(true, true) } else { MOVUPS_STORE }, Size::Xmm)
            }
        };
        self.store_parts(inst, address, data, [Reg::NONE; 2]);
    }

    fn store_parts(&mut self, inst: Inst, address: Address, data: Operand, masks: [Reg; 2]) {
        for (part, mask) in masks.into_iter().enumerate().take(data.parts()) {
            self.put(inst.a(data.regs[part]).at(self.part_of(address, part)).masked(mask));
        }
    }

    /// Stores past the caches, which only an aligned address allows.
    fn stream(&mut self, address: Address, data: Operand, align: u32) {
        let (inst, bytes) = (Inst::op(MOVNTPS, self.full()), self.full() as u32);
        let bypass = |this: &mut Self| this.store_parts(inst, address, data, [Reg::NONE; 2]);
        if align >= bytes {
            return bypass(self);
        }
        let pointer = self.load_address(Scalar::I32, address);
        let low_bits = self.with(Op::And, pointer, (bytes - 1).into());
        let is_aligned = !self.test(low_bits);
        self.either_way(is_aligned, bypass, |this| this.store(address, data));
    }

    fn masked_load(&mut self, scalar: Scalar, address: Address, mask: Operand) -> Option<Operand> {
        let shape = Operand::vector(scalar, Reg::NONE);
        if scalar.bits() >= 32 {
            let opcode = by_width(shape, if self.is_avx512() { [MOVUPS, MOVUPD] } else { [MASKMOVPS, MASKMOVPD] });
            let masks = self.masks_for(mask, shape);
            return Some(shape.map(|part| {
                let inst = Inst::op(opcode, self.full()).at(self.part_of(address, part));
                self.make(Kind::Vector, if self.is_avx512() { inst.zeroing(masks[part]) } else { inst.a(masks[part]) })
            }));
        }
        if self.is_avx512() {
            let inst = Inst::op(extension(Op::ZExt, scalar, true), Size::Zmm).at(address).zeroing(mask.reg());
            return Some(shape.map(|_| self.make(Kind::Vector, inst)));
        }
        let is_full = self.test_all(mask);
        let some_lanes = |this: &mut Self| {
            let lanes = this.consecutive(address, scalar, mask);
            Some(this.gather(scalar, lanes))
        };
        self.either(is_full, |this| Some(this.load(scalar, true, address)), some_lanes)
    }

    fn masked_store(&mut self, address: Address, data: Operand, mask: Operand) {
        let with_masks = |this: &mut Self, opcode| {
            let masks = this.masks_for(mask, data);
            this.store_parts(Inst::op(opcode, this.full()), address, data, masks);
        };
        if self.is_avx512() {
            let opcodes = [PMOVDB, PMOVDW, MOVUPS_STORE, MOVUPD_STORE];
            return with_masks(self, opcodes[data.scalar.bytes().trailing_zeros() as usize]);
        }
        // AVX2's masked store takes AMD's processors many times as long as a plain one.
        let is_full = self.test_all(mask);
        let some_lanes = |this: &mut Self| {
            if data.scalar.bits() >= 32 {
                return with_masks(this, by_width(data, [MASKMOVPS_STORE, MASKMOVPD_STORE]));
            }
            let lanes = this.consecutive(address, data.scalar, mask);
            this.scatter(lanes, data);
        };
        self.either_way(is_full, |this| this.store(address, data), some_lanes);
    }
}
