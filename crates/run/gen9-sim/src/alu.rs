//! Arithmetic, logic, comparisons and moves.
//!
//! The maths unit's results are the nearest floats, where the hardware's are a few units in the last place off.

use std::cmp::Ordering;

use cruller_gen9_isa::{Condition, DataType, Instruction, Opcode, Operand};
use cruller_ir::Scalar;

use crate::Result;
use crate::thread::{Thread, channels_in};

const ROUNDING_MODE: u32 = 0x30;

/// A channel's value, exact until it is written.
#[derive(Clone, Copy)]
enum Number {
    Int(i128),
    Float(f64),
}

/// What an instruction gives in one channel.
#[derive(Clone, Copy, Default)]
struct Outcome {
    bits: i128,
    accumulator: i128,
    flag: bool,
}

pub(crate) fn execute(thread: &mut Thread, it: &Instruction) -> Result {
    if thread.control() & ROUNDING_MODE != 0 && it.operands().any(|operand| operand.ty.is_float()) {
        return Err("only rounding to nearest is simulated".into());
    }
    let predicate = thread.predicate(it);
    let enabled = thread.unmasked(it)
        & match it.opcode {
            Opcode::Sel => u32::MAX,
            Opcode::Smov => predicate & thread.read(&it.sources[1], 0)? as u32,
            _ => predicate,
        };
    let (mut outcomes, mut flags) = ([Outcome::default(); 32], 0);
    for channel in channels_in(enabled) {
        outcomes[channel] = evaluate(thread, it, channel, predicate >> channel & 1 == 1)?;
    }
    for channel in channels_in(enabled) {
        let Outcome { bits, accumulator, flag } = outcomes[channel];
        thread.write(&it.destination, channel, bits)?;
        flags |= u32::from(flag) << channel;
        if it.writes_accumulator {
            thread.accumulator[channel] = accumulator;
        }
    }
    if it.writes_flag() {
        thread.set_flags(it, enabled, flags);
    }
    Ok(())
}

#[inline]
fn evaluate(thread: &Thread, it: &Instruction, channel: usize, is_predicate_set: bool) -> Result<Outcome> {
    let (mut raw, mut sources) = ([0; 3], [Number::Int(0); 3]);
    for (index, source) in it.sources().iter().enumerate() {
        raw[index] = thread.read(source, channel)?;
        sources[index] = modified(number(raw[index], source.ty), source, it.opcode);
    }
    let [a, b, c] = sources;
    let chosen = match (it.opcode, it.condition) {
        (Opcode::Mov | Opcode::Smov, _) => Some(0),
        (Opcode::Sel, None) => Some(usize::from(!is_predicate_set)),
        (Opcode::Sel, Some(condition)) => {
            let ignores_nan = matches!(condition, Condition::Less | Condition::GreaterOrEqual);
            Some(usize::from(!(holds(condition, a, b) || ignores_nan && matches!(b, Number::Float(b) if b.is_nan()))))
        }
        (Opcode::Csel, Some(condition)) => Some(usize::from(!holds(condition, c, Number::Int(0)))),
        (Opcode::Cmp, Some(condition)) => {
            let flag = holds(condition, a, b);
            return Ok(Outcome { bits: -i128::from(flag), accumulator: 0, flag });
        }
        _ => None,
    };
    let flush = |value, ty| flushed(value, ty, thread.control());
    let (mut accumulator, mut is_finished) = (None, None);
    let result = match (chosen, sources) {
        (Some(index), _) => sources[index],
        (None, [Number::Int(a), Number::Int(b), _]) => {
            let (result, beside) = integer(it, a, b, thread.accumulator[channel])?;
            accumulator = beside;
            Number::Int(result)
        }
        (None, _) => {
            let [a, b, c] = sources.map(|source| flush(source.as_float(), it.sources[0].ty));
            let (result, finished) = float(it, a, b, c)?;
            is_finished = finished;
            Number::Float(flush(result, it.destination.ty))
        }
    };
    let is_copy = |&index: &usize| it.sources[index].ty == it.destination.ty && !it.saturates;
    let bits = match chosen.filter(is_copy) {
        Some(index) if it.destination.ty.is_float() => with_sign(raw[index], &it.sources[index]).into(),
        _ => converted(result, it.destination.ty, it.saturates),
    };
    let flag =
        it.condition.is_some_and(|it_holds| holds(it_holds, number(bits as u64, it.destination.ty), Number::Int(0)));
    Ok(Outcome { bits, accumulator: accumulator.unwrap_or(bits), flag: is_finished.unwrap_or(flag) })
}

