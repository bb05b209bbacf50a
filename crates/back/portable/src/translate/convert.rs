//! Conversions.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cruller_ir::Op;
use cruller_ir::Scalar::{self, Bool, F16, F32, F64, I8, I16, I32, I64};

use super::operand::{Kind, Known, Operand};
use super::{IS_X86, Translator};

const HALF_MANTISSA_BITS: u64 = 10;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_NAN: u64 = 0x7e00;

impl Translator<'_> {
    pub(super) fn convert(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        match (op, a.kind.scalar, to) {
            (_, from, _) if from == to => a,
            (Op::FConvert, from, _) if let Some(bits) = a.bits() => {
                self.constant(a.kind.with_scalar(to), to.float_bits(from.float(bits)))
            }
            (_, Bool, _) => self.number_from_bool(op, a, to),
            (Op::Trunc, I64, _) if a.kind.is_vector => self.words(a, 0).as_type(to),
            (Op::Trunc, I64, _) => Operand::single(to, self.cursor.ins().ireduce(types::I32, a.value())),
            (Op::Trunc, ..) => a.as_type(to),
            (_, F16, _) => {
                let single = self.single_from_half(a);
                self.convert(op, single, to)
            }
            (Op::SExt | Op::ZExt, I8 | I16, I16 | I32) => self.extend(op, a).as_type(to),
            (_, I8 | I16, _) => {
                let word = self.extend(if matches!(op, Op::SExt | Op::SToF) { Op::SExt } else { Op::ZExt }, a);
                self.convert(if op == Op::UToF { Op::SToF } else { op }, word, to)
            }
            (Op::FConvert, _, F16) => self.half_from_float(a),
            (_, _, F16) => {
                let single = self.convert(op, a, F32);
                self.half_from_float(single)
            }
            (_, _, I8 | I16) => self.convert(Op::FToS, a, I32).as_type(to),
            _ if a.kind.is_vector => self.convert_vector(op, a, to),
            // The scalar form branches, and would give another value out of range.
            (Op::FToS, _, I32) if IS_X86 => {
                let vector = self.splat(a);
                let converted = self.convert_vector(op, vector, to);
                self.extract(converted, 0)
            }
            _ => Operand::single(to, self.convert_register(op, a.value(), Kind::single(to).register())),
        }
    }

    /// Extends an integer to 32 bits, if it has fewer.
    pub(super) fn extend(&mut self, op: Op, a: Operand) -> Operand {
        let (from, word) = (a.kind.scalar, a.as_type(I32));
        match (op, a.known) {
            _ if !a.kind.is_narrow() => a,
            (Op::ZExt, Known::Clean) => word,
            (Op::ZExt, _) => self.with(Op::And, word, from.mask()),
            _ => {
                let spare_bits = u64::from(32 - from.bits());
                let raised = self.with(Op::Shl, word, spare_bits);
                self.with(Op::AShr, raised, spare_bits)
            }
        }
    }

    fn number_from_bool(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        let kind = a.kind.with_scalar(a.kind.with_scalar(to).word());
        let number = match (a.kind.is_vector, op) {
            (true, Op::SExt) => self.mask_for(a, kind),
            (true, _) => {
                let ones = self.mask_for(a, kind);
                self.with(Op::LShr, ones, (kind.scalar.bits() - 1).into())
            }
            (false, _) => {
                let one = Operand::single(kind.scalar, self.cursor.ins().uextend(kind.register(), a.value()));
                if op == Op::SExt { self.unary(Op::INeg, one) } else { one }
            }
        };
        number.as_type(to)
    }

    /// One instruction, for a scalar or for lanes that keep their width.
    fn convert_register(&mut self, op: Op, value: clif::Value, to: clif::Type) -> clif::Value {
        let write = self.cursor.ins();
        match op {
            Op::SExt => write.sextend(to, value),
            Op::ZExt => write.uextend(to, value),
            Op::FConvert if to == types::F64 => write.fpromote(to, value),
            Op::FConvert => write.fdemote(to, value),
            Op::SToF => write.fcvt_from_sint(to, value),
            Op::UToF => write.fcvt_from_uint(to, value),
            Op::FToS if IS_X86 && to.is_vector() => write.x86_cvtt2dq(to, value),
            Op::FToS => write.fcvt_to_sint_sat(to, value),
            _ => write.fcvt_to_uint_sat(to, value),
        }
    }

    fn convert_vector(&mut self, op: Op, a: Operand, to: Scalar) -> Operand {
        let kind = Kind::vector(to);
        match (op, a.kind.scalar, to) {
            (Op::SExt | Op::ZExt, ..) => self.by_part(kind, |this, part| match (op, part) {
                (Op::SExt, 0) => this.cursor.ins().swiden_low(a.value()),
                (Op::SExt, _) => this.cursor.ins().swiden_high(a.value()),
                (_, 0) => this.cursor.ins().uwiden_low(a.value()),
                (_, _) => this.cursor.ins().uwiden_high(a.value()),
            }),
            (_, I32 | F32, F64) => self.by_part(kind, |this, part| this.doubles_from_half(op, a, part)),
            (_, F64, I32 | F32) => {
                let halves = a.parts.map(|doubles| self.half_from_doubles(op, doubles));
                Operand::vector(to, self.pick_bytes(kind, halves, |byte| byte / 8 * 16 + byte % 8))
            }
            (_, I64, F32) | (_, _, I64) => self.lane_by_lane(op, to, &[a]),
            _ => self.by_part(kind, |this, part| this.convert_register(op, a.parts[part], kind.register())),
        }
    }

    /// Converts the lower or the upper two lanes of a vector.
    fn doubles_from_half(&mut self, op: Op, a: Operand, half: usize) -> clif::Value {
        let low = if half == 0 { a.value() } else { self.pick_bytes(a.kind, a.parts, |byte| 8 + byte % 8) };
        let longs = match op {
            Op::FConvert => return self.cursor.ins().fvpromote_low(low),
            Op::SToF => self.cursor.ins().swiden_low(low),
            _ => self.cursor.ins().uwiden_low(low),
        };
        self.convert_register(op, longs, types::F64X2)
    }

    /// Converts two doubles into the lower lanes of a vector.
    fn half_from_doubles(&mut self, op: Op, doubles: clif::Value) -> clif::Value {
        if op == Op::FConvert {
            return self.cursor.ins().fvdemote(doubles);
        }
        let longs = self.convert_register(op, doubles, types::I64X2);
        let zeros = self.constant(Kind::vector(I64), 0).value();
        if op == Op::FToS { self.cursor.ins().snarrow(longs, zeros) } else { self.cursor.ins().uunarrow(longs, zeros) }
    }

    /// Moves the fields into place, and corrects the exponent with a product, which also normalises denormals.
    fn single_from_half(&mut self, a: Operand) -> Operand {
        let (bits, gap) = (a.as_type(I32), mantissa_bits(F32) - HALF_MANTISSA_BITS);
        let (sign, magnitude) = (self.with(Op::And, bits, F16.sign_bit()), self.with(Op::And, bits, F16.mask() >> 1));
        let (sign, moved) = (self.with(Op::Shl, sign, 16), self.with(Op::Shl, magnitude, gap));
        let tiny = self.bitcast(moved, F32);
        let scaled = self.with(Op::FMul, tiny, F32.float_bits(2f64.powi(127 - 15)));
        let (scaled, is_finite) = (self.bitcast(scaled, I32), self.with(Op::SLt, magnitude, HALF_INFINITY));
        let special = self.with(Op::Or, moved, F32.float_bits(f64::INFINITY));
        let magnitude = self.select(is_finite, scaled, special);
        let bits = self.binary(Op::Or, magnitude, sign);
        self.bitcast(bits, F32)
    }

    /// Rounds a float or a double once, to nearest even.
    fn half_from_float(&mut self, a: Operand) -> Operand {
        let (from, word) = (a.kind.scalar, a.kind.word());
        let power = |exponent: i32| from.float_bits(2f64.powi(exponent));
        let magnitude = self.unary(Op::FAbs, a);
        let (bits, gap) = (self.bitcast(magnitude, word), mantissa_bits(from) - HALF_MANTISSA_BITS);

        // A sum whose last place is that of a half's denormals rounds to one of them.
        let anchor = power(mantissa_bits(from) as i32 - 24);
        let anchored = self.with(Op::FAdd, magnitude, anchor);
        let anchored = self.bitcast(anchored, word);
        let denormal = self.with(Op::ISub, anchored, anchor);

        let kept = self.with(Op::LShr, bits, gap);
        let odd = self.with(Op::And, kept, 1);
        let rebiased = self.with(Op::ISub, bits, power(-15) - ((1 << (gap - 1)) - 1));
        let rounded = self.binary(Op::IAdd, rebiased, odd);
        let normal = self.with(Op::LShr, rounded, gap);
        let normal = self.with(Op::SMin, normal, HALF_INFINITY);

        let (is_denormal, is_nan) = (self.with(Op::FLt, magnitude, power(-14)), self.binary(Op::FNe, a, a));
        let (number, nan) = (self.select(is_denormal, denormal, normal), self.constant(bits.kind, HALF_NAN));
        let (half, signed) = (self.select(is_nan, nan, number), self.bitcast(a, word));
        let top = self.with(Op::LShr, signed, (from.bits() - 16).into());
        let sign = self.with(Op::And, top, F16.sign_bit());
        let half = self.binary(Op::Or, half, sign);
        self.convert(Op::Trunc, half, I16).as_type(F16)
    }
}

fn mantissa_bits(float: Scalar) -> u64 {
    u64::from(if float == F64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS }) - 1
}
