//! Bytes to instructions. What compute kernels have no use for, such as general swizzles, is refused.

use crate::fields::*;
use crate::message::Send;
use crate::{
    Condition, DataType, Detail, Form, Instruction, Opcode, Operand, Predicate, Reduction, Region, Register, compact,
};

type Result<T> = std::result::Result<T, &'static str>;

/// An instruction and its place in the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Located {
    pub offset: usize,
    pub size: usize,
    pub instruction: Instruction,
}

/// Decodes a kernel, up to the zeros that pad it.
pub fn decode(code: &[u8]) -> std::result::Result<Vec<Located>, String> {
    let end = code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let (mut instructions, mut offset) = (Vec::new(), 0);
    while offset < end {
        let (instruction, size) = first(&code[offset..]).map_err(|cause| format!("at byte {offset}: {cause}"))?;
        instructions.push(Located { offset, size, instruction });
        offset += size;
    }
    Ok(instructions)
}

fn first(code: &[u8]) -> Result<(Instruction, usize)> {
    const CUT: &str = "the instruction is cut short";
    let short = u64::from_le_bytes(*code.first_chunk().ok_or(CUT)?);
    let (bits, size) = match COMPACTED.is_set(short.into()) {
        true => (compact::expand(short), 8),
        false => (u128::from_le_bytes(*code.first_chunk().ok_or(CUT)?), 16),
    };
    Ok((instruction(bits, size)?, size))
}

fn instruction(bits: u128, size: usize) -> Result<Instruction> {
    let (code, modifier) = (OPCODE.get(bits) as u16, CONDITION.get(bits) as u16);
    let opcode = Opcode::from_code(if code == Opcode::MATHS { modifier << 8 | code } else { code });
    let opcode = opcode.ok_or("an illegal or unknown opcode")?;
    let channels = 1u8 << LOG_CHANNELS.get(bits);
    let mut it = Instruction {
        first_channel: 4 * CHANNEL_GROUP.get(bits) as u8,
        ignores_mask: IGNORES_MASK.is_set(bits),
        flag: FLAG.get(bits) as u8,
        predicate: predicate(bits)?,
        saturates: SATURATES.is_set(bits),
        writes_accumulator: WRITES_ACCUMULATOR.is_set(bits) && !opcode.is_branch(),
        switches_thread: SWITCH.is_set(bits),
        ..Instruction::new(opcode, channels, Operand::NULL, &[])
    };
    if modifier != 0 && !opcode.is_maths() && opcode.form() != Form::Send {
        it.condition = Some(*Condition::ALL.get(usize::from(modifier) - 1).ok_or("an unknown condition")?);
    }
    if ALIGN16.is_set(bits) != (opcode.form() == Form::Ternary || opcode.is_macro()) {
        return Err("the access mode does not suit the opcode");
    }
    match opcode.form() {
        Form::Bare => {}
        Form::Ternary => ternary(&mut it, bits)?,
        Form::Send => message(&mut it, bits)?,
        Form::Jump | Form::Fork => {
            let thread = THREAD_TARGET.get(bits) as i32;
            let channels = if opcode.form() == Form::Fork { CHANNEL_TARGET.get(bits) as i32 } else { 0 };
            if opcode == Opcode::Goto && WRITES_ACCUMULATOR.is_set(bits) != (channels <= 0) {
                return Err("a goto's direction is marked wrongly");
            }
            let thread = if opcode == Opcode::Jmpi { thread.wrapping_add(size as i32) } else { thread };
            it.detail = Detail::Branch { thread, channels };
        }
        Form::Unary | Form::Binary => {
            it.destination = place(&DESTINATION, bits)?;
            if !opcode.is_macro() {
                it.destination.region = Region::strided(stride(DESTINATION.horizontal.get(bits)));
            }
            for (operand, fields) in it.sources.iter_mut().zip(&SOURCES).take(opcode.source_count()) {
                *operand = source(fields, bits)?;
            }
        }
    }
    Ok(it)
}

fn predicate(bits: u128) -> Result<Option<Predicate>> {
    let reduction = match PREDICATE.get(bits) {
        0 => return Ok(None),
        1 => None,
        code @ FIRST_REDUCTION..14 => {
            Some(Reduction { all: code % 2 == 1, group: 2 << ((code - FIRST_REDUCTION) / 2) })
        }
        _ => return Err("an unknown kind of predicate"),
    };
    Ok(Some(Predicate { inverted: PREDICATE_INVERTED.is_set(bits), reduction }))
}

fn stride(code: u64) -> u8 {
    ((1u32 << code) >> 1) as u8
}

fn extension(code: u64) -> Option<u8> {
    Some(code as u8).filter(|&code| code != NO_EXTENSION)
}

fn general(number: u64, ty: DataType) -> Operand {
    Operand::new(Register::General(number as u32), ty)
}

