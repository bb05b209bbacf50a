//! Gathers and scatters. Where there is no instruction for one, its lanes go one at a time.

use cruller_ir::{Op, Scalar, Value};
use smallvec::SmallVec;

use super::write::by_width;
use super::{Operand, Selector};
use crate::machine::{Address, Inst, Kind, Reg, Size, frame};
use crate::opcode::*;

/// An address for each lane of a mask.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    /// With the scale, but no index.
    base: Address,
    indices: Operand,
    mask: Operand,
}

impl Selector<'_> {
    pub(super) fn lane_addresses(&mut self, pointer: Value, indices: Value, scale: u8, mask: Value) -> Lanes {
        let node = &self.function[indices];
        let indices = self.operand(if node.op == Op::SExt && !self.function.ty(node.args[0]).is_bool() {
            node.args[0]
        } else {
            indices
        });
        let base = self.base_address(pointer).indexed(Reg::NONE, scale);
        Lanes { base, indices: self.widen(Op::SExt, indices), mask: self.operand(mask) }
    }

    pub(super) fn consecutive(&mut self, address: Address, scalar: Scalar, mask: Operand) -> Lanes {
        let base = Address::pointer(self.load_address(Scalar::I64, address).reg());
        Lanes { base: base.indexed(Reg::NONE, scalar.bytes() as u8), indices: self.iota(), mask }
    }

    fn is_whole(&self, lanes: Lanes) -> bool {
        self.bits_of(lanes.mask) == Some(1)
    }

    /// The registers of indices and of masks, for each instruction that it takes to move data of this type.
    fn pieces(&mut self, lanes: Lanes, data: Operand) -> SmallVec<[(Address, Reg); 2]> {
        let Lanes { base, indices, mask } = lanes;
        let at = |index| Address { index, ..base };
        if !data.is_wide() && !indices.is_wide() {
            return [(at(indices.reg()), mask.reg())].into_iter().collect();
        }
        let upper = if indices.is_wide() { indices.regs[1] } else { self.upper_half(indices.reg()) };
        let masks = if data.is_wide() || self.is_avx512() || self.is_whole(lanes) {
            self.halves(mask)
        } else {
            [mask.reg(), self.upper_half(mask.reg())]
        };
        [(at(indices.reg()), masks[0]), (at(upper), masks[1])].into()
    }

    pub(super) fn gather(&mut self, scalar: Scalar, lanes: Lanes) -> Operand {
        let zero = self.constant(scalar, true, 0);
        let is_quick_by_lane = self.is_whole(lanes) && !self.is_avx512();
        if scalar.bits() == 8 && lanes.base.scale == 1 && !lanes.indices.is_wide() && !is_quick_by_lane {
            return self.gather_bytes(lanes).as_type(scalar);
        }
        if scalar.bits() < 32 {
            return self.gather_by_lane(zero, lanes);
        }
        let opcode = by_width(zero, [PGATHERDD, PGATHERDQ]).plus(lanes.indices.is_wide().into());
        let mut parts = [Reg::NONE; 2];
        for (part, (address, mask)) in parts.iter_mut().zip(self.pieces(lanes, zero)) {
            // The instruction clears its mask, and wants three different registers.
            let (mask, initial) = (self.copy(mask), self.copy(zero.reg()));
            *part = self.make(Kind::Vector, Inst::op(opcode, self.full()).tied(initial).at(address).masked(mask));
        }
        if parts[1].is_some() && !zero.is_wide() {
            zero.map(|_| self.join_halves(parts))
        } else {
            Operand::pair(scalar, parts)
        }
    }

    pub(super) fn scatter(&mut self, lanes: Lanes, data: Operand) {
        if !self.is_avx512() || data.scalar.bits() < 32 {
            return self.scatter_by_lane(lanes, data);
        }
        let opcode = by_width(data, [PSCATTERDD, PSCATTERDQ]).plus(lanes.indices.is_wide().into());
        for (part, (address, mask)) in self.pieces(lanes, data).into_iter().enumerate() {
            let reg = if part < data.parts() { data.regs[part] } else { self.upper_half(data.reg()) };
            let mask = self.copy(mask);
            self.put(Inst::op(opcode, Size::Zmm).a(reg).at(address).masked(mask));
        }
    }

    /// Gathers the aligned word around each byte, which is on the same page.
    fn gather_bytes(&mut self, lanes: Lanes) -> Operand {
        let start = self.load_address(Scalar::I64, lanes.base);
        let (aligned, skew) = (self.with(Op::And, start, !3), self.with(Op::And, start.as_type(Scalar::I32), 3));
        let skew = self.splat(skew);
        let offsets = self.binary(Op::IAdd, lanes.indices, skew);
        let indices = self.with(Op::And, offsets, !3);
        let words = self.gather(Scalar::I32, Lanes { base: Address::pointer(aligned.reg()), indices, ..lanes });
        let bits = self.with(Op::Shl, offsets, 3);
        self.binary(Op::LShr, words, bits)
    }

    fn gather_by_lane(&mut self, zero: Operand, lanes: Lanes) -> Operand {
        let mut loaded = SmallVec::<[Operand; 16]>::new();
        self.each_lane(lanes, |this, address, _| loaded.push(this.load(zero.scalar, false, address)));
        let vector = self.construct_vector(&loaded);
        if self.is_whole(lanes) { vector } else { self.select(lanes.mask, vector, zero) }
    }

    fn scatter_by_lane(&mut self, lanes: Lanes, data: Operand) {
        let source = self.park(data, 1);
        let scalar = Scalar::int(data.scalar.bits()).expect("memory holds no bool");
        self.each_lane(lanes, |this, address, lane| {
            let element = this.load(scalar, false, source.step(lane));
            this.store(address, element);
        });
    }

    /// Writes code for each lane, the lowest first. Those outside the mask get an address in the frame, since a branch
    /// on each would often be mispredicted.
    fn each_lane(&mut self, lanes: Lanes, mut access: impl FnMut(&mut Self, Address, i32)) {
        let (base, mut indices) = (lanes.base, lanes.indices);
        if !self.is_whole(lanes) {
            let [start, elsewhere] = [base, Address::frame(frame::MOVES)].map(|address| {
                let pointer = self.load_address(Scalar::I64, address);
                self.splat(pointer)
            });
            let wide = if indices.is_wide() { indices } else { self.convert(Op::SExt, indices, Scalar::I64) };
            let offsets = self.with(Op::Shl, wide, base.scale.ilog2().into());
            let pointers = self.binary(Op::IAdd, start, offsets);
            indices = self.select(lanes.mask, pointers, elsewhere);
        }
        let parked = self.park(indices, 0);
        for lane in 0..self.isa.lanes().into() {
            let opcode = if indices.is_wide() { MOV } else { MOVSXD };
            let index = self.make(Kind::General, Inst::op(opcode, Size::Qword).at(parked.step(lane)));
            access(self, if self.is_whole(lanes) { Address { index, ..base } } else { Address::pointer(index) }, lane);
        }
    }
}
