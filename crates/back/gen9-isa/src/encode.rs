//! Instructions to bytes.

use crate::fields::*;
use crate::message::Send;
use crate::{DataType, Detail, Form, Instruction, Opcode, Operand, REGISTER_SIZE, Region, Register, compact};

/// Appends an instruction that [`check`](crate::check) accepts, in eight bytes if it can be compacted. A branch never is.
pub fn encode(instruction: &Instruction, code: &mut Vec<u8>) {
    let bits = bits(instruction);
    let computes = matches!(instruction.opcode.form(), Form::Unary | Form::Binary | Form::Ternary);
    match computes.then(|| compact::compact(bits)).flatten() {
        Some(short) => code.extend(short.to_le_bytes()),
        None => code.extend(bits.to_le_bytes()),
    }
}

fn bits(it: &Instruction) -> u128 {
    let predicate = it.predicate.map_or(0, |predicate| {
        let reduce = |by: crate::Reduction| FIRST_REDUCTION + u64::from(2 * (by.group.ilog2() - 1) + u32::from(by.all));
        PREDICATE.with(predicate.reduction.map_or(1, reduce)) | PREDICATE_INVERTED.with(predicate.inverted)
    });
    let common = OPCODE.with(it.opcode as u16)
        | CONDITION.with(it.condition.map_or(it.opcode as u16 >> 8, |condition| condition as u16 + 1))
        | CHANNEL_GROUP.with(it.first_channel / 4)
        | SWITCH.with(it.switches_thread)
        | WRITES_ACCUMULATOR.with(it.writes_accumulator)
        | SATURATES.with(it.saturates)
        | FLAG.with(it.flag)
        | IGNORES_MASK.with(it.ignores_mask)
        | predicate;
    let operands = match (it.opcode.form(), it.detail) {
        (Form::Ternary, _) => return common | ternary(it),
        (_, Detail::Branch { thread, channels }) => branch(it.opcode, thread, channels),
        (_, Detail::Send(send)) => message(it, send),
        _ if it.opcode == Opcode::Nop => 0,
        _ if it.opcode == Opcode::Wait => {
            let notification = Operand::new(Register::Notification, DataType::U32);
            destination(notification) | place(&SOURCES[0].common, notification)
        }
        _ if it.opcode.is_macro() => macro_start(it),
        _ => SOURCES
            .iter()
            .zip(it.sources())
            .fold(destination(it.destination), |bits, (fields, &operand)| bits | source(fields, operand)),
    };
    common | LOG_CHANNELS.with(it.channels.ilog2()) | operands
}

fn stride_code(stride: u8) -> u32 {
    stride.checked_ilog2().map_or(0, |log| log + 1)
}

fn register_number(operand: Operand) -> u64 {
    operand.byte_address().map_or(0, |byte| (byte / REGISTER_SIZE) as u64)
}

/// An operand's register and type.
fn place(fields: &OperandFields, operand: Operand) -> u128 {
    let ty = fields.ty.with(operand.ty as u8);
    match operand.register {
        Register::General(_) => {
            ty | fields.file.with(GENERAL_FILE)
                | fields.number.with(register_number(operand))
                | fields.offset.with(operand.offset)
        }
        Register::Indirect(word, displacement) => {
            ty | fields.file.with(GENERAL_FILE)
                | fields.is_indirect.with(true)
                | fields.address_word.with(word)
                | fields.displacement.with(displacement as u16)
                | fields.displacement_sign.with(displacement < 0)
        }
        Register::Immediate(_) => {
            let code = code_of(&IMMEDIATE_TYPES, operand.ty).expect("an immediate is at least a word");
            fields.file.with(IMMEDIATE_FILE) | fields.ty.with(code)
        }
        register => {
            let number = code_of(&ARCHITECTURE_REGISTERS, register).expect("the register exists");
            ty | fields.number.with(number) | fields.offset.with(operand.offset)
        }
    }
}

fn destination(operand: Operand) -> u128 {
    place(&DESTINATION, operand) | DESTINATION.horizontal.with(stride_code(operand.region.vertical))
}

fn source(fields: &SourceFields, operand: Operand) -> u128 {
    let Region { vertical, width, horizontal } = operand.region;
    let rest = match (operand.register, operand.ty) {
        (Register::Immediate(bits), DataType::U16 | DataType::I16 | DataType::F16) => {
            IMMEDIATE.with((bits & 0xFFFF) * 0x1_0001)
        }
        (Register::Immediate(bits), ty) => if ty.size() == 8 { WIDE_IMMEDIATE } else { IMMEDIATE }.with(bits),
        _ => {
            let vertical =
                if vertical == Region::ADDRESS_PER_ROW { ADDRESS_PER_ROW } else { stride_code(vertical).into() };
            modifiers(fields, operand)
                | fields.vertical.with(vertical)
                | fields.log_width.with(width.ilog2())
                | fields.common.horizontal.with(stride_code(horizontal))
        }
    };
    place(&fields.common, operand) | rest
}

