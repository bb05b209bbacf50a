//! Values as operands, in the forms that instructions take.
//!
//! A place whose type is narrower than its value's is extended as it is read. A value that is narrower than a dword has
//! one to itself all the same, and the rest of that is undefined.

use cruller_gen9_isa::{DataType, Opcode, Operand, REGISTER_SIZE, Register};
use cruller_ir::{EntityRef, Op, Scalar, Type, Value};

use super::Selector;
use crate::machine::{Item, Virtual, number};

/// How many constants stay in registers to be used again.
const KEPT_CONSTANTS: usize = 48;

pub(super) fn immediate(bits: u32) -> Operand {
    Operand::immediate(bits.into(), DataType::I32)
}

/// A bool is a dword of zeros or ones.
pub(super) fn data_type(ty: Type) -> DataType {
    match (ty.scalar(), ty.bytes()) {
        (Some(Scalar::Bool), _) => DataType::I32,
        (Some(Scalar::F16), _) => DataType::F16,
        (Some(Scalar::F32), _) => DataType::F32,
        (Some(Scalar::F64), _) => DataType::F64,
        (_, 1) => DataType::U8,
        (_, 2) => DataType::U16,
        (_, 4) => DataType::I32,
        _ => DataType::I64,
    }
}

/// The part of each element that starts at `byte`.
pub(super) fn part(whole: Operand, byte: usize, ty: DataType) -> Operand {
    match whole.register {
        Register::Immediate(bits) => Operand::immediate(bits >> (8 * byte) & u64::MAX >> (64 - 8 * ty.size()), ty),
        _ => whole.typed(ty).advanced(byte).strided(whole.region.vertical * (whole.ty.size() / ty.size()) as u8),
    }
}

/// Constants that instructions cannot hold, in uniform registers.
#[derive(Default)]
pub(super) struct Constants {
    /// Those that the open regions have made.
    visible: Vec<(u64, Operand)>,
    /// Inside a loop: those that are made before the outermost one.
    hoisted: Option<Vec<(u64, Operand)>>,
    /// The instructions that make those.
    preheader: Vec<Item>,
}

impl Constants {
    pub fn enter(&self) -> usize {
        self.visible.len()
    }

    pub fn leave(&mut self, scope: usize) {
        self.visible.truncate(scope);
    }

    /// Returns whether this is the outermost loop, in which case `take_hoisted` must follow it.
    pub fn start_hoisting(&mut self) -> bool {
        let is_outermost = self.hoisted.is_none();
        self.hoisted.get_or_insert_default();
        is_outermost
    }

    pub fn take_hoisted(&mut self) -> Vec<Item> {
        self.visible.extend(self.hoisted.take().unwrap_or_default());
        std::mem::take(&mut self.preheader)
    }
}

impl Selector<'_> {
    /// A new register for a value of this many channels.
    pub(super) fn fresh(&mut self, channels: u8, ty: DataType) -> Operand {
        let (element, is_uniform) = (ty.size().max(4), channels == 1);
        let register =
            self.code.add_register(Virtual { size: usize::from(channels) * element, is_uniform, ..Virtual::default() });
        Operand::new(register, ty).strided(if is_uniform { 0 } else { (element / ty.size()) as u8 })
    }

    /// A new run of whole registers.
    pub(super) fn run(&mut self, count: usize) -> Operand {
        Operand::new(
            self.code.add_register(Virtual { size: count * REGISTER_SIZE, ..Virtual::default() }),
            DataType::I32,
        )
    }

    pub(super) fn properties(&mut self, operand: Operand) -> &mut Virtual {
        &mut self.code.registers[number(&operand).expect("it is in a register")]
    }

    pub(super) fn constant_register(&mut self, bits: u64, ty: DataType) -> Operand {
        let hoisted = self.constants.hoisted.iter().flatten();
        let mut known = self.constants.visible.iter().rev().take(KEPT_CONSTANTS).chain(hoisted);
        if let Some(&(_, operand)) = known.find(|(other, operand)| *other == bits && operand.ty.size() == ty.size()) {
            return operand.typed(ty);
        }
        let operand = self.compute(Opcode::Mov, 1, ty, &[Operand::immediate(bits, ty)]);
        match &mut self.constants.hoisted {
            Some(constants) if constants.len() < KEPT_CONSTANTS => {
                constants.push((bits, operand));
                self.constants.preheader.extend(self.code.items.pop());
            }
            _ => self.constants.visible.push((bits, operand)),
        }
        operand
    }

    /// A value as it is: perhaps an immediate, narrower than its type, or with a modifier.
    pub(super) fn place(&self, value: Value) -> Operand {
        let node = &self.function[value];
        match node.op {
            Op::Const(bits) if node.ty == Type::BOOL => immediate((bits as u32).wrapping_neg()),
            Op::Const(bits) => Operand::immediate(bits, data_type(node.ty)),
            Op::Undef => Operand::immediate(0, data_type(node.ty)),
            _ => self.places[value.index()],
        }
    }

    pub(super) fn channels_of(&self, operand: Operand) -> u8 {
        if operand.region.is_scalar() { 1 } else { self.code.width }
    }

    /// A copy with no modifier and the usual stride.
    pub(super) fn copied(&mut self, operand: Operand, ty: DataType) -> Operand {
        self.compute(Opcode::Mov, self.channels_of(operand), ty, &[operand])
    }

    /// For arithmetic that reads the value as `ty`. It may be an immediate of up to 32 bits.
    pub(super) fn source(&mut self, value: Value, ty: DataType) -> Operand {
        let place = self.place(value);
        match place.register {
            Register::Immediate(bits) if ty.size() == 8 => self.constant_register(bits, ty),
            Register::Immediate(_) => place.typed(ty),
            _ if place.ty.size() == ty.size() => place.typed(ty),
            _ if place.ty.is_signed() && !ty.is_signed() => self.copied(place, DataType::I32).typed(ty),
            _ => place,
        }
    }

    pub(super) fn in_register(&mut self, operand: Operand) -> Operand {
        match operand.register {
            Register::Immediate(bits) => self.constant_register(bits, operand.ty),
            _ => operand,
        }
    }

    /// The value's own bits, as wide as its type and with no modifier. It may be an immediate.
    pub(super) fn bits(&mut self, value: Value) -> Operand {
        let (place, ty) = (self.place(value), data_type(self.function.ty(value)));
        if place.has_modifier() || place.ty.size() < ty.size() { self.copied(place, ty) } else { place.typed(ty) }
    }

    /// In a register, as `ty`, with its channels side by side or as a scalar.
    pub(super) fn packed(&mut self, value: Value, ty: DataType) -> Operand {
        let source = self.source(value, ty);
        let source = self.in_register(source);
        if source.ty == ty && source.region.vertical <= 1 { source } else { self.copied(source, ty) }
    }

    /// What a `mov` reads to put a value in a whole dword or qword, and the type to write that as.
    pub(super) fn for_copy(&self, value: Value) -> (Operand, DataType) {
        let (place, ty) = (self.place(value), data_type(self.function.ty(value)));
        match (place.register, ty.size()) {
            (Register::Immediate(_), 1 | 2) => (place.typed(DataType::I32), DataType::I32),
            (_, 1 | 2) => (place.typed(if ty.size() == 1 { DataType::U8 } else { DataType::U16 }), DataType::I32),
            _ if place.ty.size() == ty.size() => (place.typed(ty), ty),
            _ => (place, ty),
        }
    }
}
