//! Objects, addresses, loads and stores, and atomics.

use cruller_ir::{Atomic, Op, Scalar, Scope, Space, Type, Value, Values};

use crate::Result;
use crate::body::{Body, Operand};
use crate::tokens::{Cursor, Kind};
use crate::types::{Ty, address_space};

/// Each with the op that is first applied to the operand.
#[rustfmt::skip]
const UPDATES: [(&str, Atomic, Option<Op>); 14] = [
    ("xchg", Atomic::Exchange, None), ("add", Atomic::Add, None), ("sub", Atomic::Add, Some(Op::INeg)),
    ("and", Atomic::And, None), ("or", Atomic::Or, None), ("xor", Atomic::Xor, None),
    ("min", Atomic::SMin, None), ("max", Atomic::SMax, None), ("umin", Atomic::UMin, None), ("umax", Atomic::UMax, None),
    ("fadd", Atomic::FAdd, None), ("fsub", Atomic::FAdd, Some(Op::FNeg)),
    ("fmin", Atomic::FMin, None), ("fmax", Atomic::FMax, None),
];

/// The scope that an atomic instruction names.
fn scope(text: Cursor) -> Result<Scope> {
    let name =
        text.after("syncscope").map(|mut rest| rest.group("(", ")")).transpose()?.unwrap_or_default().peek().text;
    let is_narrow =
        ["singlethread", "wavefront", "subgroup", "workgroup", "block"].iter().any(|it| name.starts_with(it));
    Ok(if is_narrow { Scope::Workgroup } else { Scope::Device })
}

impl<'a> Body<'_, 'a, '_> {
    pub fn allocate(&mut self, size: u64, align: u32) -> Result<Value> {
        let size = i32::try_from(size).map_err(|_| "the object is too large")?;
        Ok(self.b.emit(Op::Alloca(size as u32, align), Type::Ptr(Space::Private), &[]))
    }

    /// Names the object that `alloca` has made, whose pointer it may have cast.
    pub fn name_object(&mut self, pointer: Value, name: &str) {
        let object = self.b[pointer].args.first().copied().unwrap_or(pointer);
        self.b[object].name = self.reader.module.names.intern(name);
    }

    pub fn alloca(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let ty = self.reader.ty(text)?;
        let (mut count, mut space) = (1, 0);
        for mut item in text.items().filter(|item| !item.is_empty() && item.peek().kind != Kind::Metadata) {
            match item.peek().word() {
                "align" => {}
                "addrspace" => space = address_space(&mut item)?,
                _ => {
                    let given = self.operand(&mut item)?.value;
                    count = self.b.as_constant(given).ok_or("`alloca` of a size that varies is not supported")?;
                }
            }
        }
        if count > 1 || matches!(ty, Ty::Aggregate(_)) {
            ty.check_layout()?;
        }
        let object = self.allocate(ty.size().saturating_mul(count), text.alignment()?.unwrap_or(1).max(ty.align()))?;
        Ok(self.in_space(object, Type::Ptr(self.reader.target.space(space)?)))
    }

    /// The type in memory and the pointer to it. Before LLVM 3.7, the pointer's type alone was written.
    fn typed_address(&mut self, text: &mut Cursor<'a>) -> Result<(Ty, Value)> {
        let ty = self.reader.ty(text)?;
        if text.eat(",") { Ok((ty, self.pointer(text)?)) } else { Ok((ty.pointee()?, self.value(&ty, text)?)) }
    }

    fn pointer(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        match self.operand(text)? {
            Operand { ty: Ty::Pointer { .. }, value } => Ok(value),
            _ => refuse!("a pointer is needed here"),
        }
    }

    pub fn element_pointer(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let (mut ty, mut address) = self.typed_address(text)?;
        ty.check_layout()?;
        let mut is_first = true;
        while text.eat(",") && text.peek().kind != Kind::Metadata {
            let index = self.operand(text).and_then(|index| self.long(&index, true))?;
            let constant = self.b.as_constant(index);
            match if std::mem::take(&mut is_first) { Some(ty.clone()) } else { ty.element() } {
                Some(element) => ty = element,
                None => {
                    let (member, offset) = ty.part(constant.ok_or("a member's index must be constant")?)?;
                    (ty, address) = (member, self.b.offset(address, offset as i64));
                    continue;
                }
            }
            address = match constant {
                Some(index) => self.b.offset(address, index.wrapping_mul(ty.size()) as i64),
                None => {
                    let offset = self.with_constant(Op::IMul, index, ty.size());
                    self.b.binary(Op::PtrAdd, address, offset)
                }
            };
        }
        Ok(address)
    }

