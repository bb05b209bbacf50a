//! Turns `MemCopy` and `MemZero` into loads and stores: a few in a row, or a loop.

use cruller_ir::{Exit, Function, Op, Scalar, Type, Value};

use crate::Simplifier;
use crate::context::Context;
use crate::edit::contains;
use crate::rebuild::{Rewriter, rebuild};

/// A longer run of accesses becomes a loop.
const MOST_IN_A_ROW: u32 = 32;

/// Returns whether it changed anything.
pub(crate) fn lower_bulk_memory(context: Context, function: &mut Function) -> bool {
    let has_any = contains(function, function.body, &|node| matches!(node.op, Op::MemCopy(..) | Op::MemZero(..)));
    if has_any {
        rebuild(context, function, &mut Bulk);
    }
    has_any
}

struct Bulk;

impl Rewriter for Bulk {
    fn node(&mut self, out: &mut Simplifier, op: Op, _: Type, args: &[Value]) -> Option<Value> {
        let (Op::MemCopy(size, align) | Op::MemZero(size, align)) = op else { return None };
        let bytes = 1 << (size | align | 4).trailing_zeros();
        let unit = Type::from(Scalar::int(bytes * 8)?);
        let move_unit = |out: &mut Simplifier, offset: Value| {
            let from = args.get(1).map(|&from| out.binary(Op::PtrAdd, from, offset));
            let value = from.map(|from| out.load(unit, from, bytes)).unwrap_or_else(|| out.constant(unit, 0));
            let to = out.binary(Op::PtrAdd, args[0], offset);
            out.store(to, value, bytes);
        };
        if size / bytes <= MOST_IN_A_ROW {
            for offset in (0..size).step_by(bytes as usize) {
                let offset = out.constant(Type::I64, offset.into());
                move_unit(out, offset);
            }
        } else {
            let (label, zero, end) =
                (out.add_label(), out.constant(Type::I32, 0), out.constant(Type::I32, size.into()));
            let body = out.open_loop(&[Type::I32]);
            let done = out[body].params[0];
            let is_done = out.compare(Op::ULe, end, done);
            out.exit_if(is_done, Exit::breaking(label, &[]));
            let offset = out.emit(Op::ZExt, Type::I64, &[done]);
            move_unit(out, offset);
            let next = out.with_constant(Op::IAdd, done, bytes.into());
            out.close(Exit::yielding(&[next]));
            out.add_loop(label, &[zero], body, &[]);
        }
        Some(args[0])
    }
}