impl Number {
    fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

fn float_scalar(ty: DataType) -> Scalar {
    match ty {
        DataType::F16 => Scalar::F16,
        DataType::F32 => Scalar::F32,
        _ => Scalar::F64,
    }
}

#[inline]
fn number(bits: u64, ty: DataType) -> Number {
    let unused = 64 - 8 * ty.size();
    match ty {
        _ if ty.is_float() => Number::Float(float_scalar(ty).float(bits)),
        _ if ty.is_signed() => Number::Int(((bits as i64) << unused >> unused).into()),
        _ => Number::Int((bits << unused >> unused).into()),
    }
}

#[inline]
fn modified(value: Number, source: &Operand, opcode: Opcode) -> Number {
    match value {
        _ if !source.has_modifier() => value,
        Number::Int(value) if opcode.is_logic() => Number::Int(!value),
        Number::Int(value) => {
            Number::Int((if source.absolute { value.abs() } else { value }) * if source.negate { -1 } else { 1 })
        }
        Number::Float(value) => Number::Float(f64::from_bits(with_sign(value.to_bits(), &source.typed(DataType::F64)))),
    }
}

/// A float's bits under its operand's modifiers.
fn with_sign(bits: u64, source: &Operand) -> u64 {
    let sign = 1 << (8 * source.ty.size() - 1);
    (if source.absolute { bits & !sign } else { bits }) ^ if source.negate { sign } else { 0 }
}

fn flushed(value: f64, ty: DataType, control: u32) -> f64 {
    let (keeps_denormals, smallest) = match ty {
        DataType::F16 => (1 << 10, 1.0 / 16384.0),
        DataType::F32 => (1 << 7, f32::MIN_POSITIVE.into()),
        _ => (1 << 6, f64::MIN_POSITIVE),
    };
    if control & keeps_denormals == 0 && value.abs() < smallest { 0.0_f64.copysign(value) } else { value }
}

#[inline]
fn holds(condition: Condition, a: Number, b: Number) -> bool {
    let order = match (a, b) {
        (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
        _ => a.as_float().partial_cmp(&b.as_float()),
    };
    match condition {
        Condition::Equal => order.is_some_and(Ordering::is_eq),
        Condition::NotEqual => order.is_none_or(Ordering::is_ne),
        Condition::Greater => order.is_some_and(Ordering::is_gt),
        Condition::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        Condition::Less => order.is_some_and(Ordering::is_lt),
        Condition::LessOrEqual => order.is_some_and(Ordering::is_le),
    }
}

/// The bits of a value as another type. Integers are left for the write to cut.
#[inline]
fn converted(value: Number, to: DataType, saturates: bool) -> i128 {
    let clamped = |value: i128| {
        let limit = 1 << (8 * to.size() - usize::from(to.is_signed()));
        value.clamp(if to.is_signed() { -limit } else { 0 }, limit - 1)
    };
    let float = match value {
        Number::Int(value) if !to.is_float() => return if saturates { clamped(value) } else { value },
        Number::Float(value) if !to.is_float() => return clamped(value as i128),
        Number::Int(value) if to == DataType::F32 => (value as f32).into(),
        _ => value.as_float(),
    };
    let float = if !saturates {
        float
    } else if float > 0.0 {
        float.min(1.0)
    } else {
        0.0
    };
    float_scalar(to).float_bits(float).into()
}

/// The result, and what the accumulator gets if that differs.
#[inline]
fn integer(it: &Instruction, a: i128, b: i128, accumulator: i128) -> Result<(i128, Option<i128>)> {
    let width = if it.destination.ty.size() == 8 || it.sources[0].ty.size() == 8 { 64 } else { 32 };
    let (count, dword) = (b as u32 % width, a as u32);
    let result = match it.opcode {
        Opcode::Not => !a,
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        Opcode::Shl => a << count,
        Opcode::Shr => (a & ((1 << width) - 1)) >> count,
        Opcode::Asr => a >> count,
        Opcode::Add => a + b,
        Opcode::Mul => a * b,
        Opcode::Avg => (a + b + 1) >> 1,
        Opcode::Quotient => a.checked_div(b).unwrap_or(-1),
        Opcode::Remainder => a.checked_rem(b).unwrap_or(-1),
        Opcode::Lzd => dword.leading_zeros().into(),
        Opcode::Fbl if dword == 0 => -1,
        Opcode::Fbl => dword.trailing_zeros().into(),
        Opcode::Cbit => dword.count_ones().into(),
        Opcode::Bfrev => dword.reverse_bits().into(),
        Opcode::Mach => {
            let product = accumulator + a * (b & !0xFFFF);
            return Ok((product >> 32, Some(product)));
        }
        Opcode::Addc => return Ok((a + b, Some((a + b) >> 32))),
        Opcode::Subb => return Ok((a - b, Some((a < b).into()))),
        _ => return Err("the opcode takes no integers".into()),
    };
    Ok((result, None))
}

/// The result and, at the start of a macro, whether it is already final.
#[inline]
fn float(it: &Instruction, a: f64, b: f64, c: f64) -> Result<(f64, Option<bool>)> {
    let is_single = it.sources[0].ty == DataType::F32;
    let result = match it.opcode {
        Opcode::Add => a + b,
        Opcode::Mul => a * b,
        Opcode::Mad | Opcode::Madm if is_single => (b as f32).mul_add(c as f32, a as f32).into(),
        Opcode::Mad | Opcode::Madm => b.mul_add(c, a),
        Opcode::Lrp => a * b + (1.0 - a) * c,
        Opcode::Frc => a - a.floor(),
        Opcode::Rndu => a.ceil(),
        Opcode::Rndd => a.floor(),
        Opcode::Rnde => a.round_ties_even(),
        Opcode::Rndz => a.trunc(),
        Opcode::Inv => 1.0 / a,
        Opcode::Log => a.log2(),
        Opcode::Exp => a.exp2(),
        Opcode::Sqrt => a.sqrt(),
        Opcode::Rsqrt => 1.0 / a.sqrt(),
        Opcode::Sin => a.sin(),
        Opcode::Cos => a.cos(),
        Opcode::Fdiv => a / b,
        Opcode::Pow => a.abs().powf(b),
        Opcode::Invm => return Ok(macro_start(&[a.abs(), b.abs()], a / b, 1.0 / b, is_single)),
        Opcode::Rsqrtm => return Ok(macro_start(&[a], a.sqrt(), 1.0 / a.sqrt(), is_single)),
        _ => return Err("the opcode takes no floats".into()),
    };
    Ok((result, None))
}

/// Gives an estimate for the steps that follow to refine. The hardware has extra exponent bits to carry extreme
/// operands through those steps; here they are finished at once, as the hardware finishes zeros and infinities.
fn macro_start(magnitudes: &[f64], exact: f64, estimate: f64, is_single: bool) -> (f64, Option<bool>) {
    const ESTIMATE_BITS: u64 = !0 << 28;
    let limit = if is_single { 1e9 } else { 1e100 };
    match magnitudes.iter().all(|magnitude| (1.0 / limit..limit).contains(magnitude)) {
        true => (f64::from_bits(estimate.to_bits() & ESTIMATE_BITS), Some(false)),
        false => (exact, Some(true)),
    }
}