/// An operand's register and type.
fn place(fields: &OperandFields, bits: u128) -> Result<Operand> {
    let types = &DataType::ALL[..DataType::U4x8 as usize];
    let ty = *types.get(fields.ty.get(bits) as usize).ok_or("an unknown type")?;
    let operand = match (fields.file.get(bits), fields.number.get(bits)) {
        (GENERAL_FILE, _) if fields.is_indirect.is_set(bits) => {
            let displacement = fields.displacement.get(bits) as i16 - 512 * fields.displacement_sign.get(bits) as i16;
            return Ok(Operand::new(Register::Indirect(fields.address_word.get(bits) as u8, displacement), ty));
        }
        (GENERAL_FILE, number) => general(number, ty),
        (ARCHITECTURE_FILE, number) => {
            Operand::new(with_code(&ARCHITECTURE_REGISTERS, number).ok_or("an unknown architecture register")?, ty)
        }
        _ => return Err("an illegal register file"),
    };
    let offset = fields.offset.get(bits) as u16;
    Ok(match ALIGN16.is_set(bits) {
        true => Operand { offset: offset & 16, extension: extension(fields.extension.get(bits)), ..operand },
        false => Operand { offset, ..operand },
    })
}

fn source(fields: &SourceFields, bits: u128) -> Result<Operand> {
    if fields.common.file.get(bits) == IMMEDIATE_FILE {
        let ty = with_code(&IMMEDIATE_TYPES, fields.common.ty.get(bits)).ok_or("an unknown type of immediate")?;
        let value = match ty {
            DataType::U16 | DataType::I16 | DataType::F16 => IMMEDIATE.get(bits) & 0xFFFF,
            _ => if ty.size() == 8 { WIDE_IMMEDIATE } else { IMMEDIATE }.get(bits),
        };
        return Ok(Operand::immediate(value, ty));
    }
    let mut operand = place(&fields.common, bits)?;
    (operand.absolute, operand.negate) = (fields.absolute.is_set(bits), fields.negate.is_set(bits));
    if !ALIGN16.is_set(bits) {
        let (vertical, log_width) = match (fields.vertical.get(bits), fields.log_width.get(bits)) {
            (ADDRESS_PER_ROW, log_width @ ..=4) => (Region::ADDRESS_PER_ROW, log_width),
            (code @ ..=6, log_width @ ..=4) => (stride(code), log_width),
            _ => return Err("an illegal region"),
        };
        let horizontal = stride(fields.common.horizontal.get(bits));
        operand.region = Region { vertical, width: 1 << log_width, horizontal };
    }
    Ok(operand)
}

fn ternary(it: &mut Instruction, bits: u128) -> Result<()> {
    use crate::fields::ternary::*;
    let ty = |field: Field| TYPES.get(field.get(bits) as usize).copied().filter(|ty| ty.size() >= 4);
    let (Some(ty), Some(source_type), 0) = (ty(DESTINATION_TYPE), ty(SOURCE_TYPE), MIXED_PRECISION.get(bits)) else {
        return Err("an unknown type, or half precision, in an instruction with three sources");
    };
    it.destination = general(DESTINATION_NUMBER.get(bits), ty).advanced(4 * DESTINATION_DWORD.get(bits) as usize);
    match WRITE_MASK.get(bits) {
        code if it.opcode.is_macro() => it.destination.extension = extension(code),
        15 => {}
        mask if usize::from(it.channels) * ty.size() == 16 && 4 * mask.count_ones() as usize == ty.size() => {
            (it.channels, it.destination) = (1, it.destination.advanced(4 * mask.trailing_zeros() as usize));
        }
        _ => return Err("a partial write mask"),
    }
    for (source, fields) in it.sources.iter_mut().zip(&SOURCES) {
        let operand = general(fields.number.get(bits), source_type).advanced(4 * fields.dword.get(bits) as usize);
        let operand = match fields.swizzle.get(bits) {
            code if it.opcode.is_macro() => Operand { extension: extension(code & 15), ..operand },
            _ if fields.replicates.is_set(bits) && source_type != DataType::F64 => operand.strided(0),
            IN_ORDER if it.channels > 1 => operand,
            swizzle if it.channels == 1 && source_type == DataType::F64 && ONE_DOUBLE.contains(&swizzle) => {
                operand.advanced(8 * usize::from(swizzle == ONE_DOUBLE[1])).strided(0)
            }
            _ => return Err("a general swizzle"),
        };
        *source = Operand { absolute: fields.absolute.is_set(bits), negate: fields.negate.is_set(bits), ..operand };
    }
    Ok(())
}

fn message(it: &mut Instruction, bits: u128) -> Result<()> {
    let run = |is_general: bool, number: Field| match is_general {
        true => general(number.get(bits), DataType::U32),
        false => Operand::NULL,
    };
    let is_split = it.opcode == Opcode::Sends;
    let is_direct = match is_split {
        true => !SPLIT_INDIRECT.iter().any(|field| field.is_set(bits)),
        false => SOURCES[1].common.file.get(bits) == IMMEDIATE_FILE,
    };
    if !is_direct {
        return Err("a message descriptor in a register");
    }
    it.destination = run(SPLIT_DESTINATION_IS_GENERAL.is_set(bits), DESTINATION.number);
    it.sources[0] = run(true, SOURCES[0].common.number);
    it.sources[1] = run(is_split && SPLIT_SECOND_IS_GENERAL.is_set(bits), SPLIT_SECOND);
    it.detail = Detail::Send(Send {
        unit: CONDITION.get(bits) as u8,
        descriptor: DESCRIPTOR.get(bits) as u32,
        second_length: if is_split { SPLIT_SECOND_LENGTH.get(bits) as u8 } else { 0 },
        ends_thread: ENDS_THREAD.is_set(bits),
    });
    Ok(())
}
