//! Reorders straight code so that a thread has something to do while it waits for a message or the maths unit.
//!
//! This is list scheduling by the longest path to the end. It comes after allocation, so it never causes a spill.

use cruller_gen9_isa::message::{Access, Message, Surface};
use cruller_gen9_isa::{Instruction, Opcode, REGISTER_COUNT, Register};

use crate::machine::{Item, Link, Op};

/// How many instructions are ordered together, which is the bits of a set of them.
const WINDOW: usize = 64;

/// What an instruction can depend on, after the general registers.
const FLAGS: usize = REGISTER_COUNT;
const ACCUMULATOR: usize = FLAGS + 4;
const ADDRESS: usize = ACCUMULATOR + 1;
const MEMORY: usize = ADDRESS + 1;
const RESOURCES: usize = MEMORY + 1;

pub(crate) fn schedule(items: &mut [Item]) {
    for run in items.split_mut(|item| item.op().is_none_or(stays_put)) {
        run.chunks_mut(WINDOW).filter(|window| window.len() > 2).for_each(order);
    }
}

fn message(it: &Instruction) -> Option<Message> {
    it.send().and_then(|send| Message::decode(send).ok())
}

/// What it depends on cannot be seen in its operands.
fn stays_put(op: &Op) -> bool {
    let it = &op.instruction;
    let awaits_response = it.opcode == Opcode::Mov && it.destination.register == Register::Null;
    let synchronises =
        it.opcode == Opcode::Wait || it.switches_thread || message(it).is_some_and(|it| !it.moves_data());
    awaits_response || synchronises || matches!(op.link, Link::Reaches(_))
}

/// Rough cycles until the result can be used.
fn latency(it: &Instruction) -> u32 {
    match message(it) {
        Some(Message::Access(Access { surface: Surface::Local, .. })) => 60,
        Some(_) => 200,
        None if it.opcode.is_maths() => 22,
        None => 12,
    }
}

/// Visits each resource that an instruction touches, with whether it writes it.
fn resources(op: &Op, mut visit: impl FnMut(usize, bool)) {
    let it = &op.instruction;
    for (index, operand) in it.operands().enumerate() {
        match operand.register {
            Register::General(first) => {
                op.extent(index).for_each(|further| visit(first as usize + further, index == 0))
            }
            Register::Flag(number) => {
                visit(FLAGS + 2 * usize::from(number) + usize::from(operand.offset / 2), index == 0)
            }
            Register::Accumulator(_) => visit(ACCUMULATOR, true),
            Register::Address => visit(ADDRESS, true),
            _ => {}
        }
    }
    if it.predicate.is_some() || it.writes_flag() {
        visit(FLAGS + usize::from(it.flag), it.writes_flag());
    }
    if it.writes_accumulator || it.opcode.is_macro() {
        visit(ACCUMULATOR, true);
    }
    if let Some(send) = it.send() {
        visit(MEMORY, send.lengths()[0] == 0 || matches!(message(it), Some(Message::Atomic { .. })));
    }
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        member
    })
}

fn order(window: &mut [Item]) {
    // For each instruction: those that must come before it, and those of them whose results it waits for.
    let (mut after, mut awaits, mut latencies) = ([0_u64; WINDOW], [0_u64; WINDOW], [0; WINDOW]);
    let (mut writer, mut readers) = ([0_u64; RESOURCES], [0_u64; RESOURCES]);
    for (index, op) in window.iter().filter_map(Item::op).enumerate() {
        let own = 1 << index;
        latencies[index] = latency(&op.instruction);
        resources(op, |resource, writes| {
            after[index] |= (writer[resource] | if writes { readers[resource] } else { 0 }) & !own;
            awaits[index] |= if resource == MEMORY { 0 } else { writer[resource] & !own };
            (writer[resource], readers[resource]) =
                if writes { (own, 0) } else { (writer[resource], readers[resource] | own) };
        });
    }
    let (mut heights, mut successors) = (latencies, [0_u64; WINDOW]);
    for index in (0..window.len()).rev() {
        for earlier in members(after[index]) {
            let delay = if awaits[index] >> earlier & 1 == 1 { latencies[earlier] } else { 1 };
            heights[earlier] = heights[earlier].max(heights[index] + delay);
            successors[earlier] |= 1 << index;
        }
    }
    let original = window.to_vec();
    let mut ready = (0..window.len()).filter(|&index| after[index] == 0).fold(0, |set, index| set | 1 << index);
    let (mut earliest, mut now) = ([0; WINDOW], 0);
    for slot in window {
        let urgency = |&index: &usize| (earliest[index].max(now), std::cmp::Reverse(heights[index]));
        let next = members(ready).min_by_key(urgency).expect("dependences have no cycle");
        (*slot, now, ready) = (original[next], earliest[next].max(now) + 4, ready & !(1 << next));
        for later in members(successors[next]) {
            if awaits[later] >> next & 1 == 1 {
                earliest[later] = earliest[later].max(now + latencies[next]);
            }
            after[later] &= !(1 << next);
            ready |= u64::from(after[later] == 0) << later;
        }
    }
}
