//! Conversions. A type narrower than 32 bits sits in the low bits of a 32-bit lane, with anything above it.

use cruller_ir::Op;
use cruller_ir::Scalar::{self, Bool, F16, F32, F64, I8, I16, I32, I64};

use super::write::general;
use super::{Operand, Selector};
use crate::machine::{Inst, Kind, Reg, Size};
use crate::opcode::*;

/// The conversions of vectors that one instruction does, for each register.
const PACKED: [(Op, Scalar, Scalar, Opcode); 20] = [
    (Op::SToF, I32, F32, CVTDQ2PS),
    (Op::FToS, F32, I32, CVTTPS2DQ),
    (Op::SExt, I32, I64, PMOVSXDQ),
    (Op::ZExt, I32, I64, PMOVZXDQ),
    (Op::FConvert, F32, F64, CVTPS2PD),
    (Op::FConvert, F64, F32, CVTPD2PS),
    (Op::SToF, I32, F64, CVTDQ2PD),
    (Op::SToF, I64, F32, CVTQQ2PS),
    (Op::SToF, I64, F64, CVTQQ2PD),
    (Op::UToF, I32, F32, CVTUDQ2PS),
    (Op::UToF, I32, F64, CVTUDQ2PD),
    (Op::UToF, I64, F32, CVTUQQ2PS),
    (Op::UToF, I64, F64, CVTUQQ2PD),
    (Op::FToS, F32, I64, CVTTPS2QQ),
    (Op::FToS, F64, I32, CVTTPD2DQ),
    (Op::FToS, F64, I64, CVTTPD2QQ),
    (Op::FToU, F32, I32, CVTTPS2UDQ),
    (Op::FToU, F32, I64, CVTTPS2UQQ),
    (Op::FToU, F64, I32, CVTTPD2UDQ),
    (Op::FToU, F64, I64, CVTTPD2UQQ),
];

/// The instruction that extends a narrow integer, or a vector of them, to 32 bits.
pub(super) fn extension(op: Op, from: Scalar, is_vector: bool) -> Opcode {
    let opcodes = match (from.bits(), is_vector) {
        (8, false) => [MOVZX_BYTE, MOVSX_BYTE],
        (8, true) => [PMOVZXBD, PMOVSXBD],
        (_, false) => [MOVZX_WORD, MOVSX_WORD],
        (_, true) => [PMOVZXWD, PMOVSXWD],
    };
    opcodes[usize::from(op == Op::SExt)]
}