    /// The address, type and alignment of each leaf of an object.
    fn places(&mut self, pointer: Value, ty: &Ty, align: u32) -> Result<Vec<(Value, Type, u32)>> {
        let place = |(leaf, offset): (Ty, u64)| {
            let ir = leaf.ir()?;
            if leaf.is_odd() || (ir.is_bool() && ir.is_vector()) {
                refuse!("`i{}` in memory is not supported", leaf.bits());
            }
            Ok((self.b.offset(pointer, offset as i64), ir, 1 << (u64::from(align) | offset).trailing_zeros()))
        };
        ty.leaves()?.into_iter().map(place).collect()
    }

    pub fn fetch(&mut self, pointer: Value, ty: &Ty, align: u32) -> Result<Values> {
        let places = self.places(pointer, ty, align)?;
        let fetch = |(address, ty, align): (Value, Type, u32)| {
            let value = self.b.load(if ty.is_bool() { Type::I8 } else { ty }, address, align);
            if ty.is_bool() { self.with_constant(Op::INe, value, 0) } else { value }
        };
        Ok(places.into_iter().map(fetch).collect())
    }

    pub fn write(&mut self, pointer: Value, ty: &Ty, leaves: &[Value], align: u32) -> Result<()> {
        for ((address, ty, align), &value) in self.places(pointer, ty, align)?.into_iter().zip(leaves) {
            let value = if ty.is_bool() { self.resize(value, Scalar::I8, false) } else { value };
            self.b.store(address, value, align);
        }
        Ok(())
    }

    pub fn load(&mut self, text: &mut Cursor<'a>, is_atomic: bool) -> Result<Values> {
        let (ty, pointer) = self.typed_address(text)?;
        if is_atomic {
            return Ok(Values::from_elem(self.atomic(Atomic::Load, &ty, &[pointer], *text)?, 1));
        }
        self.fetch(pointer, &ty, text.alignment()?.unwrap_or(ty.align()))
    }

    pub fn store(&mut self, text: &mut Cursor<'a>, is_atomic: bool) -> Result<()> {
        let (ty, leaves) = self.typed(text)?;
        let pointer = text.expect(",").and_then(|()| self.pointer(text))?;
        match leaves[..] {
            [value] if is_atomic => self.atomic(Atomic::Store, &ty, &[pointer, value], *text).map(drop),
            _ => self.write(pointer, &ty, &leaves, text.alignment()?.unwrap_or(ty.align())),
        }
    }

    pub fn fence(&mut self, text: Cursor) -> Result<()> {
        self.b.emit(Op::Fence(scope(text)?), Type::Void, &[]);
        Ok(())
    }

    /// An atomic access, between the fences that its ordering asks for.
    fn atomic(&mut self, atomic: Atomic, ty: &Ty, args: &[Value], ordering: Cursor) -> Result<Value> {
        if !matches!(*ty, Ty::Number(Type::Number(_, 1), 32 | 64)) {
            refuse!("only atomics on numbers of 32 or 64 bits are supported");
        }
        let orders = |side| [side, "acq_rel", "seq_cst"].iter().any(|word| ordering.has(word));
        if orders("release") {
            self.fence(ordering)?;
        }
        let old = self.b.emit(Op::Atomic(atomic), if atomic == Atomic::Store { Type::Void } else { ty.ir()? }, args);
        if orders("acquire") {
            self.fence(ordering)?;
        }
        Ok(old)
    }

    pub fn atomic_update(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let name = text.take().text;
        let Some(&(_, atomic, first)) = UPDATES.iter().find(|row| row.0 == name) else {
            refuse!("`atomicrmw {name}` is not supported")
        };
        let (pointer, Operand { ty, value }) = (self.pointer(text)?, self.next_operand(text)?);
        let value = first.map_or(value, |op| self.b.unary(op, value));
        self.atomic(atomic, &ty, &[pointer, value], *text)
    }

    /// Gives the old value, and whether it was the expected one.
    pub fn compare_exchange(&mut self, text: &mut Cursor<'a>) -> Result<Values> {
        let (pointer, expected, new) = (self.pointer(text)?, self.next_operand(text)?, self.next_operand(text)?);
        let old = self.atomic(Atomic::CompareExchange, &new.ty, &[pointer, expected.value, new.value], *text)?;
        Ok([old, self.lanewise(Op::IEq, &new.ty, &[old, expected.value])?].into_iter().collect())
    }
}
