//! Moves single lanes into and out of vectors.

use cruller_ir::{Op, Scalar};
use smallvec::SmallVec;

use super::write::{by_width, general};
use super::{Operand, Selector};
use crate::machine::{Address, Inst, Kind, Reg, Size, frame};
use crate::opcode::*;

impl Selector<'_> {
    pub(super) fn splat(&mut self, a: Operand) -> Operand {
        if let Some(bits) = self.bits_of(a) {
            return self.constant(a.scalar, true, bits);
        }
        if a.scalar == Scalar::Bool {
            let ones = self.convert(Op::SExt, a, Scalar::I32);
            return if self.is_avx512() { self.mask_from_bits(ones) } else { self.splat(ones).as_type(Scalar::Bool) };
        }
        let inst = if self.kind(a.reg()) == Kind::General && self.is_avx512() {
            Inst::op(by_width(a, [PBROADCAST_GENERAL, PBROADCASTQ_GENERAL]), self.full()).b(a.reg())
        } else {
            let float = self.bitcast(a, if a.is_wide() { Scalar::F64 } else { Scalar::F32 });
            Inst::op(by_width(a, [BROADCASTSS, BROADCASTSD]), self.full()).b(float.reg())
        };
        self.broadcast(a.scalar, inst)
    }

    /// A vector whose registers are all what one instruction makes.
    pub(super) fn broadcast(&mut self, scalar: Scalar, inst: Inst) -> Operand {
        let reg = self.make(Kind::Vector, inst);
        Operand::vector(scalar, reg).map(|_| reg)
    }

    pub(super) fn extract(&mut self, whole: Operand, lane: u32) -> Operand {
        let bytes = whole.scalar.bytes().max(4);
        let (part, offset) = (lane * bytes / self.full() as u32, lane * bytes % self.full() as u32);
        if whole.scalar == Scalar::Bool {
            let index = self.constant(Scalar::I32, false, lane.into());
            return self.extract_dynamic(whole, index);
        }
        let mut reg = whole.regs[part as usize];
        if offset >= 16 {
            reg = self.make(Kind::Vector, Inst::op(EXTRACTF128, self.full()).a(reg).immediate(offset as i32 / 16));
        }
        let (kind, offset) = (self.kind_of(whole.scalar, false), offset as i32 % 16);
        let inst = match (kind, offset) {
            (Kind::General, 0) => return self.first_lane(whole.scalar, reg),
            (Kind::General, _) => Inst::op(PEXTRD, general(whole.scalar)).a(reg).immediate(offset / bytes as i32),
            (_, 0) => Inst::op(MOVUPS, Size::Xmm).b(reg),
            _ => Inst::op(PSHUFD, Size::Xmm).b(reg).immediate(0b11_10_01_00 >> (offset / 2)),
        };
        Operand::scalar(whole.scalar, self.make(kind, inst))
    }

    /// Which lane a scalar index names, as 32 bits with zeros above.
    fn lane_index(&mut self, index: Operand) -> Operand {
        let last = u64::from(self.isa.lanes() - 1);
        match self.bits_of(index) {
            Some(bits) => self.constant(Scalar::I32, false, bits & last),
            None => self.with(Op::And, index.as_type(Scalar::I32), last),
        }
    }

    pub(super) fn extract_dynamic(&mut self, whole: Operand, index: Operand) -> Operand {
        let lane = self.lane_index(index);
        if whole.scalar == Scalar::Bool {
            let bits = self.mask_to_bits(whole);
            let shifted = self.binary(Op::LShr, bits, lane);
            return self.with(Op::And, shifted, 1).as_type(Scalar::Bool);
        }
        let lanes = self.park(whole, 0);
        self.load(whole.scalar, false, Address { index: lane.reg(), ..lanes })
    }

    /// Stores a vector in one of the frame's scratch areas. The address is scaled to step from lane to lane.
    pub(super) fn park(&mut self, whole: Operand, area: usize) -> Address {
        let address = Address::frame(frame::SCRATCH[area]);
        self.store(address, if whole.is_wide() { whole } else { whole.as_type(Scalar::I32) });
        address.indexed(Reg::NONE, if whole.is_wide() { 8 } else { 4 })
    }

    pub(super) fn insert(&mut self, whole: Operand, part: Operand, lane: u32) -> Operand {
        let everywhere = self.splat(part);
        if self.kind(whole.reg()) == Kind::Mask {
            let lanes: SmallVec<[u64; 16]> = (0..16).map(|other| u64::from(other == lane)).collect();
            let mask = self.constant_lanes(Scalar::Bool, &lanes);
            return self.select(mask, everywhere, whole);
        }
        let words: u32 = if whole.is_wide() { 0b11 << (2 * lane) } else { 1 << lane };
        let lanes = u32::from(self.isa.lanes());
        whole.map(|index| match words >> (index as u32 * lanes) & ((1 << lanes) - 1) {
            0 => whole.regs[index],
            bits => self.blend_words(bits as u16, everywhere.reg(), whole.regs[index]),
        })
    }

    pub(super) fn insert_dynamic(&mut self, whole: Operand, part: Operand, index: Operand) -> Operand {
        let lane = self.lane_index(index);
        let (lane, numbers, everywhere) = (self.splat(lane), self.iota(), self.splat(part));
        let mask = self.binary(Op::IEq, lane, numbers);
        self.select(mask, everywhere, whole)
    }

    /// A vector from its lanes.
    pub(super) fn construct_vector(&mut self, lanes: &[Operand]) -> Operand {
        let scalar = lanes[0].scalar;
        if lanes[0].is_vector {
            return lanes[0];
        }
        if scalar == Scalar::Bool {
            let numbers: SmallVec<[Operand; 16]> = lanes.iter().map(|lane| lane.as_type(Scalar::I32)).collect();
            let numbers = self.construct_vector(&numbers);
            return self.with(Op::INe, numbers, 0);
        }
        let (int, size) = (if scalar.bits() == 64 { Scalar::I64 } else { Scalar::I32 }, general(scalar));
        let shape = Operand::vector(scalar, Reg::NONE);
        let mut quarters = lanes.chunks(16 / size as usize);
        shape.map(|_| {
            let mut whole = Reg::NONE;
            for (quarter, position) in quarters.by_ref().take(self.full() as usize / 16).zip(0..) {
                let mut reg = Reg::NONE;
                for (&lane, index) in quarter.iter().zip(0..) {
                    let lane = self.bitcast(lane, int).reg();
                    let inst = Inst::op(if index == 0 { MOVD_TO_VECTOR } else { PINSRD }, size);
                    reg = self.make(Kind::Vector, inst.a(reg).b(lane).immediate(index));
                }
                whole = if position == 0 { reg } else { self.op2_immediate(INSERTF128, whole, reg, position) };
            }
            whole
        })
    }

    /// Does an op that has no vector form on each lane in turn.
    pub(super) fn lane_by_lane(&mut self, op: Op, to: Scalar, args: &[Operand]) -> Operand {
        let parked: SmallVec<[_; 2]> =
            args.iter().zip(0..).map(|(&arg, area)| (arg.scalar, self.park(arg, area))).collect();
        let count = self.isa.lanes();
        let lane = |lane| {
            let load = |&(scalar, at): &(Scalar, Address)| self.load(scalar, false, at.step(lane));
            let args: SmallVec<[Operand; 2]> = parked.iter().map(load).collect();
            self.apply(op, to, &args)
        };
        let lanes: SmallVec<[Operand; 16]> = (0..i32::from(count)).map(lane).collect();
        self.construct_vector(&lanes)
    }
}
