//! Where each field lies in the 128 bits of an uncompacted instruction, and the codes that fields hold.

use crate::{DataType, Register};

/// The highest and lowest bit of a field.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub u32, pub u32);

impl Field {
    pub const fn length(self) -> u32 {
        self.0 - self.1 + 1
    }

    pub const fn mask(self) -> u128 {
        ((1 << self.length()) - 1) << self.1
    }

    #[inline]
    pub const fn get(self, bits: u128) -> u64 {
        ((bits & self.mask()) >> self.1) as u64
    }

    pub const fn is_set(self, bits: u128) -> bool {
        bits & self.mask() != 0
    }

    /// The bits of an instruction with only this field.
    #[inline]
    pub fn with(self, value: impl Into<u64>) -> u128 {
        (u128::from(value.into()) << self.1) & self.mask()
    }
}

pub(crate) const fn bit(index: u32) -> Field {
    Field(index, index)
}

pub(crate) const OPCODE: Field = Field(6, 0);
pub(crate) const ALIGN16: Field = bit(8);
/// The first channel, in fours.
pub(crate) const CHANNEL_GROUP: Field = Field(13, 11);
pub(crate) const SWITCH: Field = bit(15);
pub(crate) const PREDICATE: Field = Field(19, 16);
pub(crate) const PREDICATE_INVERTED: Field = bit(20);
pub(crate) const LOG_CHANNELS: Field = Field(23, 21);
/// Also a maths function, or the unit that a message goes to.
pub(crate) const CONDITION: Field = Field(27, 24);
/// In a `goto`, marks a backward branch.
pub(crate) const WRITES_ACCUMULATOR: Field = bit(28);
pub(crate) const COMPACTED: Field = bit(29);
pub(crate) const SATURATES: Field = bit(31);
pub(crate) const FLAG: Field = Field(33, 32);
pub(crate) const IGNORES_MASK: Field = bit(34);
pub(crate) const IMMEDIATE: Field = Field(127, 96);
pub(crate) const WIDE_IMMEDIATE: Field = Field(127, 64);
pub(crate) const THREAD_TARGET: Field = IMMEDIATE;
pub(crate) const CHANNEL_TARGET: Field = Field(95, 64);

pub(crate) const ENDS_THREAD: Field = bit(127);
pub(crate) const DESCRIPTOR: Field = Field(126, 96);
pub(crate) const SPLIT_DESTINATION_IS_GENERAL: Field = bit(35);
pub(crate) const SPLIT_SECOND_IS_GENERAL: Field = bit(36);
pub(crate) const SPLIT_SECOND: Field = Field(51, 44);
pub(crate) const SPLIT_SECOND_LENGTH: Field = Field(67, 64);
/// Descriptors that come from `a0`.
pub(crate) const SPLIT_INDIRECT: [Field; 2] = [bit(61), bit(77)];

/// The fields of an operand of an instruction with one or two sources.
pub(crate) struct OperandFields {
    pub file: Field,
    pub ty: Field,
    pub offset: Field,
    pub number: Field,
    pub horizontal: Field,
    pub is_indirect: Field,
    pub address_word: Field,
    pub displacement: Field,
    pub displacement_sign: Field,
    /// Takes the place of a swizzle in a macro step.
    pub extension: Field,
}

pub(crate) const DESTINATION: OperandFields = OperandFields {
    file: Field(36, 35),
    ty: Field(40, 37),
    offset: Field(52, 48),
    number: Field(60, 53),
    horizontal: Field(62, 61),
    is_indirect: bit(63),
    address_word: Field(60, 57),
    displacement: Field(56, 48),
    displacement_sign: bit(47),
    extension: Field(51, 48),
};

pub(crate) struct SourceFields {
    pub common: OperandFields,
    pub absolute: Field,
    pub negate: Field,
    pub log_width: Field,
    pub vertical: Field,
}

