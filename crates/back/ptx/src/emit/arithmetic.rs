//! Instructions that only compute.

use cruller_ir::kernel::Native;
use cruller_ir::{Flags, Op, Type, Value};

use super::Emitter;
use super::operand::{Class, Operand, Operands};

/// The instruction that does all of an op, less the width at its end.
fn opcode(op: Op, is_single: bool, flags: Flags) -> Option<&'static str> {
    let is_fast = flags.contains(Flags::FAST);
    let is_inexact = is_single && flags.intersects(Flags::FAST | Flags::INEXACT);
    Some(match op {
        Op::IAdd | Op::PtrAdd => "add.s",
        Op::ISub => "sub.s",
        Op::IMul => "mul.lo.s",
        Op::INeg => "neg.s",
        Op::IAbs => "abs.s",
        Op::SMulHigh => "mul.hi.s",
        Op::UMulHigh => "mul.hi.u",
        Op::SDiv => "div.s",
        Op::UDiv => "div.u",
        Op::SRem => "rem.s",
        Op::URem => "rem.u",
        Op::SMin => "min.s",
        Op::SMax => "max.s",
        Op::UMin => "min.u",
        Op::UMax => "max.u",
        Op::And => "and.b",
        Op::Or => "or.b",
        Op::Xor => "xor.b",
        Op::Not => "not.b",
        Op::IEq => "setp.eq.s",
        Op::INe => "setp.ne.s",
        Op::SLt => "setp.lt.s",
        Op::SLe => "setp.le.s",
        Op::ULt => "setp.lt.u",
        Op::ULe => "setp.le.u",
        // The driver may contract what names no rounding.
        Op::FAdd if is_fast => "add.f",
        Op::FSub if is_fast => "sub.f",
        Op::FMul if is_fast => "mul.f",
        Op::FDiv if is_inexact => "div.full.f",
        Op::Sqrt if is_inexact => "sqrt.approx.f",
        Op::FAdd => "add.rn.f",
        Op::FSub => "sub.rn.f",
        Op::FMul => "mul.rn.f",
        Op::FDiv => "div.rn.f",
        Op::Sqrt => "sqrt.rn.f",
        Op::Fma => "fma.rn.f",
        Op::FNeg => "neg.f",
        Op::FAbs => "abs.f",
        Op::FMin => "min.f",
        Op::FMax => "max.f",
        Op::FastRcp if is_single => "rcp.approx.ftz.f",
        Op::FastRcp => "rcp.rn.f",
        Op::FastRsqrt if is_single && !flags.contains(Flags::PRECISE) => "rsqrt.approx.ftz.f",
        Op::FastRsqrt => "rsqrt.approx.f",
        Op::Native(Native::Exp2) if flags.contains(Flags::PRECISE) => "ex2.approx.f",
        Op::Native(Native::Exp2) => "ex2.approx.ftz.f",
        Op::Native(Native::Log2) => "lg2.approx.ftz.f",
        Op::Native(Native::Sin) => "sin.approx.ftz.f",
        Op::Native(Native::Cos) => "cos.approx.ftz.f",
        Op::FEq => "setp.eq.f",
        Op::FNe => "setp.neu.f",
        Op::FLt => "setp.lt.f",
        Op::FLe => "setp.le.f",
        _ => return None,
    })
}

/// The rounding of a conversion, and the kinds of its result and its operand.
fn conversion(op: Op, is_narrowing: bool) -> Option<(&'static str, char, char)> {
    Some(match op {
        Op::Trunc | Op::ZExt => ("", 'u', 'u'),
        Op::SExt => ("", 's', 's'),
        Op::FConvert => (if is_narrowing { ".rn" } else { "" }, 'f', 'f'),
        Op::SToF => (".rn", 'f', 's'),
        Op::UToF => (".rn", 'f', 'u'),
        Op::FToS => (".rzi", 's', 'f'),
        Op::FToU => (".rzi", 'u', 'f'),
        Op::Floor => (".rmi", 'f', 'f'),
        Op::Ceil => (".rpi", 'f', 'f'),
        Op::RoundToZero => (".rzi", 'f', 'f'),
        Op::RoundToEven => (".rni", 'f', 'f'),
        _ => return None,
    })
}

