//! Splits a module into instructions.

use spirv::Op;

use crate::{Error, Result};

pub type Id = u32;

const HEADER_WORDS: usize = 5;
const NEWEST_MINOR_VERSION: u32 = 6;

/// The words of a module in either byte order.
pub fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    let (chunks, rest) = bytes.as_chunks();
    let mut words: Vec<u32> = chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect();
    if words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if words.first() != Some(&spirv::MAGIC_NUMBER) {
        refuse!("this is not a SPIR-V module: it does not start with the magic number");
    }
    if words.len() < HEADER_WORDS || !rest.is_empty() {
        refuse!("the module is cut short");
    }
    let [_, major, minor, _] = words[1].to_be_bytes();
    if major != 1 || u32::from(minor) > NEWEST_MINOR_VERSION {
        refuse!("SPIR-V {major}.{minor} is not supported; 1.0 to 1.{NEWEST_MINOR_VERSION} are");
    }
    Ok(words)
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: Operands<'a>,
    /// In words, from the start of the module.
    pub offset: usize,
}

impl Instruction<'_> {
    /// Names this instruction in an error that names none yet.
    pub fn blame(&self, error: Error) -> Error {
        Error { place: error.place.or(Some((self.op, 4 * self.offset))), ..error }
    }
}

pub fn split(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut instructions, mut offset) = (Vec::with_capacity(words.len() / 4), HEADER_WORDS);
    while let Some(&first) = words.get(offset) {
        let (length, code, byte) = ((first >> 16) as usize, first & 0xffff, 4 * offset);
        let Some(op) = Op::from_u32(code) else { refuse!("the opcode {code} at byte {byte:#x} is unknown") };
        let Some(operands) = words.get(offset + 1..offset + length) else {
            refuse!("Op{op:?} at byte {byte:#x} has a length of {length} words, which does not fit");
        };
        instructions.push(Instruction { op, operands: Operands(operands), offset });
        offset += length;
    }
    Ok(instructions)
}

#[derive(Clone, Copy, Default)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    pub fn at(self, index: usize) -> Result<u32> {
        Ok(*self.0.get(index).ok_or("an operand is missing")?)
    }

    /// The first few, and the rest.
    pub fn take<const N: usize>(self) -> Result<([u32; N], Self)> {
        let (first, rest) = self.0.split_first_chunk().ok_or("an operand is missing")?;
        Ok((*first, Self(rest)))
    }

    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        Ok(self.take()?.0)
    }

    /// An operand that is one of an enumeration.
    pub fn word<T>(self, index: usize, from: fn(u32) -> Option<T>) -> Result<T> {
        let code = self.at(index)?;
        from(code).ok_or_else(|| format!("the operand {code} means nothing here").into())
    }

    /// A literal string, and the rest.
    pub fn string(self) -> Result<(String, Self)> {
        let bytes: Vec<u8> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        let rest = self.0.get(bytes.len() / 4 + 1..).ok_or("a string has no end")?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), Self(rest)))
    }

    /// A literal number of one or two words.
    pub fn number(self) -> u64 {
        self.0.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
    }
}
