//! Turns instructions with real operands into bytes, in the shortest of the legacy, VEX and EVEX forms.

use crate::machine::{Condition, Size};
use crate::opcode::{MOV, Opcode, Traits};

/// The register numbers of the stack pointer, and of the base that always needs a displacement.
pub const RSP: u8 = 4;
const RBP: u8 = 5;

/// The r/m operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Register(u8),
    Memory {
        base: Option<u8>,
        /// With its scale.
        index: Option<(u8, u8)>,
        offset: i32,
    },
    /// An offset among the constants that follow the code.
    Pool(u32),
}

impl Rm {
    pub fn stack(offset: i32) -> Self {
        Self::Memory { base: Some(RSP), index: None, offset }
    }
}

#[derive(Clone, Copy)]
pub struct Fields {
    pub reg: u8,
    pub vvvv: u8,
    pub rm: Rm,
    pub mask: u8,
    pub zeroes: bool,
    pub broadcasts: bool,
    pub immediate: i32,
}

impl Fields {
    pub fn new(reg: u8, rm: Rm) -> Self {
        Self { reg, vvvv: 0, rm, mask: 0, zeroes: false, broadcasts: false, immediate: 0 }
    }
}

#[derive(Default)]
pub struct Assembler {
    pub bytes: Vec<u8>,
    /// Where the displacements are that still lack the start of the constants.
    pool_references: Vec<u32>,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn plain(&mut self, opcode: Opcode, size: Size, reg: u8, rm: Rm) {
        self.instruction(opcode, size, Fields::new(reg, rm));
    }

    pub fn instruction(&mut self, opcode: Opcode, size: Size, fields: Fields) {
        let Fields { vvvv, rm, immediate, .. } = fields;
        let reg = opcode.digit.unwrap_or(fields.reg);
        // The high bits of the registers that r/m names.
        let (x, b, high_index) = match rm {
            Rm::Register(number) => (number >> 4, number >> 3 & 1, 0),
            Rm::Memory { base, index, .. } => {
                let index = index.map_or(0, |(number, _)| number);
                (index >> 3 & 1, base.unwrap_or(0) >> 3, index >> 4)
            }
            Rm::Pool(_) => (0, 0, 0),
        };
        let rxb = (reg >> 3 & 1) << 2 | x << 1 | b;
        let is_short = opcode.is(Traits::IMM32) && i8::try_from(immediate).is_ok();
        let is_evex = opcode.is(Traits::EVEX)
            || size == Size::Zmm
            || fields.mask != 0
            || fields.broadcasts
            || (reg | vvvv) >= 16
            || matches!(rm, Rm::Register(16..));
        let w = u8::from(size == Size::Qword || opcode.is(if is_evex { Traits::EVEX_W } else { Traits::VEX_W }));
        let length = size as u8 / 32;
        let source = (!vvvv & 15) << 3 | opcode.prefix;
        // What an 8-bit displacement counts in. Where the table does not say, none is used.
        let mut unit = Some(1);
        if opcode.is(Traits::LEGACY) {
            self.legacy_prefixes(opcode, size, w << 3 | rxb);
        } else if is_evex {
            let options = u8::from(fields.zeroes) << 7 | length << 5 | u8::from(fields.broadcasts) << 4;
            let first = (!rxb & 7) << 5 | (!reg & 16) | opcode.map;
            self.put(&[0x62, first, w << 7 | source | 4, options | (!(vvvv >> 4 | high_index) & 1) << 3 | fields.mask]);
            unit = if fields.broadcasts || opcode.is(Traits::SCALAR) {
                Some(4 << w)
            } else {
                opcode.is(Traits::WHOLE).then_some(size as i32)
            };
        } else if opcode.map == 1 && w | x | b == 0 {
            self.put(&[0xc5, (!rxb & 4) << 5 | source | length << 2]);
        } else {
            self.put(&[0xc4, (!rxb & 7) << 5 | opcode.map, w << 7 | source | length << 2]);
        }
        self.bytes.push(opcode.byte | u8::from(is_short) << 1);
        let is_byte = is_short || opcode.is(Traits::IMM8);
        let immediate_bytes = if is_byte { 1 } else { 4 * u32::from(opcode.is(Traits::IMM32)) };
        self.operand((reg & 7) << 3, rm, unit, immediate_bytes);
        match immediate_bytes {
            0 => {}
            1 => self.bytes.push(immediate as u8),
            _ => self.put(&immediate.to_le_bytes()),
        }
    }

