//! Interleaves the private memory of a vector's items, so that the same element of each is one load away.
//!
//! A private pointer is a tag plus an offset in the item's frame. The frame is cut into granules, and granule `g` of
//! lane `l` is the `g * width + l`th of the vector's memory. Granules are 4 bytes, except in an object whose every
//! access is in sight and of one size.

use cruller_ir::{Exit, Function, Op, Scalar, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::Input;
use crate::routine::{Access, Fact};

/// No address that the processor accepts has this bit.
const PRIVATE_TAG: u64 = 1 << 62;
const WORD: u32 = 4;

/// The granule of each alloca.
pub(super) struct Granules(FxHashMap<Value, u32>);

impl Granules {
    pub fn of(&self, function: &Function, pointer: Value) -> u32 {
        self.0.get(&root(function, pointer)).copied().unwrap_or(WORD)
    }
}

fn root(function: &Function, mut pointer: Value) -> Value {
    while function[pointer].op == Op::PtrAdd {
        pointer = function[pointer].args[0];
    }
    pointer
}

pub(super) fn granules(function: &Function) -> Granules {
    let mut granules = FxHashMap::default();
    let mut note = |pointer: Value, granule: u32| {
        let object = if function.ty(pointer) == Type::Ptr(Space::Private) { root(function, pointer) } else { return };
        if let Op::Alloca(..) = function[object].op {
            let known = granules.entry(object).or_insert(granule);
            *known = if *known == granule { granule } else { WORD };
        }
    };
    function.walk_regions(function.body, &mut |region| {
        function[region].exit.values.iter().for_each(|&value| note(value, WORD));
        for &value in &function[region].nodes {
            let node = &function[value];
            let size = function.ty(node.args.get(1).copied().unwrap_or(value)).bytes();
            for (index, &arg) in node.args.iter().enumerate() {
                match (node.op, index) {
                    (Op::PtrAdd, 0) => {}
                    (Op::Load(align) | Op::Store(align), 0) if align >= size => note(arg, size),
                    _ => note(arg, WORD),
                }
            }
        }
    });
    Granules(granules)
}

impl Lowering<'_, '_> {
    pub(super) fn alloca(&mut self, size: u32, align: u32) -> Value {
        let offset = self.program.scratch.reserve_private(size.into(), align.max(8));
        self.b.constant(Type::Ptr(Space::Private), PRIVATE_TAG + offset)
    }

    /// Notes which rows an access can reach through a pointer of the source, if it is to a whole granule of an alloca.
    pub(super) fn note_rows(&mut self, access: Value, pointer: Value) {
        let object = root(self.source, pointer);
        let (Op::Alloca(size, _), Some(parts)) = (self.source[object].op, Access::of(&self.b, access)) else { return };
        let (start, granule) = (self.value(object), i64::from(parts.scale));
        let start = self.b.as_constant(start).map_or(0, |start| start - PRIVATE_TAG) as i64;
        let first = start / granule - parts.displacement / (granule * i64::from(self.program.shape.width));
        self.private_rows.insert(access, first..first + i64::from(size) / granule);
    }

    pub(super) fn in_space(&mut self, pointer: Value, space: Space) -> Value {
        let address = self.b.emit(Op::PtrToInt, Type::I64, &[pointer]);
        match space {
            Space::Private => {
                let tag = self.b.constant(Type::I64, PRIVATE_TAG / 2);
                self.b.compare(Op::ULe, tag, address)
            }
            Space::Local => {
                let (shared, size) = (self.shared(), self.input(Input::SharedBytes, Type::I64));
                let start = self.b.emit(Op::PtrToInt, Type::I64, &[shared]);
                let offset = self.b.binary(Op::ISub, address, start);
                self.b.compare(Op::ULe, offset, size)
            }
            _ => {
                let (is_private, is_local) =
                    (self.in_space(pointer, Space::Private), self.in_space(pointer, Space::Local));
                let is_elsewhere = self.b.binary(Op::Or, is_private, is_local);
                self.b.unary(Op::Not, is_elsewhere)
            }
        }
    }

    pub(super) fn generic_access(&mut self, address: Value, align: u32, ty: Type, stored: Option<Value>) -> Value {
        let is_private = self.in_space(address, Space::Private);
        let results = usize::from(stored.is_none());
        self.b.open(&[]);
        let private = self.private_access(address, WORD, align, ty, stored);
        let then = self.b.close(Exit::yielding(&[private][..results]));
        self.b.open(&[]);
        let flat = self.flat_access(address, ty, stored);
        let otherwise = self.b.close(Exit::yielding(&[flat][..results]));
        self.b.add_if(is_private, then, otherwise, &[ty][..results]).first().copied().unwrap_or(flat)
    }

    pub(super) fn private_access(
        &mut self,
        address: Value,
        granule: u32,
        align: u32,
        ty: Type,
        stored: Option<Value>,
    ) -> Value {
        let piece = ty.bytes().min(granule).min(align.max(1));
        if piece == granule && piece == ty.bytes() {
            let (pointer, index) = self.locate(address, granule);
            return self.indexed_access(pointer, index, granule as u8, ty, stored);
        }
        // Everything else goes through whole words, a piece at a time.
        let whole = if ty.bytes() == 8 { Type::I64 } else { Type::I32 };
        let stored = stored.map(|value| self.bits_of(value, whole));
        let mut loaded = self.b.constant(whole, 0);
        for start in (0..ty.bytes()).step_by(piece as usize) {
            let (at, shift) = (self.b.offset(address, start.into()), u64::from(start) * 8);
            let part = stored.map(|bits| self.b.with_constant(Op::LShr, bits, shift));
            let part = part.map(|part| self.resize(part, Type::I32));
            let part = self.access_in_word(at, piece, part);
            if stored.is_none() {
                let part = self.resize(part, whole);
                let part = self.b.with_constant(Op::Shl, part, shift);
                loaded = self.b.binary(Op::Or, loaded, part);
            }
        }
        self.reinterpret(loaded, ty)
    }

    /// Loads or stores the low `size` bytes of an `i32`, at an address aligned to them.
    fn access_in_word(&mut self, address: Value, size: u32, stored: Option<Value>) -> Value {
        let (pointer, index) = self.locate(address, WORD);
        if size == WORD {
            return self.indexed_access(pointer, index, WORD as u8, Type::I32, stored);
        }
        let word = self.indexed_access(pointer, index, WORD as u8, Type::I32, None);
        let (offset, constant) = self.frame_offset(address);
        let offset = self.b.with_constant(Op::IAdd, offset, constant as u64 % 4);
        let byte = self.b.with_constant(Op::And, offset, 3);
        let shift = self.b.with_constant(Op::Shl, byte, 3);
        let ones = self.b.constant(Type::I32, (1 << (size * 8)) - 1);
        let Some(stored) = stored else {
            let moved = self.b.binary(Op::LShr, word, shift);
            return self.b.binary(Op::And, moved, ones);
        };
        let (moved, field) = (self.b.binary(Op::Shl, stored, shift), self.b.binary(Op::Shl, ones, shift));
        let difference = self.b.binary(Op::Xor, word, moved);
        let flipped = self.b.binary(Op::And, difference, field);
        let word = self.b.binary(Op::Xor, word, flipped);
        self.indexed_access(pointer, index, WORD as u8, Type::I32, Some(word))
    }

    /// The offset of an address in the item's frame, as an `i32` and a constant.
    fn frame_offset(&mut self, address: Value) -> (Value, i64) {
        let bytes = self.frame_bytes(address);
        let (offset, peeled) = self.index(&bytes, 1, Type::I32);
        (offset, bytes.constant + peeled)
    }

    fn frame_bytes(&mut self, address: Value) -> super::address::Sum {
        let (root, mut bytes) = self.split_pointer(address);
        match self.b.as_constant(root) {
            Some(start) => bytes.constant = bytes.constant.wrapping_add(start as i64),
            None => bytes.terms.push((self.b.emit(Op::PtrToInt, Type::I64, &[root]), 1)),
        }
        bytes.constant = (bytes.constant as i32).into();
        bytes
    }

    /// The pointer and index of the granule that holds an address.
    fn locate(&mut self, address: Value, granule: u32) -> (Value, Value) {
        let (bytes, granule) = (self.frame_bytes(address), i64::from(granule));
        let (row, first_row) = if bytes.factor(granule) == granule {
            let (row, peeled) = self.index(&bytes, granule, Type::I32);
            (row, bytes.constant.div_euclid(granule) + peeled)
        } else {
            let (offset, constant) = self.frame_offset(address);
            let offset = self.b.with_constant(Op::IAdd, offset, constant.rem_euclid(granule) as u64);
            (self.b.with_constant(Op::AShr, offset, granule.ilog2().into()), constant.div_euclid(granule))
        };
        let width = i64::from(self.program.shape.width);
        let (frame, lane) = (self.fact(Fact::Frame, Type::Ptr(Space::Private)), self.fact(Fact::Lane, Type::I32));
        let row_start = self.b.with_constant(Op::IMul, row, width as u64);
        (self.b.offset(frame, first_row * granule * width), self.b.binary(Op::IAdd, row_start, lane))
    }

    fn bits_of(&mut self, value: Value, whole: Type) -> Value {
        let ty = self.b.ty(value);
        let op = if let Type::Ptr(_) = ty { Op::PtrToInt } else { Op::Bitcast };
        let bits = self.b.emit(op, integer_like(ty), &[value]);
        self.resize(bits, whole)
    }

    fn reinterpret(&mut self, bits: Value, ty: Type) -> Value {
        let bits = self.resize(bits, integer_like(ty));
        self.b.emit(if let Type::Ptr(_) = ty { Op::IntToPtr } else { Op::Bitcast }, ty, &[bits])
    }
}

fn integer_like(ty: Type) -> Type {
    Scalar::int(ty.bytes() * 8).unwrap_or(Scalar::I64).into()
}
