//! Takes an address apart into a root, a constant displacement and a scaled 32-bit index.
//!
//! An access stays inside its object. So if the object is small, its offset is known from the low 32 bits alone, and
//! whether the source computed them in `int`, `uint` or `size_t`, with or without wrapping, does not matter.

use cruller_ir::{Op, Space, Type, Value};
use smallvec::SmallVec;

use super::Lowering;

/// Constants up to this size move out of an index. See [`SMALL_BUFFER`](crate::SMALL_BUFFER).
const DISPLACEMENT_LIMIT: u64 = 1 << 23;
/// How deep an expression is searched for terms.
const DEPTH_LIMIT: u32 = 6;

/// A sum of multiples of values, and a constant.
#[derive(Default)]
pub(super) struct Sum {
    pub terms: SmallVec<[(Value, i64); 4]>,
    pub constant: i64,
}

impl Sum {
    /// The greatest power of two, up to `limit`, that divides every coefficient.
    pub fn factor(&self, limit: i64) -> i64 {
        1 << self.terms.iter().fold(limit, |bits, term| bits | term.1).trailing_zeros()
    }
}

impl Lowering<'_, '_> {
    /// Loads a `ty` from a pointer of the source, or stores one.
    pub(super) fn access(&mut self, pointer: Value, align: u32, ty: Type, stored: Option<Value>) -> Value {
        let address = self.value(pointer);
        match self.source.ty(pointer) {
            Type::Ptr(Space::Private) => {
                let access = self.private_access(address, self.granules.of(self.source, pointer), align, ty, stored);
                self.note_rows(access, pointer);
                access
            }
            Type::Ptr(Space::Generic) => self.generic_access(address, align, ty, stored),
            _ => self.flat_access(address, ty, stored),
        }
    }

    /// An access to memory that is laid out as the program sees it.
    pub(super) fn flat_access(&mut self, address: Value, ty: Type, stored: Option<Value>) -> Value {
        let (root, mut bytes) = self.split_pointer(address);
        let is_small = self.program.shape.has_small_buffers || self.b.ty(root) == Type::Ptr(Space::Local);
        // A pointer that was loaded or computed may be to memory that the launch knows nothing of.
        let is_unknown = matches!(self.b[root].op, Op::Const(0) | Op::Gather(_) | Op::IntToPtr);
        let is_narrow = is_small && !is_unknown;
        if is_narrow && bytes.constant.unsigned_abs() >= DISPLACEMENT_LIMIT {
            let one = self.b.constant(Type::I64, 1);
            bytes.terms.push((one, std::mem::take(&mut bytes.constant)));
        }
        let scale = bytes.factor(8);
        let (index, peeled) = self.index(&bytes, scale, if is_narrow { Type::I32 } else { Type::I64 });
        let pointer = self.b.offset(root, bytes.constant.wrapping_add(peeled * scale));
        self.indexed_access(pointer, index, scale as u8, ty, stored)
    }

    pub(super) fn indexed_access(
        &mut self,
        pointer: Value,
        index: Value,
        scale: u8,
        ty: Type,
        stored: Option<Value>,
    ) -> Value {
        let always = self.b.constant(Type::BOOL, 1);
        match stored {
            None => self.b.emit(Op::Gather(scale), ty, &[pointer, index, always]),
            Some(stored) => self.b.emit(Op::Scatter(scale), Type::Void, &[pointer, index, stored, always]),
        }
    }

    /// The pointer that an address starts from, and the bytes added to it.
    pub(super) fn split_pointer(&self, mut pointer: Value) -> (Value, Sum) {
        let mut bytes = Sum::default();
        while self.b[pointer].op == Op::PtrAdd {
            self.collect(self.b[pointer].args[1], 1, DEPTH_LIMIT, &mut bytes);
            pointer = self.b[pointer].args[0];
        }
        (pointer, bytes)
    }

    /// The terms of `bytes` over `scale`, as an index of type `ty` and a small constant.
    pub(super) fn index(&mut self, bytes: &Sum, scale: i64, ty: Type) -> (Value, i64) {
        let mut sum = Sum::default();
        for &(term, coefficient) in &bytes.terms {
            let term = if ty == Type::I32 { self.narrow(term) } else { term };
            self.collect(term, coefficient / scale, DEPTH_LIMIT, &mut sum);
        }
        let constant = if ty == Type::I32 { (sum.constant as i32).into() } else { sum.constant };
        let peeled = if constant.unsigned_abs() * (scale as u64) < DISPLACEMENT_LIMIT { constant } else { 0 };
        // Older terms first: their sum is more likely to be shared, or to leave a loop.
        sum.terms.sort_unstable();
        let zero = self.b.constant(ty, 0);
        let index = sum.terms.iter().fold(zero, |index, &(term, coefficient)| {
            let product = self.b.with_constant(Op::IMul, term, coefficient as u64);
            self.b.binary(Op::IAdd, index, product)
        });
        (self.b.with_constant(Op::IAdd, index, (constant - peeled) as u64), peeled)
    }

    fn collect(&self, value: Value, coefficient: i64, depth: u32, sum: &mut Sum) {
        if let Some(constant) = self.b.as_signed(value) {
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(coefficient));
            return;
        }
        let node = &self.b[value];
        let constant = node.args.get(1).and_then(|&second| self.b.as_signed(second));
        match (node.op, constant) {
            (Op::IAdd | Op::ISub, _) if depth > 0 => {
                let second = if node.op == Op::IAdd { coefficient } else { coefficient.wrapping_neg() };
                self.collect(node.args[0], coefficient, depth - 1, sum);
                self.collect(node.args[1], second, depth - 1, sum);
            }
            (Op::IMul, Some(factor)) if depth > 0 => {
                self.collect(node.args[0], coefficient.wrapping_mul(factor), depth - 1, sum);
            }
            (Op::Shl, Some(count @ 0..32)) if depth > 0 => {
                self.collect(node.args[0], coefficient << count, depth - 1, sum)
            }
            _ => match sum.terms.iter_mut().find(|term| term.0 == value) {
                Some(term) => term.1 = term.1.wrapping_add(coefficient),
                None => sum.terms.push((value, coefficient)),
            },
        }
    }

    /// The low half of an `i64`, computed in 32 bits as far as possible.
    pub(super) fn narrow(&mut self, value: Value) -> Value {
        self.narrow_within(value, DEPTH_LIMIT)
    }

    fn narrow_within(&mut self, value: Value, depth: u32) -> Value {
        let (op, args) = (self.b[value].op, self.b[value].args.clone());
        let is_modular = match op {
            Op::IAdd | Op::ISub | Op::And | Op::Or | Op::Xor => true,
            // A product whose high half is wanted too is better computed once.
            Op::IMul => depth < DEPTH_LIMIT || self.b.as_constant(args[1]).is_none_or(|factor| factor < 1 << 16),
            Op::Shl => self.b.as_constant(args[1]).is_some_and(|count| count < 32),
            _ => false,
        };
        if !is_modular || depth == 0 {
            return self.b.emit(Op::Trunc, Type::I32, &[value]);
        }
        let (a, b) = (self.narrow_within(args[0], depth - 1), self.narrow_within(args[1], depth - 1));
        self.b.binary(op, a, b)
    }
}
