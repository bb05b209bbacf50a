//! Registers and immediates.

use std::fmt;

use cruller_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::Emitter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Predicate,
    Word,
    Double,
}

impl Class {
    /// Of each lane.
    pub fn of(ty: Type) -> Class {
        match ty.with_lanes(1).bytes() {
            _ if ty.is_bool() => Class::Predicate,
            8 => Class::Double,
            _ => Class::Word,
        }
    }
}

/// The type of an instruction that only moves bits.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["pred", "b32", "b64"][*self as usize])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Register(Class, u32),
    Bits(Class, u64),
    /// A float instruction would read plain bits as a number.
    Float(Class, u64),
}

impl Operand {
    pub fn class(self) -> Class {
        let (Operand::Register(class, _) | Operand::Bits(class, _) | Operand::Float(class, _)) = self;
        class
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Operand::Register(class, number) => write!(f, "%{}{number}", ['p', 'r', 'd'][class as usize]),
            Operand::Bits(Class::Double, bits) => write!(f, "{}", bits as i64),
            Operand::Bits(_, bits) => write!(f, "{}", bits as i32),
            Operand::Float(Class::Double, bits) => write!(f, "0d{bits:016X}"),
            Operand::Float(_, bits) => write!(f, "0f{bits:08X}"),
        }
    }
}

pub(super) type Operands = SmallVec<[Operand; 4]>;

impl Emitter<'_> {
    pub(super) fn temporary(&mut self, class: Class) -> Operand {
        self.register_counts[class as usize] += 1;
        Operand::Register(class, self.register_counts[class as usize])
    }

    /// A new register that holds the result of an instruction with these sources.
    pub(super) fn compute(&mut self, class: Class, opcode: &str, sources: fmt::Arguments) -> Operand {
        let result = self.temporary(class);
        emit!(self, "{opcode} {result}, {sources}");
        result
    }

    pub(super) fn lane(&mut self, value: Value, lane: u32) -> Operand {
        let node = &self.function[value];
        let class = Class::of(node.ty);
        let constant = self.function.constant_lane(value, lane as usize).or((node.op == Op::Undef).then_some(0));
        if let Some(bits) = constant.filter(|_| class != Class::Predicate) {
            return Operand::Bits(class, bits);
        }
        if self.registers[value].is_none() {
            self.registers[value] = Some(self.temporary(class));
            self.register_counts[class as usize] += u32::from(node.ty.lanes()) - 1;
        }
        match self.registers[value] {
            Some(Operand::Register(class, first)) if constant.is_none() => Operand::Register(class, first + lane),
            other => other.expect("the value has a register"),
        }
    }

    /// The lanes of all these values, end to end.
    pub(super) fn lanes(&mut self, values: &[Value]) -> Operands {
        let function = self.function;
        let lanes = values.iter().flat_map(|&value| (0..function.ty(value).lanes()).map(move |lane| (value, lane)));
        lanes.map(|(value, lane)| self.lane(value, lane.into())).collect()
    }

    /// For an instruction on bits or integers.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        self.lane(value, 0)
    }

    /// For an instruction of the value's own type.
    pub(super) fn typed(&mut self, value: Value) -> Operand {
        match (self.operand(value), self.function.ty(value)) {
            (Operand::Bits(class, bits), Type::F32 | Type::F64) => Operand::Float(class, bits),
            (_, Type::F16) => self.register(value),
            (operand, _) => operand,
        }
    }

    /// For an instruction that takes no immediate.
    pub(super) fn register(&mut self, value: Value) -> Operand {
        match self.operand(value) {
            register @ Operand::Register(..) => register,
            immediate => self.copied(immediate),
        }
    }

    pub(super) fn copy(&mut self, to: Operand, from: Operand) {
        if to != from {
            emit!(self, "mov.{} {to}, {from}", to.class());
        }
    }

    pub(super) fn copied(&mut self, from: Operand) -> Operand {
        let to = self.temporary(from.class());
        self.copy(to, from);
        to
    }
}
