//! The eight-byte form of an instruction, in which common combinations of fields become indices into fixed tables.

use crate::fields::{COMPACTED, Field, IMMEDIATE, IMMEDIATE_FILE, OPCODE, SOURCES, bit};
use crate::{Form, Opcode};

const CONTROLS: &[u64] = &[
    0x2, 0x4000, 0x4001, 0x4002, 0x4003, 0x4004, 0x4005, 0x4007, 0x4008, 0x4009, 0x400D, 0x6000, 0x6001, 0x6002,
    0x6003, 0x6004, 0x6005, 0x6007, 0x6009, 0x600D, 0x6010, 0x6100, 0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010,
    0x18000, 0x18100, 0x28000, 0x28100,
];
const TYPES: &[u64] = &[
    0x40001, 0x40040, 0x40041, 0x400C1, 0x4015D, 0x405DD, 0x40741, 0x40745, 0x4075D, 0x41041, 0x43040, 0x43041,
    0x45145, 0x47144, 0x47145, 0x5C75D, 0x5D71D, 0x5D75C, 0x5D75D, 0x5F75C, 0x40C, 0x4005D, 0x40145, 0x41040, 0x45144,
    0x47104, 0x49209, 0x5775D, 0x5F75D, 0x4F34C, 0x49248, 0x4B248,
];
const OFFSETS: &[u64] = &[
    0x0, 0x1, 0x8, 0xF, 0x10, 0x80, 0x100, 0x180, 0x200, 0x210, 0x280, 0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084,
    0x1087, 0x1088, 0x108E, 0x108F, 0x1180, 0x11E8, 0x2000, 0x2180, 0x3000, 0x3C87, 0x4000, 0x5000, 0x6000, 0x7000,
    0x701C,
];
const REGIONS: &[u64] = &[
    0x0, 0x2, 0x10, 0x12, 0x18, 0x20, 0x28, 0x48, 0x50, 0x70, 0x78, 0x300, 0x302, 0x308, 0x310, 0x312, 0x320, 0x328,
    0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46A, 0x588,
];
const TERNARY_CONTROLS: &[u64] = &[0x806001, 0x6001, 0x8001, 0x8021];
const TERNARY_SOURCES: &[u64] = &[0x7272720F000, 0x7272720F002, 0x7272720F008, 0x7272720F020];

/// A field of the short form and the fields of the long form that it stands for, the highest first. Without a table
/// it holds them as they are.
struct Part(Field, &'static [Field], Option<&'static [u64]>);

const ORDINARY: &[Part] = &[
    Part(OPCODE, &[OPCODE], None),
    Part(Field(12, 8), &[Field(33, 31), Field(23, 12), Field(10, 9), bit(34), bit(8)], Some(CONTROLS)),
    Part(Field(17, 13), &[Field(63, 61), Field(94, 89), Field(46, 35)], Some(TYPES)),
    Part(Field(22, 18), &[Field(100, 96), Field(68, 64), Field(52, 48)], Some(OFFSETS)),
    Part(bit(23), &[bit(28)], None),
    Part(Field(27, 24), &[Field(27, 24)], None),
    Part(Field(34, 30), &[Field(88, 77)], Some(REGIONS)),
    Part(Field(39, 35), &[Field(120, 109)], Some(REGIONS)),
    Part(Field(47, 40), &[Field(60, 53)], None),
    Part(Field(55, 48), &[Field(76, 69)], None),
    Part(Field(63, 56), &[Field(108, 101)], None),
];

/// An immediate of 13 bits takes the place of the second source.
const SHORT_IMMEDIATE: &[Field] = &[Field(39, 35), Field(63, 56)];

const TERNARY: &[Part] = &[
    Part(OPCODE, &[OPCODE], None),
    Part(Field(9, 8), &[Field(36, 32), Field(28, 8)], Some(TERNARY_CONTROLS)),
    Part(Field(11, 10), &[Field(114, 107), Field(93, 86), Field(72, 65), Field(55, 37)], Some(TERNARY_SOURCES)),
    Part(Field(18, 12), &[Field(62, 56)], None),
    Part(bit(28), &[bit(64)], None),
    Part(bit(31), &[bit(31)], None),
    Part(Field(33, 32), &[bit(106), bit(85)], None),
    Part(Field(42, 34), &[Field(117, 115), Field(96, 94), Field(75, 73)], None),
    Part(Field(63, 43), &[Field(124, 118), Field(103, 97), Field(82, 76)], None),
];

fn gather(fields: &[Field], bits: u128) -> u64 {
    fields.iter().fold(0, |value, field| value << field.length() | field.get(bits))
}

fn scatter(fields: &[Field], mut value: u64) -> u128 {
    fields.iter().rfold(0, |bits, field| {
        let part = field.with(value);
        value >>= field.length();
        bits | part
    })
}

fn is_ternary(bits: u128) -> bool {
    Opcode::from_code(OPCODE.get(bits) as u16).is_some_and(|opcode| opcode.form() == Form::Ternary)
}

fn has_immediate(bits: u128) -> bool {
    !is_ternary(bits) && SOURCES.iter().any(|source| source.common.file.get(bits) == IMMEDIATE_FILE)
}

fn parts(bits: u128) -> &'static [Part] {
    if is_ternary(bits) { TERNARY } else { ORDINARY }
}

/// The long form of a compacted instruction.
pub(crate) fn expand(short: u64) -> u128 {
    let short = u128::from(short);
    let long = parts(short).iter().fold(0, |long, Part(field, fields, table)| {
        let value = field.get(short);
        long | scatter(fields, table.map_or(value, |table| table[value as usize]))
    });
    if !has_immediate(long) {
        return long;
    }
    let immediate = (gather(SHORT_IMMEDIATE, short) as i32) << 19 >> 19;
    long & !IMMEDIATE.mask() | IMMEDIATE.with(immediate as u32)
}

/// The short form, if the instruction has one.
pub(crate) fn compact(long: u128) -> Option<u64> {
    let (mut short, fixed) = match has_immediate(long) {
        true => (scatter(SHORT_IMMEDIATE, IMMEDIATE.get(long)), long & !IMMEDIATE.mask()),
        false => (0, long),
    };
    for Part(field, fields, table) in parts(long) {
        let value = gather(fields, fixed);
        short |= field.with(match table {
            Some(table) => table.iter().position(|&entry| entry == value)? as u64,
            None => value,
        });
    }
    let short = (short | COMPACTED.with(true)) as u64;
    (expand(short) == long).then_some(short)
}