impl Emitter<'_> {
    /// `None` if the node is not one of these.
    pub(super) fn arithmetic(&mut self, value: Value) -> Option<()> {
        let node = &self.function[value];
        let (op, from) = (node.op, self.function.ty(*node.args.first()?));
        if node.ty.is_vector() || from.is_vector() {
            return None;
        }
        let (to, a) = (self.operand(value), self.operand(node.args[0]));
        let (bits, to_bits) = (from.bytes() * 8, node.ty.bytes() * 8);
        if from.is_bool() {
            let operands = self.lanes(&node.args);
            return self.on_predicate(op, to, &operands);
        }
        if let Some((kind, index, scale)) = self.scaled_index(value) {
            let index = self.operand(index);
            emit!(self, "mul.wide.{kind}32 {to}, {index}, {scale}");
            return Some(());
        }
        if let Some((word, byte)) = self.converted_byte(value) {
            // The byte goes to the bottom of 2^23, which is quicker than to shift, mask and convert it.
            let word = self.register(word);
            let biased = self.compute(Class::Word, "prmt.b32", format_args!("{word}, 0x4B000000, 0x765{byte}"));
            emit!(self, "sub.rn.f32 {to}, {biased}, 0f4B000000");
            return Some(());
        }
        if let Some(opcode) = opcode(op, from == Type::F32, node.flags) {
            let sources: Operands = node.args.iter().map(|&arg| self.typed(arg)).collect();
            match sources[..] {
                [a] => emit!(self, "{opcode}{bits} {to}, {a}"),
                [a, b] => emit!(self, "{opcode}{bits} {to}, {a}, {b}"),
                [a, b, c] => emit!(self, "{opcode}{bits} {to}, {a}, {b}, {c}"),
                _ => return None,
            }
            return Some(());
        }
        match op {
            Op::Trunc if to.class() == a.class() => self.copy(to, a),
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr => self.copy(to, a),
            Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft => self.shift(op, bits, to, a, node.args[1]),
            Op::Clz | Op::Ctz | Op::PopCount => {
                let a = if op == Op::Ctz {
                    self.compute(a.class(), &format!("brev.b{bits}"), format_args!("{a}"))
                } else {
                    a
                };
                let opcode = format!("{}.b{bits}", if op == Op::PopCount { "popc" } else { "clz" });
                let count = self.compute(Class::Word, &opcode, format_args!("{a}"));
                emit!(self, "cvt.u{bits}.u32 {to}, {count}");
            }
            _ => {
                let (rounding, to_kind, from_kind) = conversion(op, to_bits < bits)?;
                let a = self.register(node.args[0]);
                emit!(self, "cvt{rounding}.{to_kind}{to_bits}.{from_kind}{bits} {to}, {a}");
            }
        }
        Some(())
    }

    /// Recognises a word that is extended and multiplied by a constant, which the driver joins with an addition.
    fn scaled_index(&self, value: Value) -> Option<(char, Value, i32)> {
        let function = self.function;
        let &[extended, constant] = &function[value].args[..] else { return None };
        let scale = match (function[value].op, function.as_constant(constant)?) {
            (Op::Shl, count @ ..31) => 1 << count,
            (Op::IMul, factor) => factor.try_into().ok()?,
            _ => return None,
        };
        match (function[extended].op, &function[extended].args[..]) {
            (Op::SExt, &[index]) if function.ty(index) == Type::I32 => Some(('s', index, scale)),
            (Op::ZExt, &[index]) if function.ty(index) == Type::I32 => Some(('u', index, scale)),
            _ => None,
        }
    }

    /// Recognises the conversion of one byte of a word to a float.
    fn converted_byte(&self, value: Value) -> Option<(Value, u64)> {
        let (function, node) = (self.function, &self.function[value]);
        let with_constant = |op: Op, value: Value| match function[value].args[..] {
            [word, constant] if function[value].op == op => Some((word, function.as_constant(constant)?)),
            _ => None,
        };
        let shifted = |value| with_constant(Op::LShr, value).filter(|&(_, count)| matches!(count, 8 | 16 | 24));
        let is_conversion = matches!(node.op, Op::SToF | Op::UToF) && node.ty == Type::F32;
        let field = Some(node.args[0]).filter(|&field| is_conversion && function.ty(field) == Type::I32)?;
        let (word, count) = match with_constant(Op::And, field) {
            Some((low, 0xff)) => shifted(low).unwrap_or((low, 0)),
            _ => shifted(field).filter(|&(_, count)| count == 24)?,
        };
        Some((word, count / 8))
    }

    fn on_predicate(&mut self, op: Op, to: Operand, operands: &[Operand]) -> Option<()> {
        let class = to.class();
        match (op, operands) {
            (Op::And, [a, b]) => emit!(self, "and.pred {to}, {a}, {b}"),
            (Op::Or, [a, b]) => emit!(self, "or.pred {to}, {a}, {b}"),
            (Op::Xor | Op::INe, [a, b]) => emit!(self, "xor.pred {to}, {a}, {b}"),
            (Op::IEq, [a, b]) => emit!(self, "xor.pred {to}, {a}, {b}; not.pred {to}, {to}"),
            (Op::Not, [a]) => emit!(self, "not.pred {to}, {a}"),
            (Op::ZExt, [a]) => emit!(self, "selp.{class} {to}, 1, 0, {a}"),
            (Op::SExt, [a]) => emit!(self, "selp.{class} {to}, -1, 0, {a}"),
            (Op::Select, [condition, a, b]) if class == Class::Predicate => {
                emit!(self, "mov.pred {to}, {b}; @{condition} mov.pred {to}, {a}");
            }
            (Op::Select, [condition, a, b]) => emit!(self, "selp.{class} {to}, {a}, {b}, {condition}"),
            _ => return None,
        }
        Some(())
    }

    /// PTX clamps a count where the IR wraps it.
    fn shift(&mut self, op: Op, bits: u32, to: Operand, a: Operand, count: Value) {
        let count = match self.operand(count) {
            Operand::Bits(_, count) => Operand::Bits(Class::Word, count % u64::from(bits)),
            count => {
                let low = self.compute(Class::Word, &format!("cvt.u32.u{bits}"), format_args!("{count}"));
                self.compute(Class::Word, "and.b32", format_args!("{low}, {}", bits - 1))
            }
        };
        match op {
            Op::Shl => emit!(self, "shl.b{bits} {to}, {a}, {count}"),
            Op::LShr => emit!(self, "shr.u{bits} {to}, {a}, {count}"),
            Op::AShr => emit!(self, "shr.s{bits} {to}, {a}, {count}"),
            _ if bits == 32 => emit!(self, "shf.l.wrap.b32 {to}, {a}, {a}, {count}"),
            _ => {
                let rest = self.compute(Class::Word, "sub.s32", format_args!("64, {count}"));
                let high = self.compute(Class::Double, "shl.b64", format_args!("{a}, {count}"));
                let low = self.compute(Class::Double, "shr.u64", format_args!("{a}, {rest}"));
                emit!(self, "or.b64 {to}, {high}, {low}");
            }
        }
    }
}