    fn legacy_prefixes(&mut self, opcode: Opcode, size: Size, rex: u8) {
        let needs_rex = rex != 0 || size == Size::Byte || opcode.is(Traits::FROM_BYTE);
        let prefixes = [
            (opcode.is(Traits::LOCK), 0xf0),
            (size == Size::Word, 0x66),
            (opcode.prefix == 2, 0xf3),
            (needs_rex, 0x40 | rex),
            (opcode.map == 1, 0x0f),
        ];
        self.bytes.extend(prefixes.into_iter().filter_map(|(is_needed, byte)| is_needed.then_some(byte)));
    }

    /// The ModR/M byte, and what follows it up to the immediate.
    fn operand(&mut self, reg: u8, rm: Rm, unit: Option<i32>, immediate_bytes: u32) {
        match rm {
            Rm::Register(number) => self.bytes.push(0xc0 | reg | number & 7),
            Rm::Pool(offset) => {
                self.bytes.push(reg | RBP);
                self.pool_references.push(self.offset());
                self.put(&offset.wrapping_sub(immediate_bytes).to_le_bytes());
            }
            Rm::Memory { base, index, offset } => {
                let short = unit.filter(|unit| offset & (unit - 1) == 0);
                let short = short.and_then(|unit| i8::try_from(offset >> unit.trailing_zeros()).ok());
                let low = base.map_or(RBP, |base| base & 7);
                let is_bare = offset == 0 && low != RBP;
                let short = short.filter(|_| base.is_some());
                let mode = if is_bare || base.is_none() { 0 } else { short.map_or(0x80, |_| 0x40) };
                if index.is_some() || low == RSP || base.is_none() {
                    let (number, scale) = index.unwrap_or((RSP, 1));
                    self.put(&[mode | reg | RSP, (scale.trailing_zeros() as u8) << 6 | (number & 7) << 3 | low]);
                } else {
                    self.bytes.push(mode | reg | low);
                }
                match short {
                    _ if is_bare => {}
                    Some(short) => self.bytes.push(short as u8),
                    None => self.put(&offset.to_le_bytes()),
                }
            }
        }
    }

    /// Leaves the flags alone.
    pub fn move_immediate(&mut self, reg: u8, bits: u64) {
        if let Ok(low) = u32::try_from(bits) {
            self.bytes.extend((reg >= 8).then_some(0x41));
            self.bytes.push(0xb8 | reg & 7);
            self.put(&low.to_le_bytes());
        } else {
            self.put(&[0x48 | reg >> 3, 0xb8 | reg & 7]);
            self.put(&bits.to_le_bytes());
        }
    }

    pub fn move_general(&mut self, to: u8, from: u8) {
        self.plain(MOV, Size::Qword, to, Rm::Register(from));
    }

    /// Jumps to code that is already there.
    pub fn jump_back(&mut self, condition: Option<Condition>, target: u32) {
        match i8::try_from(i64::from(target) - i64::from(self.offset() + 2)) {
            Ok(short) => self.put(&[condition.map_or(0xeb, |condition| 0x70 | condition.0), short as u8]),
            Err(_) => {
                let reference = self.jump(condition);
                self.resolve(reference, target);
            }
        }
    }

    /// Gives the reference to resolve.
    pub fn jump(&mut self, condition: Option<Condition>) -> u32 {
        match condition {
            Some(condition) => self.relative(&[0x0f, 0x80 | condition.0]),
            None => self.relative(&[0xe9]),
        }
    }

    /// Gives the reference to resolve.
    pub fn call(&mut self) -> u32 {
        self.relative(&[0xe8])
    }

    fn relative(&mut self, opcode: &[u8]) -> u32 {
        self.put(opcode);
        self.put(&[0; 4]);
        self.offset() - 4
    }

    /// Makes the displacement at `reference` count from `target`.
    pub fn resolve(&mut self, reference: u32, target: u32) {
        let field = self.bytes[reference as usize..].first_chunk_mut().expect("a displacement is there");
        *field = u32::from_le_bytes(*field).wrapping_add(target).wrapping_sub(reference + 4).to_le_bytes();
    }

    /// Pads with as few instructions as can be.
    pub fn align(&mut self, alignment: u32) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while let missing @ 1.. = self.offset().wrapping_neg() % alignment {
            self.put(NOPS[missing.min(8) as usize - 1]);
        }
    }

    /// Appends the constants.
    pub fn finish(mut self, pool: &[u8]) -> Vec<u8> {
        self.bytes.resize(self.bytes.len().next_multiple_of(64), 0xcc);
        let start = self.offset();
        for reference in std::mem::take(&mut self.pool_references) {
            self.resolve(reference, start);
        }
        self.put(pool);
        self.bytes
    }
}
