//! Makes real instructions and encodes them.
//!
//! A label where channels wait gets a `join`. Each `goto` and `join` also names the next place where any may be waiting,
//! for the thread to go to when no channel is left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cruller_gen9_isa::layout::Relocation;
use cruller_gen9_isa::message::Message;
use cruller_gen9_isa::{
    DataType, Detail, Form, Instruction, Opcode, Operand, REGISTER_COUNT, REGISTER_SIZE, Region, Register, check_order,
    encode,
};

use crate::liveness::Loops;
use crate::machine::{
    Branch, BranchKind, Code, Guard, HEADER, Item, Link, Op, SPARE_FLAG, SPARE_FLAG_BITS, from_channel,
};

/// The bytes of an instruction that is not compacted, as no branch is.
const FULL_SIZE: usize = 16;

/// Where channels can wait.
#[derive(Clone, Copy)]
struct Meeting {
    /// The first position at which some may be waiting here.
    since: usize,
    opcode: Opcode,
}

struct Emitter {
    width: u8,
    /// The last instruction, which may restrict the next.
    previous: Option<Instruction>,
    /// A bit for each flag that has been written and not read, since the last branch.
    unread: u8,
    /// The same, at any earlier one.
    ever_unread: u8,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    /// Each branch with its byte, and the positions that are the thread's and the channels' targets.
    branches: Vec<(usize, Instruction, usize, usize)>,
}

pub(crate) fn emit(code: &Code) -> (Vec<u8>, Vec<Relocation>) {
    let (labels, count) = (code.label_positions(), code.items.len());
    let meetings = meetings(code, &labels);
    let mut upcoming: Vec<(usize, usize)> =
        meetings.iter().enumerate().filter_map(|(at, it)| Some((it.as_ref()?.since, at))).collect();
    upcoming.sort_unstable_by_key(|&entry| Reverse(entry));
    let mut pending = BinaryHeap::new();
    let mut emitter = Emitter {
        width: code.width,
        previous: None,
        unread: 0,
        ever_unread: 0,
        bytes: Vec::with_capacity(FULL_SIZE * count),
        relocations: Vec::new(),
        branches: Vec::new(),
    };
    let mut offsets = Vec::with_capacity(count + 1);
    for (position, item) in code.items.iter().enumerate() {
        offsets.push(emitter.bytes.len());
        while let Some((_, at)) = upcoming.pop_if(|(since, _)| *since <= position) {
            pending.push(Reverse(at));
        }
        while pending.peek().is_some_and(|&Reverse(at)| at <= position) {
            pending.pop();
        }
        let next_meeting = pending.peek().map_or(position + 1, |&Reverse(at)| at);
        match (*item, meetings[position]) {
            (Item::Branch(branch), _) => {
                let target = labels[branch.target];
                // The end of an `if` is the target of the `else` just before its second arm.
                let end = match code.items[target.saturating_sub(1)] {
                    Item::Branch(Branch { target, kind: BranchKind::Else, .. }) if branch.kind == BranchKind::If => {
                        labels[target]
                    }
                    _ => target,
                };
                emitter.branch(branch, target <= position, next_meeting, target, end);
            }
            (Item::Label(_), Some(meeting)) => emitter.jump(meeting.opcode, None, next_meeting, next_meeting),
            (Item::Label(_), None) => {}
            (Item::Op(op), _) => emitter.op(&op),
        }
    }
    offsets.push(emitter.bytes.len());
    emitter.end_thread();
    for (at, instruction, thread, channels) in emitter.branches {
        let [thread, channels] = [thread, channels].map(|position| offsets[position] as i32 - at as i32);
        let mut encoded = Vec::with_capacity(FULL_SIZE);
        encode(&Instruction { detail: Detail::Branch { thread, channels }, ..instruction }, &mut encoded);
        emitter.bytes[at..][..FULL_SIZE].copy_from_slice(&encoded);
    }
    (emitter.bytes, emitter.relocations)
}

/// For each position.
fn meetings(code: &Code, labels: &[usize]) -> Vec<Option<Meeting>> {
    let (loops, mut meetings) = (Loops::new(code), vec![None::<Meeting>; code.items.len()]);
    for (position, item) in code.items.iter().enumerate() {
        let Item::Branch(Branch { kind, target, .. }) = *item else { continue };
        let (at, opcode) = match kind {
            BranchKind::Uniform => continue,
            BranchKind::Divergent => (labels[target].max(position + 1), Opcode::Join),
            BranchKind::If => (labels[target] - 1, Opcode::Else),
            BranchKind::Else => (labels[target], Opcode::Endif),
        };
        let since = loops.around(position, at).0.min(meetings[at].map_or(position, |meeting| meeting.since));
        meetings[at] = Some(Meeting { since, opcode });
    }
    meetings
}

impl Emitter {
    fn note_flags(&mut self, it: &Instruction) {
        self.unread &= !(u8::from(it.predicate.is_some()) << it.flag);
        self.unread |= u8::from(it.writes_flag()) << it.flag;
    }

    fn push(&mut self, it: &Instruction) {
        if self.previous.replace(*it).is_some_and(|previous| check_order(&previous, it).is_err()) {
            encode(&Instruction::new(Opcode::Nop, 1, Operand::NULL, &[]), &mut self.bytes);
        }
        self.note_flags(it);
        encode(it, &mut self.bytes);
    }

