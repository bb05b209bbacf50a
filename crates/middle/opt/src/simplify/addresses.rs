//! Takes the constant out of a signed index, so that neighbouring accesses share one address.
//!
//! ```text
//! %j = iadd %i, 1
//! %q = ptr_add %p, (sext %j) << 2      =>      %q = ptr_add (ptr_add %p, (sext %i) << 2), 4
//! ```
//!
//! The two differ only if the sum wraps. Since the constant is small, the index is then about two thousand million
//! elements from the pointer, which the IR's one assumption, that accesses are in bounds, rules out.

use cruller_ir::{Op, Type, Value};

use super::Simplifier;

const LARGEST_CONSTANT: u64 = 1 << 20;
/// How far into an index the search goes.
const DEPTH: u32 = 5;

impl Simplifier {
    pub(super) fn split_index(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let (extended, scale) = match (self[offset].op, &self[offset].args[..]) {
            (Op::Shl, &[index, count]) => (index, 1u64.checked_shl(self.as_constant(count)? as u32)?),
            (Op::IMul, &[index, factor]) => (index, self.as_constant(factor)?),
            _ => (offset, 1),
        };
        let index = *self[extended].args.first().filter(|_| self[extended].op == Op::SExt)?;
        let constant = self.constant_term(index, DEPTH) as i32;
        if self.ty(index) != Type::I32 || !(1..LARGEST_CONSTANT).contains(&constant.unsigned_abs().into()) {
            return None;
        }
        let rest = self.without_constant_term(index, DEPTH);
        let extended = self.emit(Op::SExt, Type::I64, &[rest]);
        let offset = self.with_constant(Op::IMul, extended, scale);
        let base = self.binary(Op::PtrAdd, pointer, offset);
        Some(self.offset(base, i64::from(constant).wrapping_mul(scale as i64)))
    }

    /// The constant in a sum of multiples, modulo the width.
    fn constant_term(&self, value: Value, depth: u32) -> u64 {
        let node = &self[value];
        let term = |index: usize| self.constant_term(node.args[index], depth - 1);
        match node.op {
            Op::Const(bits) => bits,
            _ if depth == 0 => 0,
            Op::IAdd => term(0).wrapping_add(term(1)),
            Op::ISub => term(0).wrapping_sub(term(1)),
            Op::IMul => self.as_constant(node.args[1]).map_or(0, |factor| term(0).wrapping_mul(factor)),
            Op::Shl => self.as_constant(node.args[1]).map_or(0, |count| term(0).wrapping_shl(count as u32)),
            Op::Trunc => term(0),
            _ => 0,
        }
    }

    fn without_constant_term(&mut self, value: Value, depth: u32) -> Value {
        let (op, ty, mut args) = (self[value].op, self.ty(value), self[value].args.clone());
        match op {
            _ if self.constant_term(value, depth) == 0 => return value,
            Op::Const(_) => return self.constant(ty, 0),
            Op::IAdd | Op::ISub => args[1] = self.without_constant_term(args[1], depth - 1),
            _ => {}
        }
        args[0] = self.without_constant_term(args[0], depth - 1);
        self.emit(op, ty, &args)
    }
}
