//! Instructions as text, in the notation of Intel's assembler.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::message::Message;
use crate::{DataType, Detail, Form, Instruction, Located, Opcode, Operand, Region, Register};

/// A kernel as text, with a label at each branch target.
pub fn listing(instructions: &[Located]) -> String {
    let targets: BTreeSet<isize> = instructions.iter().flat_map(Located::targets).collect();
    let mut text = String::new();
    for located in instructions {
        let label = if targets.contains(&(located.offset as isize)) {
            format!("L{}:\n", located.offset)
        } else {
            String::new()
        };
        writeln!(text, "{label}{located}").expect("a string takes any text");
    }
    text
}

impl Located {
    /// The bytes that a branch names: the thread's target, then the channels' if it has one.
    pub fn targets(&self) -> impl Iterator<Item = isize> + use<> {
        let (offset, is_fork) = (self.offset as isize, self.instruction.opcode.form() == Form::Fork);
        let distances = match self.instruction.detail {
            Detail::Branch { thread, channels } => [Some(thread), is_fork.then_some(channels)],
            _ => [None; 2],
        };
        distances.into_iter().flatten().map(move |distance| offset + distance as isize)
    }
}

impl fmt::Display for Located {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let it = &self.instruction;
        let flag = format!("f{}.{}", it.flag / 2, it.flag % 2);
        let is_backward = matches!((it.opcode, it.detail), (Opcode::Goto, Detail::Branch { channels: ..=0, .. }));
        write!(f, "{:<10}{}{}", guard(it, &flag), it.opcode.name(), if is_backward { ".b" } else { "" })?;
        if it.opcode == Opcode::Wait {
            f.write_str(" n0.0<0;1,0>:ud")?;
        } else if !matches!(it.opcode, Opcode::Jmpi | Opcode::Nop) {
            write!(f, " ({}|M{})", it.channels, it.first_channel)?;
        }
        match it.condition {
            Some(condition) => write!(f, " ({condition}){flag}")?,
            None if it.writes_flag() => write!(f, " (eo){flag}")?,
            None => {}
        }
        self.targets().try_for_each(|target| write!(f, " L{target}"))?;
        if it.opcode.source_count() > 0 {
            for (index, &operand) in it.operands().enumerate() {
                f.write_str(if index == 0 && it.saturates { " (sat)" } else { " " })?;
                write_operand(f, it, operand, index)?;
            }
        }
        let send = it.send();
        if let Some(send) = send {
            let extended = u32::from(send.second_length) << 6 | u32::from(send.ends_thread) << 5 | u32::from(send.unit);
            write!(f, " {extended:#X} {:#010X}", send.descriptor)?;
        }
        let options = [
            (send.is_some_and(|send| send.ends_thread), "EOT"),
            (it.writes_accumulator, "AccWrEn"),
            (it.switches_thread, "Switch"),
            (self.size == 8, "Compacted"),
        ];
        let options: Vec<&str> = options.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)).collect();
        if !options.is_empty() {
            write!(f, " {{{}}}", options.join(","))?;
        }
        send.and_then(|send| Message::decode(send).ok()).map_or(Ok(()), |message| write!(f, " // {message}"))
    }
}

fn guard(it: &Instruction, flag: &str) -> String {
    let predicate = it.predicate.map(|predicate| {
        let reduction = predicate.reduction.map(|by| format!(".{}{}h", if by.all { "all" } else { "any" }, by.group));
        format!("{}{flag}{}", if predicate.inverted { "~" } else { "" }, reduction.unwrap_or_default())
    });
    match (it.ignores_mask, predicate) {
        (true, Some(predicate)) => format!("(W&{predicate}) "),
        (true, None) => "(W)".into(),
        (false, Some(predicate)) => format!("({predicate}) "),
        (false, None) => String::new(),
    }
}

fn write_operand(f: &mut fmt::Formatter, it: &Instruction, operand: Operand, index: usize) -> fmt::Result {
    let Operand { ty, region: Region { vertical, width, horizontal }, .. } = operand;
    if operand.negate {
        f.write_str(if it.opcode.is_logic() { "~" } else { "-" })?;
    }
    if operand.absolute {
        f.write_str("(abs)")?;
    }
    match operand.register {
        Register::Immediate(bits) => return write_immediate(f, bits, ty),
        Register::Null => f.write_str("null")?,
        Register::General(number) => write!(f, "r{number}")?,
        Register::Address => f.write_str("a0")?,
        Register::Accumulator(number) => write!(f, "acc{number}")?,
        Register::Flag(number) => write!(f, "f{number}")?,
        Register::Control => f.write_str("cr0")?,
        Register::Notification => f.write_str("n0")?,
        Register::Timestamp => f.write_str("tm0")?,
        Register::Indirect(word, displacement) => write!(f, "r[a0.{word},{displacement}]")?,
    }
    if it.opcode.form() == Form::Send {
        return Ok(());
    }
    if it.opcode.is_macro() {
        return match operand.extension {
            Some(number) => write!(f, ".mme{number}:{ty}"),
            None => write!(f, ".nomme:{ty}"),
        };
    }
    if !matches!(operand.register, Register::Null | Register::Indirect(..)) {
        write!(f, ".{}", usize::from(operand.offset) / ty.size())?;
    }
    match (index, it.opcode.form()) {
        (0, _) | (3, Form::Ternary) => write!(f, "<{vertical}>:{ty}"),
        (_, Form::Ternary) => write!(f, "<{};{vertical}>:{ty}", 2 * vertical),
        _ if vertical == Region::ADDRESS_PER_ROW => write!(f, "<{width},{horizontal}>:{ty}"),
        _ => write!(f, "<{vertical};{width},{horizontal}>:{ty}"),
    }
}

fn write_immediate(f: &mut fmt::Formatter, bits: u64, ty: DataType) -> fmt::Result {
    let single = f32::from_bits(bits as u32);
    match ty {
        DataType::I16 => write!(f, "{}:{ty}", bits as i16),
        DataType::I32 => write!(f, "{}:{ty}", bits as i32),
        // Only those that are short in decimal, which no reader rounds differently.
        DataType::F32 if single.abs() < 1e6 && (single * 16.0).fract() == 0.0 => write!(f, "{single:?}:{ty}"),
        _ => write!(f, "{bits:#X}:{ty}"),
    }
}
