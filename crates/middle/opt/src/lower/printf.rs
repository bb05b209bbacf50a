//! Turns `Printf` into a record in the [buffer](cruller_ir::kernel::printf) that the host formats.

use cruller_ir::kernel::printf::{CAPACITY, HEADER, USED, tag};
use cruller_ir::{Atomic, Exit, Function, Op, Scalar, Space, Type, Value};

use super::scalarize::lanes_of;
use crate::Simplifier;
use crate::context::Context;
use crate::edit::contains;
use crate::rebuild::{Rewriter, rebuild};

/// Returns whether it changed anything.
pub(crate) fn lower_printf(context: Context, function: &mut Function) -> bool {
    let has_any = contains(function, function.body, &|node| node.op == Op::Printf);
    if has_any {
        rebuild(context, function, &mut Printf);
    }
    has_any
}

struct Printf;

fn word_at(out: &mut Simplifier, base: Value, index: usize) -> Value {
    out.offset(base, index as i64 * 8)
}

fn as_word(out: &mut Simplifier, lane: Value) -> Value {
    let ty = out.ty(lane);
    let Some(int) = ty.scalar().and_then(|scalar| Scalar::int(scalar.bits())) else {
        return out.emit(if ty.is_bool() { Op::ZExt } else { Op::PtrToInt }, Type::I64, &[lane]);
    };
    let bits = out.emit(Op::Bitcast, int.into(), &[lane]);
    if int == Scalar::I64 { bits } else { out.emit(Op::ZExt, Type::I64, &[bits]) }
}

impl Rewriter for Printf {
    fn node(&mut self, out: &mut Simplifier, op: Op, _: Type, args: &[Value]) -> Option<Value> {
        let (Op::Printf, &[format, ref arguments @ ..]) = (op, args) else { return None };
        let zero = out.constant(Type::I64, 0);
        let mut words = vec![zero, as_word(out, format)];
        for &argument in arguments {
            let tag = tag(out.ty(argument));
            words.push(out.constant(Type::I64, tag));
            words.extend(lanes_of(out, &[argument]).into_iter().map(|lane| as_word(out, lane)));
        }
        let length = out.constant(Type::I64, words.len() as u64);
        let buffer = out.emit(Op::PrintfBuffer, Type::Ptr(Space::Global), &[]);
        let (used, capacity) = (word_at(out, buffer, USED), word_at(out, buffer, CAPACITY));
        let start = out.emit(Op::Atomic(Atomic::Add), Type::I64, &[used, length]);
        let (end, capacity) = (out.binary(Op::IAdd, start, length), out.load(Type::I64, capacity, 8));
        let (begins, fits) = (out.compare(Op::ULt, start, capacity), out.compare(Op::ULe, end, capacity));
        words[0] = out.select(fits, length, zero);
        let (first, offset) = (word_at(out, buffer, HEADER), out.with_constant(Op::Shl, start, 3));
        let record = out.binary(Op::PtrAdd, first, offset);
        for (condition, range) in [(begins, 0..1), (fits, 1..words.len())] {
            out.open(&[]);
            for index in range {
                let address = word_at(out, record, index);
                out.store(address, words[index], 8);
            }
            let writes = out.close(Exit::yielding(&[]));
            out.add_when(condition, writes);
        }
        let failed = out.unary(Op::Not, fits);
        Some(out.emit(Op::SExt, Type::I32, &[failed]))
    }
}
