//! Pure ops.

use cruller_gen9_isa::{Condition, DataType, Opcode, Operand, Register};
use cruller_ir::kernel::Native;
use cruller_ir::{Op, Type, Value};

use super::Selector;
use super::operands::{data_type, immediate, part};
use crate::machine::from_channel;

/// The type as which an op reads its operands, if their own is not it.
pub(super) fn reading(op: Op, own: DataType) -> DataType {
    use Op::*;
    match (op, own) {
        (UMulHigh | UDiv | URem | UMin | UMax | LShr | Clz | Ctz | PopCount | ULt | ULe | UToF, DataType::I32) => {
            DataType::U32
        }
        (UToF, DataType::I64) => DataType::U64,
        (SToF | SExt, DataType::U8) => DataType::I8,
        (SToF | SExt, DataType::U16) => DataType::I16,
        _ => own,
    }
}

/// The ops that are one instruction with the same operands, and whether those must be whole dwords in registers.
fn direct(op: Op) -> Option<(Opcode, bool)> {
    Some(match op {
        Op::IAdd | Op::FAdd => (Opcode::Add, false),
        Op::FMul => (Opcode::Mul, false),
        Op::Shl => (Opcode::Shl, false),
        Op::LShr => (Opcode::Shr, false),
        Op::AShr => (Opcode::Asr, false),
        Op::Floor => (Opcode::Rndd, false),
        Op::Ceil => (Opcode::Rndu, false),
        Op::RoundToZero => (Opcode::Rndz, false),
        Op::RoundToEven => (Opcode::Rnde, false),
        Op::Not => (Opcode::Not, true),
        Op::Clz => (Opcode::Lzd, true),
        Op::PopCount => (Opcode::Cbit, true),
        Op::SDiv | Op::UDiv => (Opcode::Quotient, true),
        Op::SRem | Op::URem => (Opcode::Remainder, true),
        Op::FDiv => (Opcode::Fdiv, true),
        Op::Sqrt => (Opcode::Sqrt, true),
        Op::FastRcp => (Opcode::Inv, true),
        Op::FastRsqrt => (Opcode::Rsqrt, true),
        Op::Native(Native::Exp2) => (Opcode::Exp, true),
        Op::Native(Native::Log2) => (Opcode::Log, true),
        Op::Native(Native::Sin) => (Opcode::Sin, true),
        Op::Native(Native::Cos) => (Opcode::Cos, true),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value) -> Operand {
        let (node, channels) = (&self.function[value], self.channels(value));
        let (op, args, to) = (node.op, &node.args[..], data_type(node.ty));
        let (a, b) = (args[0], args[args.len() - 1]);
        let from = reading(op, data_type(self.function.ty(a)));
        match op {
            Op::IEq | Op::INe | Op::SLt | Op::SLe | Op::ULt | Op::ULe | Op::FEq | Op::FNe | Op::FLt | Op::FLe => {
                self.mask(value)
            }
            Op::Select => self.select(value),
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr => self.bits(a).typed(to),
            Op::Construct => self.join_halves(channels, a, b),
            Op::Extract(half) => part(self.place(a), 4 * half as usize, to),
            Op::Trunc => self.low_part(a, to),
            Op::ZExt | Op::SExt => self.extended(op, a, from, to),
            Op::FConvert | Op::SToF | Op::UToF | Op::FToS | Op::FToU => self.converted(op, channels, a, from, to),
            Op::FNeg | Op::FAbs => {
                let source = self.source(a, from);
                let source = self.in_register(source);
                if op == Op::FNeg { source.negated() } else { Operand { negate: false, absolute: true, ..source } }
            }
            Op::INeg | Op::IAbs => {
                let source = self.packed(a, from);
                self.compute(
                    Opcode::Mov,
                    channels,
                    to,
                    &[Operand { negate: op == Op::INeg, absolute: op == Op::IAbs, ..source }],
                )
            }
            Op::IAdd | Op::ISub | Op::FSub => {
                let (a, b) = (self.addend(a, from, false), self.addend(b, from, op != Op::IAdd));
                self.commuted(Opcode::Add, channels, to, a, b)
            }
            Op::And if matches!(self.function.as_constant(b), Some(0xFF | 0xFFFF)) => {
                self.low_part(a, if self.function.as_constant(b) == Some(0xFF) { DataType::U8 } else { DataType::U16 })
            }
            Op::And | Op::Or | Op::Xor => {
                let opcode = if op == Op::And {
                    Opcode::And
                } else if op == Op::Or {
                    Opcode::Or
                } else {
                    Opcode::Xor
                };
                let (a, b) = (self.logic_source(a), self.logic_source(b));
                self.commuted(opcode, channels, to, a, b)
            }
            Op::IMul => self.multiply(channels, a, b),
            Op::SMulHigh | Op::UMulHigh => self.multiply_high(channels, from, a, b),
            Op::SMin | Op::UMin | Op::FMin => self.extreme(Condition::Less, channels, from, a, b).typed(to),
            Op::SMax | Op::UMax | Op::FMax => self.extreme(Condition::GreaterOrEqual, channels, from, a, b).typed(to),
            Op::RotateLeft => self.rotate(channels, a, b),
            Op::Ctz => {
                let source = self.packed(a, from);
                let (lowest, count) =
                    (self.compute(Opcode::Fbl, channels, from, &[source]), self.fresh(channels, from));
                self.push(Opcode::Sel, channels, count, &[lowest, immediate(32).typed(from)]).condition =
                    Some(Condition::Less);
                count.typed(to)
            }
            Op::Fma if to == DataType::F64 => self.double_fma(channels, [args[2], a, args[1]]),
            Op::Fma => {
                let sources = [args[2], a, args[1]].map(|arg| self.packed(arg, from));
                self.compute(Opcode::Mad, channels, to, &sources)
            }
            Op::FDiv | Op::Sqrt if to == DataType::F64 => self.refined(channels, args),
            Op::FDiv if self.function.as_constant(a) == Some(1.0_f32.to_bits().into()) => {
                let divisor = self.packed(b, from);
                self.compute(Opcode::Inv, channels, to, &[divisor])
            }
            _ => {
                let (opcode, is_strict) = direct(op).unwrap_or_else(|| panic!("`{op:?}` is left after lowering"));
                let mut sources = [Operand::NULL; 2];
                for (source, &arg) in sources.iter_mut().zip(args) {
                    *source = if is_strict { self.packed(arg, from) } else { self.source(arg, from) };
                }
                match op {
                    Op::FAdd | Op::FMul => self.commuted(opcode, channels, to, sources[0], sources[1]),
                    _ => {
                        sources[0] = self.in_register(sources[0]);
                        self.compute(opcode, channels, from, &sources).typed(to)
                    }
                }
            }
        }
    }

    /// Only the second source can be an immediate.
    pub(super) fn ordered(&mut self, a: Operand, b: Operand) -> ([Operand; 2], bool) {
        let swaps = a.is_immediate() && !b.is_immediate();
        (if swaps { [b, a] } else { [self.in_register(a), b] }, swaps)
    }

    fn commuted(&mut self, opcode: Opcode, channels: u8, ty: DataType, a: Operand, b: Operand) -> Operand {
        let (sources, _) = self.ordered(a, b);
        self.compute(opcode, channels, ty, &sources)
    }

    /// Adding a bool as 1 is subtracting its mask.
    fn addend(&mut self, value: Value, ty: DataType, negates: bool) -> Operand {
        let node = &self.function[value];
        if node.op == Op::INeg || node.op == Op::ZExt && self.function.ty(node.args[0]) == Type::BOOL {
            return self.addend(node.args[0], ty, !negates);
        }
        let source = self.source(value, ty);
        match source.register {
            _ if !negates => source,
            Register::Immediate(bits) if ty.is_float() => Operand::immediate(bits ^ 1 << 31, ty),
            Register::Immediate(bits) => immediate((bits as u32).wrapping_neg()),
            _ => source.negated(),
        }
    }

    pub(super) fn logic_source(&mut self, value: Value) -> Operand {
        let node = &self.function[value];
        match node.op {
            Op::Not if self.place(node.args[0]).ty.size() == 4 => self.source(node.args[0], DataType::I32).negated(),
            _ => self.source(value, DataType::I32),
        }
    }

    /// The low bytes of a value, or of what it was shifted down from.
    fn low_part(&mut self, value: Value, ty: DataType) -> Operand {
        let node = &self.function[value];
        let shift = matches!(node.op, Op::LShr | Op::AShr).then(|| self.function.as_constant(node.args[1])).flatten();
        let byte =
            shift.filter(|&count| count < 32 && count % (8 * ty.size() as u64) == 0).map(|count| count as usize / 8);
        let (whole, byte) = byte.map_or((value, 0), |byte| (node.args[0], byte));
        let place = self.place(whole);
        part(if byte + ty.size() <= place.ty.size() { place } else { self.bits(whole) }, byte, ty)
    }

    fn extended(&mut self, op: Op, value: Value, from: DataType, to: DataType) -> Operand {
        let place = self.place(value);
        let dword = match (self.function.ty(value), op) {
            (Type::BOOL, Op::SExt) => place,
            (Type::BOOL, _) => {
                self.compute(Opcode::And, self.channels_of(place), DataType::I32, &[place, immediate(1)])
            }
            _ if to.size() == 4 => place.typed(from),
            _ => self.copied(place.typed(from), DataType::I32),
        };
        if to.size() < 4 { part(dword, 0, to) } else { dword }
    }

    fn converted(&mut self, op: Op, channels: u8, value: Value, from: DataType, to: DataType) -> Operand {
        let source = self.source(value, from);
        let written = match (op, to.size()) {
            (Op::FToU, 8) => DataType::U64,
            (Op::FToU, _) => DataType::U32,
            (Op::FToS, ..8) => DataType::I32,
            _ => to,
        };
        let result = match source.ty.size() == 8 || written.size() == 8 {
            true => self.convert_wide(channels, source, written),
            false => self.compute(Opcode::Mov, channels, written, &[source]),
        };
        part(result, 0, to)
    }

    fn extreme(&mut self, condition: Condition, channels: u8, ty: DataType, a: Value, b: Value) -> Operand {
        let [a, b] = [a, b].map(|value| self.whole_source(value, ty));
        let ((sources, _), result) = (self.ordered(a, b), self.fresh(channels, ty));
        self.push(Opcode::Sel, channels, result, &sources).condition = Some(condition);
        result
    }

    /// A source that is as wide as `ty`.
    pub(super) fn whole_source(&mut self, value: Value, ty: DataType) -> Operand {
        let source = self.source(value, ty);
        if source.ty == ty { source } else { self.copied(source, ty) }
    }

    fn rotate(&mut self, channels: u8, value: Value, count: Value) -> Operand {
        let value = self.packed(value, DataType::U32);
        let (left, right) = (self.addend(count, DataType::I32, false), self.addend(count, DataType::I32, true));
        let right = if let Register::Immediate(bits) = right.register { immediate(bits as u32 % 32) } else { right };
        let [high, low] = [(Opcode::Shl, left), (Opcode::Shr, right)].map(|(opcode, count)| {
            let count = if count.is_immediate() { count.typed(DataType::U32) } else { count };
            self.compute(opcode, channels, DataType::U32, &[value, count])
        });
        self.compute(Opcode::Or, channels, DataType::U32, &[high, low]).typed(DataType::I32)
    }

    /// The value as a source of at most 16 bits, if it fits in one.
    fn word(&mut self, value: Value) -> Option<Operand> {
        let place = self.place(value);
        match self.function.as_signed(value) {
            Some(small @ -0x8000..0) => Some(Operand::immediate(small as u16 as u64, DataType::I16)),
            _ if place.ty.size() <= 2 => Some(place),
            _ => self.lowered.words.contains(value).then(|| part(place, 0, DataType::U16)),
        }
    }

    /// The low-power parts multiply a dword by only a word in each channel.
    fn multiply(&mut self, channels: u8, a: Value, b: Value) -> Operand {
        let ty = DataType::I32;
        if let Some((factor, word)) = self.word(b).map(|word| (a, word)).or_else(|| self.word(a).map(|word| (b, word)))
        {
            let factor = self.source(factor, ty);
            let factor = self.in_register(factor);
            return self.compute(Opcode::Mul, channels, ty, &[factor, word]);
        }
        let (a, b) = (self.packed(a, ty), self.bits(b));
        if channels == 1 {
            return self.compute(Opcode::Mul, channels, ty, &[a, b]);
        }
        let [low, high] =
            [0, 2].map(|byte| self.compute(Opcode::Mul, channels, ty, &[a, part(b, byte, DataType::U16)]));
        let upper = part(low, 2, DataType::U16);
        self.push(Opcode::Add, channels, upper, &[upper, part(high, 0, DataType::U16)]);
        low
    }

    /// The accumulator holds eight products.
    fn multiply_high(&mut self, channels: u8, ty: DataType, a: Value, b: Value) -> Operand {
        let (a, result) = (self.packed(a, ty), self.fresh(channels, ty));
        let b = if self.place(b).is_immediate() { self.source(b, ty) } else { self.packed(b, ty) };
        for first in (0..channels).step_by(8) {
            let ([result, a, b], count) = ([result, a, b].map(|operand| from_channel(operand, first)), channels.min(8));
            self.push(
                Opcode::Mul,
                count,
                Operand::new(Register::Accumulator(0), ty),
                &[a, part(b, 0, DataType::U16)],
            )
            .ignores_mask = true;
            let high = self.push(Opcode::Mach, count, result, &[a, b]);
            (high.first_channel, high.writes_accumulator) = (first, true);
        }
        result.typed(DataType::I32)
    }
}