fn modifiers(fields: &SourceFields, operand: Operand) -> u128 {
    fields.absolute.with(operand.absolute) | fields.negate.with(operand.negate)
}

fn macro_start(it: &Instruction) -> u128 {
    let extended = |fields: &OperandFields, operand: Operand| {
        place(fields, operand) | fields.extension.with(operand.extension.unwrap_or(NO_EXTENSION))
    };
    let sources = SOURCES.iter().zip(it.sources()).map(|(fields, &operand)| {
        let group = fields.vertical.with(stride_code(16 / operand.ty.size() as u8));
        extended(&fields.common, operand) | modifiers(fields, operand) | group
    });
    sources.fold(ALIGN16.with(true) | extended(&DESTINATION, it.destination), |bits, source| bits | source)
}

/// One channel is written as a whole group with the others masked off.
fn ternary(it: &Instruction) -> u128 {
    use crate::fields::ternary::*;
    let type_code = |ty| TYPES.iter().position(|&other| other == ty).expect("the type has a code") as u64;
    let extension = |operand: Operand| it.opcode.is_macro().then(|| operand.extension.unwrap_or(NO_EXTENSION).into());
    let (dword, dwords) = (it.destination.offset / 4, it.destination.ty.size() as u8 / 4);
    let (channels, mask) =
        if it.channels == 1 { (4 / dwords, ((1 << dwords) - 1) << (dword % 4)) } else { (it.channels, 15) };
    let mut bits = ALIGN16.with(true)
        | LOG_CHANNELS.with(channels.ilog2())
        | SOURCE_TYPE.with(type_code(it.sources[0].ty))
        | DESTINATION_TYPE.with(type_code(it.destination.ty))
        | WRITE_MASK.with(extension(it.destination).unwrap_or(mask))
        | DESTINATION_DWORD.with(dword & !3)
        | DESTINATION_NUMBER.with(register_number(it.destination));
    for (fields, operand) in SOURCES.iter().zip(it.sources) {
        let dword = operand.offset / 4;
        let selection = match (operand.region.is_scalar(), operand.ty) {
            (true, DataType::F64) => {
                fields.dword.with(dword & !3) | fields.swizzle.with(ONE_DOUBLE[usize::from(dword / 2 % 2)])
            }
            (is_scalar, _) => {
                fields.dword.with(dword)
                    | fields.replicates.with(is_scalar)
                    | fields.swizzle.with(extension(operand).unwrap_or(IN_ORDER))
            }
        };
        bits |= selection
            | fields.number.with(register_number(operand))
            | fields.absolute.with(operand.absolute)
            | fields.negate.with(operand.negate);
    }
    bits
}

fn branch(opcode: Opcode, thread: i32, channels: i32) -> u128 {
    let distance = |index: usize| place(&SOURCES[index].common, Operand::immediate(0, DataType::I32));
    let (thread, operands) = match opcode {
        // Alone among branches, it counts from its end.
        Opcode::Jmpi => {
            let pointer = |fields: &OperandFields| fields.number.with(INSTRUCTION_POINTER);
            (thread - 16, pointer(&DESTINATION) | pointer(&SOURCES[0].common) | distance(1))
        }
        _ if opcode.form() == Form::Jump => (thread, distance(1)),
        _ => {
            let is_backward = WRITES_ACCUMULATOR.with(opcode == Opcode::Goto && channels <= 0);
            (thread, distance(0) | CHANNEL_TARGET.with(channels as u32) | is_backward)
        }
    };
    destination(Operand::NULL) | THREAD_TARGET.with(thread as u32) | operands
}

fn message(it: &Instruction, send: Send) -> u128 {
    let [first, second, _] = it.sources;
    let operands = if it.opcode == Opcode::Sends {
        DESTINATION.number.with(register_number(it.destination))
            | DESTINATION.ty.with(it.destination.ty as u8)
            | SPLIT_DESTINATION_IS_GENERAL.with(it.destination.register != Register::Null)
            | SOURCES[0].common.number.with(register_number(first))
            | SPLIT_SECOND_IS_GENERAL.with(second.register != Register::Null)
            | SPLIT_SECOND.with(register_number(second))
            | SPLIT_SECOND_LENGTH.with(send.second_length)
    } else {
        destination(it.destination.strided(1))
            | place(&SOURCES[0].common, first.typed(DataType::U32))
            | SOURCES[1].common.file.with(IMMEDIATE_FILE)
    };
    operands | CONDITION.with(send.unit) | DESCRIPTOR.with(send.descriptor) | ENDS_THREAD.with(send.ends_thread)
}
