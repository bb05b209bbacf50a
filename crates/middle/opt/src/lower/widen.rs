//! Computes with 8-bit and 16-bit values in 32 bits, for targets whose lanes are words.
//!
//! ```text
//! %c: i8 = smax %a, %b       =>      %w: i32 = smax (sext %a), (sext %b)
//!                                    %c: i8 = trunc %w
//! ```
//!
//! The simplifier cancels a truncation against the extension that follows it, where it can.

use cruller_ir::{Class, Function, Op, Scalar, Type, Value, Values};

use super::carry::{Carrier, carry};
use crate::Simplifier;
use crate::context::Context;
use crate::edit::{Editor, contains};
use crate::rebuild::{Rewriter, rebuild};

/// Returns whether it changed anything. It runs on scalar code.
pub(crate) fn widen(context: Context, function: &mut Function) -> bool {
    let is_narrow_value = |&value: &Value| is_narrow(function.ty(value));
    let needs_widening = contains(function, function.body, &|node| {
        let has_results = node.op.label().is_some_and(|label| function[label].results.iter().any(is_narrow_value));
        let touches_narrow = is_narrow(node.ty) || node.args.iter().any(is_narrow_value);
        has_results || touches_narrow && !stays_narrow(function, node.op, &node.args)
    });
    if needs_widening {
        widen_selectors(function);
        carry(function, &Widener);
        rebuild(context, function, &mut Widener);
    }
    needs_widening
}

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::Number(scalar, 1) if matches!(scalar.bits(), 8 | 16))
}

fn stays_narrow(function: &Function, op: Op, args: &[Value]) -> bool {
    match op {
        Op::ZExt | Op::SExt => !function.ty(args[0]).is_bool(),
        Op::Trunc | Op::FConvert => true,
        Op::Select | Op::SubgroupShuffle | Op::Loop(_) | Op::Switch(_) => false,
        op => op.signature().is_none(),
    }
}

fn widen_selectors(function: &mut Function) {
    let mut regions = Vec::new();
    function.walk_regions(function.body, &mut |region| regions.push(region));
    let mut editor = Editor::new(function);
    for region in regions {
        let (nodes, outer) = editor.enter(region);
        for value in nodes {
            if let (Op::Switch(_), &[selector]) = (editor[value].op, &editor[value].args[..])
                && is_narrow(editor.ty(selector))
            {
                editor[value].args[0] = editor.emit(Op::ZExt, Type::I32, &[selector]);
            }
            editor.keep(value);
        }
        editor.leave(region, outer);
    }
}

/// The integer of a narrow type's width.
fn as_int(ty: Type) -> Type {
    if ty == Type::F16 { Type::I16 } else { ty }
}

struct Widener;

impl Carrier for Widener {
    fn parts(&self, function: &Function, receiver: Value) -> Option<(Type, u8)> {
        is_narrow(function.ty(receiver)).then_some((Type::I32, 1))
    }

    fn unpack(&self, editor: &mut Editor, whole: Value, part: Type, _: u8) -> Value {
        let bits = editor.emit(Op::Bitcast, as_int(editor.ty(whole)), &[whole]);
        editor.emit(Op::ZExt, part, &[bits])
    }

    fn pack(&self, editor: &mut Editor, whole: Type, parts: Values) -> (Op, Values) {
        (Op::Bitcast, Values::from_slice(&[editor.emit(Op::Trunc, as_int(whole), &parts)]))
    }
}

/// How an operand's bits are extended.
#[derive(Clone, Copy)]
enum Extension {
    Zero,
    Sign,
    Float,
    /// The new bits do not matter.
    Any,
}

fn extend(out: &mut Simplifier, value: Value, extension: Extension) -> Value {
    let ty = out.ty(value);
    match extension {
        _ if !is_narrow(ty) => value,
        Extension::Float => out.emit(Op::FConvert, Type::F32, &[value]),
        Extension::Sign => out.emit(Op::SExt, Type::I32, &[value]),
        Extension::Any if out[value].op == Op::Trunc && out.ty(out[value].args[0]) == Type::I32 => out[value].args[0],
        Extension::Zero | Extension::Any => {
            let bits = out.emit(Op::Bitcast, as_int(ty), &[value]);
            out.emit(Op::ZExt, Type::I32, &[bits])
        }
    }
}

impl Rewriter for Widener {
    fn node(&mut self, out: &mut Simplifier, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let narrow = args.iter().map(|&arg| out.ty(arg)).chain([ty]).find(|&ty| is_narrow(ty))?;
        if stays_narrow(out, op, args) {
            return None;
        }
        let scalar = narrow.scalar()?;
        let extension = match (op, op.signature().map(|signature| signature.class)) {
            (Op::IAdd | Op::ISub | Op::IMul | Op::INeg | Op::And | Op::Or | Op::Xor | Op::Not | Op::Shl, _) => {
                Extension::Any
            }
            (_, None | Some(Class::FloatBits)) => Extension::Any,
            (_, Some(Class::Signed)) => Extension::Sign,
            (_, Some(Class::Float)) => Extension::Float,
            (_, Some(Class::Unsigned | Class::Bits)) => Extension::Zero,
        };
        let args: Values = args.iter().map(|&arg| extend(out, arg, extension)).collect();
        let is_arithmetic_float = ty == Type::F16 && !matches!(extension, Extension::Any);
        let wide =
            if is_arithmetic_float { Type::F32 } else { Some(ty).filter(|&ty| !is_narrow(ty)).unwrap_or(Type::I32) };
        let value = in_a_word(out, op, &args, scalar).unwrap_or_else(|| out.emit(op, wide, &args));
        Some(match wide {
            _ if wide == ty => value,
            Type::F32 => out.emit(Op::FConvert, ty, &[value]),
            _ => {
                let bits = out.emit(Op::Trunc, as_int(ty), &[value]);
                out.emit(Op::Bitcast, ty, &[bits])
            }
        })
    }
}

/// The ops whose meaning depends on the width, for operands that have been extended.
fn in_a_word(out: &mut Simplifier, op: Op, args: &[Value], scalar: Scalar) -> Option<Value> {
    let (a, width) = (args[0], u64::from(scalar.bits()));
    Some(match op {
        Op::Shl | Op::LShr | Op::AShr => {
            let count = out.with_constant(Op::And, args[1], width - 1);
            out.binary(op, a, count)
        }
        Op::RotateLeft => {
            let repeated = out.with_constant(Op::IMul, a, u64::from(u32::MAX) / scalar.mask());
            out.binary(op, repeated, args[1])
        }
        Op::SMulHigh | Op::UMulHigh => {
            let product = out.binary(Op::IMul, a, args[1]);
            out.with_constant(Op::LShr, product, width)
        }
        Op::Clz => {
            let zeros = out.unary(op, a);
            out.with_constant(Op::ISub, zeros, 32 - width)
        }
        Op::Ctz => {
            let stopped = out.with_constant(Op::Or, a, 1 << width);
            out.unary(op, stopped)
        }
        Op::FNeg => out.with_constant(Op::Xor, a, scalar.sign_bit()),
        Op::FAbs => out.with_constant(Op::And, a, scalar.sign_bit() - 1),
        _ => return None,
    })
}