const fn source(file: u32, at: u32, displacement_sign: u32) -> SourceFields {
    let common = OperandFields {
        file: Field(file + 1, file),
        ty: Field(file + 5, file + 2),
        offset: Field(at + 4, at),
        number: Field(at + 12, at + 5),
        horizontal: Field(at + 17, at + 16),
        is_indirect: bit(at + 15),
        address_word: Field(at + 12, at + 9),
        displacement: Field(at + 8, at),
        displacement_sign: bit(displacement_sign),
        extension: Field(at + 3, at),
    };
    let (log_width, vertical) = (Field(at + 20, at + 18), Field(at + 24, at + 21));
    SourceFields { common, absolute: bit(at + 13), negate: bit(at + 14), log_width, vertical }
}

pub(crate) const SOURCES: [SourceFields; 2] = [source(41, 64, 95), source(89, 96, 121)];

/// Instructions with three sources see registers as groups of four dwords, with swizzles and a write mask.
pub(crate) mod ternary {
    use super::{DataType, Field, bit};

    pub const MIXED_PRECISION: Field = Field(36, 35);
    pub const SOURCE_TYPE: Field = Field(45, 43);
    pub const DESTINATION_TYPE: Field = Field(48, 46);
    pub const WRITE_MASK: Field = Field(52, 49);
    pub const DESTINATION_DWORD: Field = Field(55, 53);
    pub const DESTINATION_NUMBER: Field = Field(63, 56);

    pub struct Source {
        pub absolute: Field,
        pub negate: Field,
        pub replicates: Field,
        pub swizzle: Field,
        pub dword: Field,
        pub number: Field,
    }

    const fn source(modifiers: u32, at: u32) -> Source {
        let (swizzle, dword, number) = (Field(at + 8, at + 1), Field(at + 11, at + 9), Field(at + 19, at + 12));
        Source { absolute: bit(modifiers), negate: bit(modifiers + 1), replicates: bit(at), swizzle, dword, number }
    }

    pub const SOURCES: [Source; 3] = [source(37, 64), source(39, 85), source(41, 106)];
    pub const TYPES: [DataType; 5] = [DataType::F32, DataType::I32, DataType::U32, DataType::F64, DataType::F16];
    pub const IN_ORDER: u64 = 0b11_10_01_00;
    /// The swizzles that pick the first or the second double of a group.
    pub const ONE_DOUBLE: [u64; 2] = [0b01_00_01_00, 0b11_10_11_10];
}

pub(crate) const ARCHITECTURE_FILE: u64 = 0;
pub(crate) const GENERAL_FILE: u64 = 1;
pub(crate) const IMMEDIATE_FILE: u64 = 3;
pub(crate) const INSTRUCTION_POINTER: u64 = 0xA0;
pub(crate) const NO_EXTENSION: u8 = 8;
pub(crate) const ADDRESS_PER_ROW: u64 = 15;
/// Predicate codes from here on reduce groups of 2, 4, 8, 16 and 32 flags: any, then all.
pub(crate) const FIRST_REDUCTION: u64 = 4;

pub(crate) const ARCHITECTURE_REGISTERS: [(u64, Register); 9] = [
    (0x00, Register::Null),
    (0x10, Register::Address),
    (0x20, Register::Accumulator(0)),
    (0x21, Register::Accumulator(1)),
    (0x30, Register::Flag(0)),
    (0x31, Register::Flag(1)),
    (0x80, Register::Control),
    (0x90, Register::Notification),
    (0xC0, Register::Timestamp),
];

/// A register's type is coded by its place in [`DataType`], and an immediate's as here.
pub(crate) const IMMEDIATE_TYPES: [(u64, DataType); 11] = [
    (0, DataType::U32),
    (1, DataType::I32),
    (2, DataType::U16),
    (3, DataType::I16),
    (4, DataType::U4x8),
    (6, DataType::I4x8),
    (7, DataType::F32),
    (8, DataType::U64),
    (9, DataType::I64),
    (10, DataType::F64),
    (11, DataType::F16),
];

pub(crate) fn code_of<T: PartialEq>(table: &[(u64, T)], item: T) -> Option<u64> {
    table.iter().find(|entry| entry.1 == item).map(|entry| entry.0)
}

pub(crate) fn with_code<T: Copy>(table: &[(u64, T)], code: u64) -> Option<T> {
    table.iter().find(|entry| entry.0 == code).map(|entry| entry.1)
}