    fn jump(&mut self, opcode: Opcode, guard: Option<Guard>, thread: usize, channels: usize) {
        let is_uniform = opcode == Opcode::Jmpi;
        let mut instruction = Instruction::new(opcode, if is_uniform { 1 } else { self.width }, Operand::NULL, &[]);
        instruction.ignores_mask = is_uniform;
        guard.into_iter().for_each(|guard| guard.apply(&mut instruction));
        self.note_flags(&instruction);
        (self.previous, self.ever_unread) = (None, self.ever_unread | std::mem::take(&mut self.unread));
        self.branches.push((self.bytes.len(), instruction, thread, channels));
        self.bytes.extend([0; FULL_SIZE]);
    }

    fn branch(
        &mut self,
        Branch { kind, guard, .. }: Branch,
        is_backward: bool,
        next_meeting: usize,
        target: usize,
        end: usize,
    ) {
        let staying = guard.map(|guard| !guard);
        match kind {
            BranchKind::Uniform => self.jump(Opcode::Jmpi, guard, target, target),
            BranchKind::If => self.jump(Opcode::If, staying, target, end),
            BranchKind::Else => self.jump(Opcode::Else, None, target, target),
            BranchKind::Divergent if is_backward => self.jump(Opcode::Goto, guard, next_meeting, target),
            BranchKind::Divergent => {
                // A forward `goto` names the channels that stay, so it needs a flag even when none does.
                if staying.is_none() {
                    let clear =
                        Instruction::new(Opcode::Mov, 1, SPARE_FLAG_BITS, &[Operand::immediate(0, DataType::U16)]);
                    self.push(&Instruction { ignores_mask: true, ..clear });
                }
                self.jump(
                    Opcode::Goto,
                    staying.or(Some(Guard { flag: SPARE_FLAG, inverted: false })),
                    next_meeting,
                    target,
                );
            }
        }
    }

    fn op(&mut self, op: &Op) {
        let it = &op.instruction;
        if it.send().is_some() {
            return self.push(it);
        }
        if let Link::Symbol(symbol) = op.link {
            self.push(it);
            return self.relocations.push(Relocation {
                offset: self.bytes.len() - size_of::<u64>(),
                symbol,
                addend: 0,
            });
        }
        let is_long = |operand: &Operand| {
            !matches!(operand.register, Register::Indirect(..)) && operand.span(it.channels) > 2 * REGISTER_SIZE
        };
        let is_wide = it.operands().any(|operand| operand.ty.size() == 8 || is_long(operand));
        let channels = if is_wide || matches!(it.opcode, Opcode::Quotient | Opcode::Remainder) {
            it.channels.min(8)
        } else {
            it.channels
        };
        for first in (0..it.channels).step_by(channels.into()) {
            let mut part = Op::from(Instruction { channels, first_channel: it.first_channel + first, ..*it });
            for (index, operand) in part.operands_mut().enumerate() {
                let moved = if op.repeated << 1 >> index & 1 == 1 { *operand } else { from_channel(*operand, first) };
                *operand = normalised(
                    moved,
                    channels,
                    index > 0 && it.opcode.form() != Form::Ternary && !it.opcode.is_macro(),
                );
            }
            self.push(&part.instruction);
        }
    }

    /// A thread that ends while a write to a flag is in flight can hang the hardware, and reading the flag waits for it.
    fn end_thread(&mut self) {
        let unread = self.unread | self.ever_unread;
        for register in (0..2).filter(|register| unread >> (2 * register) & 3 != 0) {
            let flags = Operand::new(Register::Flag(register), DataType::U32).strided(0);
            self.push(&Instruction { ignores_mask: true, ..Instruction::new(Opcode::Mov, 1, Operand::NULL, &[flags]) });
        }
        let last = Operand::new(Register::General(REGISTER_COUNT as u32 - 1), DataType::U32);
        let copy = Instruction::new(Opcode::Mov, 8, last, &[Operand::new(HEADER, DataType::U32)]);
        let end = Instruction {
            detail: Detail::Send(Message::EndOfThread.encode()),
            ..Instruction::new(Opcode::Send, 8, Operand::NULL, &[last])
        };
        [copy, end]
            .into_iter()
            .for_each(|instruction| self.op(&Instruction { ignores_mask: true, ..instruction }.into()));
    }
}

/// Names the register that an operand starts in, and writes a source's stride as rows of a register each. That form is
/// the one that compacts, and the only one allowed with 64-bit types.
fn normalised(mut operand: Operand, channels: u8, has_rows: bool) -> Operand {
    let Some(place) = operand.byte_address() else { return operand };
    (operand.register, operand.offset) =
        (Register::General((place / REGISTER_SIZE) as u32), (place % REGISTER_SIZE) as u16);
    let stride = operand.region.vertical;
    if has_rows && matches!(stride, 1 | 2 | 4) {
        let step = usize::from(stride) * operand.ty.size();
        let width = channels.min(((REGISTER_SIZE - usize::from(operand.offset) / step * step) / step) as u8);
        operand.region = Region { vertical: width * stride, width, horizontal: stride };
    }
    operand
}
