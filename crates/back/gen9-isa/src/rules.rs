//! The restrictions on instructions that the encoding does not enforce.
//!
//! The region rules are those of Intel's Broxton manual, volume 6, "Register Region Restrictions".

use crate::message::{Message, Send};
use crate::{
    DataType, FIRST_END_REGISTER, Form, Instruction, Opcode, Operand, REGISTER_COUNT, REGISTER_SIZE, Region, Register,
};

type Result = std::result::Result<(), &'static str>;

/// Which Gen9 processor code must suit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Also Kaby Lake, Coffee Lake and Comet Lake.
    Skylake,
    /// The low-power parts, which restrict 64-bit operands and 32-bit multiplication. Their code runs on all.
    Broxton,
}

fn require(holds: bool, otherwise: &'static str) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Names the first rule that an instruction breaks.
pub fn check(it: &Instruction, model: Model) -> Result {
    require(it.channels <= 32 && it.first_channel + it.channels <= 32, "channels past the 32nd")?;
    require(it.first_channel.is_multiple_of(it.channels) || it.ignores_mask, "a misaligned group of channels")?;
    let uses_flag = it.predicate.is_some() || it.writes_flag();
    require(!uses_flag || it.flag % 2 * 16 + it.first_channel + it.channels <= 32, "flags past the register's end")?;
    if let Some(send) = it.send() {
        return message(it, send);
    }
    if it.opcode.source_count() == 0 {
        return require(it.opcode != Opcode::Jmpi || it.channels == 1, "jmpi with more than one channel");
    }
    it.operands().try_for_each(|&operand| extent(it, operand))?;
    types(it)?;
    if it.opcode.form() == Form::Ternary || it.opcode.is_macro() {
        return grouped(it);
    }
    it.sources().iter().try_for_each(|&source| region(it, source))?;
    destination(it)?;
    if model == Model::Broxton { low_power(it) } else { Ok(()) }
}

/// The one restriction on neighbouring instructions.
pub fn check_order(first: &Instruction, second: &Instruction) -> Result {
    let writes_two = || {
        second.send().is_none() && second.destination.register != Register::Null && second.footprint(0) > REGISTER_SIZE
    };
    let is_slow = matches!(first.opcode, Opcode::Fdiv | Opcode::Pow);
    require(!(is_slow && writes_two()), "a destination of two registers straight after a division or power")
}

fn message(it: &Instruction, send: Send) -> Result {
    let runs = [it.destination, it.sources[0], it.sources[1]].into_iter().zip(send.lengths());
    let mut ranges = [0..0, 0..0, 0..0];
    for (range, (operand, length)) in ranges.iter_mut().zip(runs).filter(|(_, (_, length))| *length > 0) {
        let start = operand.byte_address().ok_or("a payload or response outside the general registers")?;
        require(start.is_multiple_of(REGISTER_SIZE), "a payload or response inside a register")?;
        *range = start / REGISTER_SIZE..start / REGISTER_SIZE + usize::from(length);
        require(range.end <= REGISTER_COUNT, "an operand runs past r127")?;
    }
    let [response, first, second] = ranges;
    require(first.end <= second.start || second.end <= first.start, "the two payloads overlap")?;
    let overlaps = response.start < first.end && first.start < response.end;
    require(!overlaps || response.end < REGISTER_COUNT, "a response in r127 overlaps the payload")?;
    require(!send.ends_thread || first.start >= FIRST_END_REGISTER, "the thread ends from below r112")?;
    let message = Message::decode(send)?;
    require(send.ends_thread == (message == Message::EndOfThread), "only the thread spawner ends a thread")?;
    require(message.lanes().is_none_or(|lanes| it.channels <= lanes), "more channels than the message has lanes")
}

fn extent(it: &Instruction, operand: Operand) -> Result {
    let size = match operand.register {
        Register::Null | Register::Immediate(_) | Register::Indirect(..) => return Ok(()),
        Register::General(_) | Register::Accumulator(_) => 2 * REGISTER_SIZE,
        Register::Address => REGISTER_SIZE,
        Register::Flag(_) => 4,
        Register::Control | Register::Notification | Register::Timestamp => 12,
    };
    require(operand.region.vertical != Region::ADDRESS_PER_ROW, "a direct operand with an indirect region")?;
    let (offset, span) = (usize::from(operand.offset), operand.span(it.channels));
    require(offset.is_multiple_of(operand.ty.size()), "an operand is not aligned to its type")?;
    require(offset < REGISTER_SIZE && offset + span <= size, "an operand spans too many registers")?;
    let end = operand.byte_address().map_or(0, |start| start + span);
    require(end <= REGISTER_COUNT * REGISTER_SIZE, "an operand runs past r127")
}

fn types(it: &Instruction) -> Result {
    use Opcode::*;
    let (to, sources) = (it.destination.ty, if it.opcode == Smov { &it.sources[..1] } else { it.sources() });
    let (last, earlier) = sources.split_last().expect("the opcode has a source");
    let floats = sources.iter().filter(|source| source.ty.is_float()).count();
    let widest = it.operands().map(|operand| operand.ty.size()).max().unwrap_or(0);
    require(usize::from(it.channels) * widest <= 2 * REGISTER_SIZE, "too many channels for the type")?;
    require(floats == 0 || floats == sources.len(), "integer and float sources are mixed")?;
    require(!earlier.iter().any(|source| source.is_immediate()), "an immediate is not the last source")?;
    require(!last.is_immediate() || last.ty.size() < 8 || earlier.is_empty(), "a 64-bit immediate beside a source")?;
    for from in sources.iter().map(|source| source.ty) {
        let is_narrow = |ty: DataType| ty.size() == 1 || ty == DataType::F16;
        let is_direct = !(from.size() == 8 && is_narrow(to) || to.size() == 8 && is_narrow(from));
        require(is_direct, "no direct conversion between 64 bits and a byte or half")?;
    }
    let all = |admits: fn(DataType) -> bool| sources.iter().all(|source| admits(source.ty));
    let is_dword = |ty| matches!(ty, DataType::I32 | DataType::U32);
    let has_modifier = sources.iter().any(|source| source.has_modifier());
    match it.opcode {
        Not | And | Or | Xor => {
            require(floats == 0 && !sources.iter().any(|it| it.absolute), "logic needs plain integers")
        }
        Shl | Shr | Asr | Avg => require(floats == 0 && !to.is_float(), "the opcode needs integers"),
        Lzd | Fbl | Cbit | Bfrev | Mach | Addc | Subb => require(floats == 0 && widest == 4, "the opcode needs dwords"),
        Quotient | Remainder => {
            require(all(is_dword) && !has_modifier && it.channels <= 8, "division takes up to eight plain dwords")
        }
        Inv | Log | Exp | Sqrt | Rsqrt | Sin | Cos | Fdiv | Pow | Frc | Rndu | Rndd | Rnde | Rndz => {
            require(floats > 0 && widest <= 4, "the opcode needs single or half precision")
        }
        Mad | Lrp | Madm | Invm | Rsqrtm | Csel => require(floats > 0, "the opcode needs floats"),
        Mul if floats == 0 => {
            require(all(|ty| ty.size() < 8), "a product of 64-bit integers")?;
            require(sources[0].ty.size() == 4 || last.ty.size() < 4, "a product's dword must be its first source")?;
            require(it.condition.is_none() && !it.saturates || widest < 4, "a dword product sets no flag")
        }
        Sel => require(it.predicate.is_some() != it.condition.is_some(), "sel needs a predicate or a condition"),
        Cmp => require(it.condition.is_some(), "cmp needs a condition"),
        _ => Ok(()),
    }
}

/// Instructions that see registers as groups of four dwords.
fn grouped(it: &Instruction) -> Result {
    it.operands().try_for_each(|operand| {
        require(operand.byte_address().is_some(), "an operand must be a general register")?;
        require(operand.ty == it.sources[0].ty, "the operands' types differ")?;
        let is_packed = operand.region.stride(it.channels) == Some(1) && operand.offset.is_multiple_of(16);
        let is_replicated = operand.region.is_scalar() && operand.ty.size() == 4 && !it.opcode.is_macro();
        require(it.channels == 1 || is_packed || is_replicated, "an operand must be packed and aligned, or a scalar")
    })
}

fn region(it: &Instruction, source: Operand) -> Result {
    let Region { vertical, width, horizontal } = source.region;
    if source.is_immediate() || vertical == Region::ADDRESS_PER_ROW {
        return Ok(());
    }
    require(width <= it.channels, "a region is wider than the instruction")?;
    let is_one_row = width == it.channels && horizontal != 0;
    require(!is_one_row || vertical == width * horizontal, "a single row's vertical stride must be its length")?;
    require(width > 1 || horizontal == 0, "width 1 with a horizontal stride")?;
    require(it.channels > 1 || vertical == 0, "one channel with a vertical stride")?;
    require(width == 1 || !source.region.is_scalar(), "a scalar region must have width 1")?;
    let register =
        |channel| (usize::from(source.offset) + source.region.element(channel) * source.ty.size()) / REGISTER_SIZE;
    let mut rows = (0..usize::from(it.channels)).step_by(width.into());
    require(rows.all(|row| register(row) == register(row + usize::from(width) - 1)), "a row crosses a register")
}

fn destination(it: &Instruction) -> Result {
    let (destination, source) = (it.destination, it.sources[0]);
    let (stride, size) = (usize::from(destination.region.vertical), destination.ty.size());
    require(matches!(stride, 1 | 2 | 4), "a destination's stride must be 1, 2 or 4")?;
    if destination.register == Register::Null || it.channels == 1 {
        return Ok(());
    }
    let is_raw_move = it.opcode == Opcode::Mov && source.ty.size() == size && !source.has_modifier() && !it.saturates;
    if size == 1 && stride == 1 {
        return require(is_raw_move, "packed bytes are written only by a raw move");
    }
    let execution = it.sources().iter().map(|source| source.ty.size().max(2)).max().unwrap_or(0);
    if execution > size && !is_raw_move && !(destination.ty == DataType::F16 && source.ty.is_float()) {
        require(stride * size == execution, "a narrow destination must be strided to the execution type")?;
        require(size < 4 || usize::from(destination.offset).is_multiple_of(execution), "a misaligned destination")?;
    }
    Ok(())
}

fn low_power(it: &Instruction) -> Result {
    let is_dword = |source: &Operand| matches!(source.ty, DataType::I32 | DataType::U32);
    let is_wide_product = it.opcode == Opcode::Mul && it.sources().iter().all(is_dword);
    if !is_wide_product && it.operands().all(|operand| operand.ty.size() < 8) {
        return Ok(());
    }
    let is_direct =
        |it: &Operand| matches!(it.register, Register::General(_) | Register::Immediate(_) | Register::Null);
    require(it.operands().all(is_direct), "a 64-bit operation on an indirect or architecture register")?;
    let has_rows = |region: Region| region.vertical == region.width * region.horizontal;
    require(it.sources().iter().all(|source| has_rows(source.region)), "a 64-bit operation's rows must be adjacent")?;
    let step =
        |operand: &Operand| operand.region.stride(it.channels).map(|stride| usize::from(stride) * operand.ty.size());
    it.sources().iter().filter(|source| !source.region.is_scalar()).try_for_each(|source| {
        let is_aligned = step(source) == step(&it.destination) && step(source).is_some_and(|step| step % 8 == 0);
        require(is_aligned && source.offset == it.destination.offset, "a 64-bit operation's channels must share qwords")
    })
}