impl Selector<'_> {
    pub(super) fn convert(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        match (op, a.scalar, to) {
            (Op::ZExt | Op::SExt, Bool, _) => self.number_from_bool(op, a, to),
            (Op::Trunc, I64, _) if a.is_vector => Operand::vector(to, self.words_at(0, a.regs)),
            (Op::Trunc, ..) => a.as_type(to),
            (Op::FConvert, F16, F32) => self.single_from_half(a),
            (Op::FConvert, F32, F16) => {
                let packed = self.packed_halves(a);
                if a.is_vector {
                    Operand::vector(F16, self.op1(PMOVZXWD, packed))
                } else {
                    self.first_lane(F16, packed)
                }
            }
            (_, I8 | I16 | F16, _) => {
                let wider = match op {
                    Op::SExt | Op::SToF => self.widen(Op::SExt, a),
                    Op::ZExt | Op::UToF => self.widen(Op::ZExt, a),
                    _ => self.single_from_half(a),
                };
                match op {
                    Op::SExt | Op::ZExt if to != I64 => wider.as_type(to),
                    _ => self.convert(if op == Op::UToF { Op::SToF } else { op }, wider, to),
                }
            }
            (_, _, F16) => {
                let single = if op == Op::FConvert { self.round_to_odd(a) } else { self.convert(op, a, F32) };
                self.convert(Op::FConvert, single, F16)
            }
            (_, _, I8 | I16) => self.convert(Op::FToS, a, I32).as_type(to),
            (Op::FToU, _, I32) if self.is_small(a) => self.convert(Op::FToS, a, to),
            _ if a.is_vector => self.convert_vector(op, a, to),
            _ => self.convert_scalar(op, a, to),
        }
    }

    /// Whether a float has been clamped to what a signed conversion can take, as a saturating one does.
    fn is_small(&self, a: Operand) -> bool {
        let Some(mut node) = self.origin(a) else { return false };
        if matches!(node.op, Op::Floor | Op::Ceil | Op::RoundToEven | Op::RoundToZero) {
            node = &self.function[node.args[0]];
        }
        let is_low = |&arg| self.function.as_constant(arg).is_some_and(|bits| a.scalar.float(bits) < 1e9);
        node.op == Op::FMin && node.args.iter().any(is_low)
    }

    /// Extends an integer to 32 bits, if it has fewer.
    pub(super) fn widen(&mut self, op: Op, a: Operand) -> Operand {
        let (from, wide) = (a.scalar, a.as_type(I32));
        match (from.bits(), a.is_vector, op) {
            (32.., ..) => a,
            (_, false, _) => {
                wide.map(|_| self.make(Kind::General, Inst::op(extension(op, from, false), Size::Dword).b(a.reg())))
            }
            (_, true, Op::ZExt) => self.with(Op::And, wide, from.mask()),
            (bits, true, _) => {
                let raised = self.with(Op::Shl, wide, (32 - bits).into());
                self.with(Op::AShr, raised, (32 - bits).into())
            }
        }
    }

    fn number_from_bool(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        if !a.is_vector {
            let one = if to == I64 { self.convert(Op::ZExt, a.as_type(I32), I64) } else { a.as_type(I32) };
            return if op == Op::SExt { self.unary(Op::INeg, one) } else { one }.as_type(to);
        }
        let [set, clear] = [if op == Op::SExt { u64::MAX } else { 1 }, 0].map(|bits| self.constant(to, true, bits));
        if op == Op::SExt && !self.is_avx512() {
            return Operand::pair(to, self.masks_for(a, set));
        }
        self.select(a, set, clear)
    }

    fn convert_scalar(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        let inst = match (op, a.scalar) {
            (Op::ZExt | Op::SExt, _) if let Some(bits) = self.bits_of(a) => {
                return self.constant(to, false, if op == Op::SExt { I32.signed(bits) as u64 } else { bits });
            }
            (Op::ZExt, _) => Inst::op(MOV, Size::Dword),
            (Op::SExt, _) => Inst::op(MOVSXD, Size::Qword),
            (Op::FConvert, from) => Inst::op(if from == F32 { CVTSS2SD } else { CVTSD2SS }, Size::Xmm).a(a.reg()),
            (Op::SToF, from) => {
                let zero = self.constant(to, false, 0);
                Inst::op(if to == F32 { CVTSI2SS } else { CVTSI2SD }, general(from)).a(zero.reg())
            }
            (Op::FToS, from) => Inst::op(if from == F32 { CVTTSS2SI } else { CVTTSD2SI }, general(to)),
            (Op::UToF, I32) => {
                let long = self.convert(Op::ZExt, a, I64);
                return self.convert(Op::SToF, long, to);
            }
            (Op::UToF, _) => return self.float_from_unsigned(a, to),
            _ if to == I32 => return self.convert(Op::FToS, a, I64).as_type(to),
            _ => return self.unsigned_from_float(a, to),
        };
        Operand::scalar(to, self.make(self.kind_of(to, false), inst.b(a.reg())))
    }

    fn convert_vector(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        let row = PACKED.iter().find(|row| (row.0, row.1, row.2) == (op, a.scalar, to) && self.has(row.3));
        match (row, a.is_wide(), to.bits() == 64) {
            (Some(&(.., opcode)), false, true) => Operand::pair(to, self.widen_lanes(opcode, a.reg())),
            (Some(&(.., opcode)), true, false) => {
                let halves = a.regs.map(|reg| self.op1(opcode, reg));
                Operand::vector(to, self.join_halves(halves))
            }
            (Some(&(.., opcode)), ..) => a.map(|part| self.op1(opcode, a.regs[part])).as_type(to),
            (None, false, _) if op == Op::UToF => self.float_from_pieces(op, a, to),
            (None, true, true) if to == F64 => self.float_from_pieces(op, a, to),
            (None, _, false) if to == I32 => self.unsigned_from_float(a, to),
            (None, ..) => self.lane_by_lane(op, to, &[a]),
        }
    }

    /// Applies an instruction that doubles the width of lanes to both halves of a vector.
    pub(super) fn widen_lanes(&mut self, opcode: Opcode, reg: Reg) -> [Reg; 2] {
        [reg, self.upper_half(reg)].map(|half| self.op1(opcode, half))
    }

    /// Converts the upper and lower bits apart, each exactly, so that only their sum is rounded.
    fn float_from_pieces(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        let half = u64::from(a.scalar.bits() / 2);
        let (high, low) = (self.with(Op::LShr, a, half), self.with(Op::And, a, (1 << half) - 1));
        let [high, low] = [(high, op == Op::SToF), (low, false)].map(|(piece, is_signed)| {
            if !a.is_wide() {
                return self.convert(Op::SToF, piece, to);
            }
            // The piece becomes the low bits of 2^52, with a bias if it is signed.
            let magic = F64.float_bits(2f64.powi(52)) | u64::from(is_signed) << 31;
            let biased = self.with(Op::Xor, piece, magic).as_type(F64);
            self.with(Op::FSub, biased, magic)
        });
        let scale = self.float_like(high, 2f64.powi(half as i32));
        self.multiply_add(high, scale, low, [false; 2])
    }

    /// Halves a scalar that has its top bit set, keeping the lowest bit for the rounding.
    fn float_from_unsigned(&mut self, a: Operand, to: Scalar) -> Operand {
        let (half, odd, is_large) = (self.with(Op::LShr, a, 1), self.with(Op::And, a, 1), self.with(Op::SLt, a, 0));
        let half = self.binary(Op::Or, half, odd);
        let signed = self.select(is_large, half, a);
        let float = self.convert(Op::SToF, signed, to);
        let doubled = self.binary(Op::FAdd, float, float);
        self.select(is_large, doubled, float)
    }

    /// The signed conversion gives just the top bit when it overflows, and a second one supplies the rest.
    fn unsigned_from_float(&mut self, a: Operand, to: Scalar) -> Operand {
        let reduced = self.with(Op::FSub, a, a.scalar.float_bits(to.sign_bit() as f64));
        let [small, rest] = [a, reduced].map(|float| self.convert(Op::FToS, float, to));
        let overflowed = self.with(Op::AShr, small, (to.bits() - 1).into());
        let rest = self.binary(Op::And, rest, overflowed);
        self.binary(Op::Or, small, rest)
    }

    /// Narrows a double so that rounding it once more, to a half, gives what rounding directly would.
    fn round_to_odd(&mut self, a: Operand) -> Operand {
        let nearest = self.convert(Op::FConvert, a, F32);
        let back = self.convert(Op::FConvert, nearest, F64);
        let [wanted, got] = [a, back].map(|float| self.unary(Op::FAbs, float));
        let (overshot, is_inexact) = (self.binary(Op::FLt, wanted, got), self.binary(Op::FNe, wanted, got));
        let (step, odd) = (self.convert(Op::SExt, overshot, I32), self.convert(Op::ZExt, is_inexact, I32));
        let bits = self.bitcast(nearest, I32);
        let truncated = self.binary(Op::IAdd, bits, step);
        let bits = self.binary(Op::Or, truncated, odd);
        self.bitcast(bits, F32)
    }

    fn single_from_half(&mut self, a: Operand) -> Operand {
        let packed = if a.is_vector { self.pack(a) } else { self.bitcast(a.as_type(I32), F32).reg() };
        a.map(|_| self.op1(CVTPH2PS, packed)).as_type(F32)
    }

    /// Floats as halves, side by side at the bottom of a register.
    pub(super) fn packed_halves(&mut self, a: Operand) -> Reg {
        let kind = self.kind(a.reg());
        self.make(kind, Inst::op(CVTPS2PH, kind.size(self.isa)).a(a.reg()))
    }

    /// The narrow lanes of a vector, side by side at the bottom of a register.
    pub(super) fn pack(&mut self, a: Operand) -> Reg {
        let bytes = a.scalar.bytes() as usize;
        if self.is_avx512() {
            return self.make(Kind::Vector, Inst::op(if bytes == 1 { PMOVDB } else { PMOVDW }, Size::Zmm).a(a.reg()));
        }
        // Each 128-bit half packs its lanes to where they belong, and clears the rest.
        let source = |byte: usize| match byte % 16 / bytes {
            lane if lane / 4 == byte / 16 => (lane % 4 * 4 + byte % bytes) as u8,
            _ => 0x80,
        };
        let control = self.words(|word| u32::from_le_bytes(std::array::from_fn(|byte| source(4 * word + byte))));
        let low = self.op2(PSHUFB, a.reg(), control);
        let high = self.upper_half(low);
        self.op2(PORD, low, high)
    }

    pub(super) fn bitcast(&mut self, a: Operand, to: Scalar) -> Operand {
        match (self.kind(a.reg()), self.kind_of(to, a.is_vector)) {
            (Kind::General, Kind::Float) => {
                Operand::scalar(to, self.make(Kind::Float, Inst::op(MOVD_TO_VECTOR, general(to)).b(a.reg())))
            }
            (Kind::Float, Kind::General) => self.first_lane(to, a.reg()),
            _ => a.as_type(to),
        }
    }

    /// The first lane of a vector register.
    pub(super) fn first_lane(&mut self, scalar: Scalar, reg: Reg) -> Operand {
        Operand::scalar(scalar, self.make(Kind::General, Inst::op(MOVD_FROM_VECTOR, general(scalar)).a(reg)))
    }
}
