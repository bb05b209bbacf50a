//! Register allocation by linear scan. A varying value or a payload takes a run of registers, and uniform values share
//! registers dword by dword.
//!
//! A register is held from its first mention to its last, and through any loop that only one of those is in. There are
//! no holes, because the thread runs all the code between, whichever way a channel goes.

use cruller_gen9_isa::{REGISTER_COUNT, REGISTER_SIZE, Register};

use crate::liveness::Loops;
use crate::machine::{Code, HEADER, Link, number};
use crate::spill::Spills;

/// Spilling adds short intervals, which may need room in their turn.
const MOST_ROUNDS: usize = 24;

#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub number: usize,
    pub first: usize,
    pub last: usize,
    /// How often it is mentioned, counting each level of loop as eight times.
    weight: f32,
}

/// Puts real registers in the code, and gives the bytes of scratch space that spills take. `None` if it does not fit.
pub(crate) fn allocate(code: &mut Code, register_count: usize, may_spill: bool) -> Option<usize> {
    let mut spills = Spills::default();
    for _ in 0..MOST_ROUNDS {
        let intervals = intervals(code);
        // Moving on through the file leaves the scheduler free, and packing from its start wastes less.
        let outcome = match scan(code, &intervals, File::new(register_count, true), false) {
            Some(outcome) => outcome,
            None => scan(code, &intervals, File::new(register_count, false), may_spill)?,
        };
        if outcome.spilled.is_empty() {
            rewrite(code, &outcome.places, spills.size());
            return Some(spills.size());
        }
        spills.spill(code, &outcome.spilled)?;
    }
    None
}

/// In the order of their starts.
pub(crate) fn intervals(code: &Code) -> Vec<Interval> {
    let loops = Loops::new(code);
    let unused = |number: usize| Interval { number, first: usize::MAX, last: 0, weight: 0.0 };
    let mut intervals: Vec<Interval> = (0..code.registers.len()).map(unused).collect();
    for (position, op) in code.ops() {
        let weight = (1_u32 << (3 * loops.depth(position).min(8))) as f32;
        for number in op.read().chain(op.written()) {
            let interval = &mut intervals[number];
            (interval.first, interval.last, interval.weight) =
                (interval.first.min(position), position, interval.weight + weight);
        }
    }
    intervals.retain(|interval| interval.weight > 0.0);
    for interval in &mut intervals {
        let first = if code.registers[interval.number].fixed.is_some() { 0 } else { interval.first };
        (interval.first, interval.last) = (loops.around(first, interval.last).0, loops.around(interval.last, first).1);
    }
    intervals.sort_by_key(|interval| (interval.first, code.registers[interval.number].fixed.is_none()));
    intervals
}

/// Which dwords are taken.
struct File {
    dwords: [u8; REGISTER_COUNT],
    /// A bit for each register with any dword taken, and for those that may not be used.
    busy: u128,
    /// A bit for each register with some dwords taken and some free.
    shared: u128,
    /// Where the search for a run starts, if that moves on.
    cursor: Option<u32>,
}

impl File {
    fn new(register_count: usize, moves_on: bool) -> Self {
        let busy = u128::MAX.unbounded_shl(register_count as u32);
        Self { dwords: [0; REGISTER_COUNT], busy, shared: 0, cursor: moves_on.then_some(0) }
    }

    fn mark(&mut self, start: usize, size: usize, is_taken: bool) {
        let (first, end) = (start / 4, (start + size).div_ceil(4));
        for register in first / 8..end.div_ceil(8) {
            let within = |dword: usize| (1_u16 << dword.saturating_sub(8 * register).min(8)) - 1;
            let (mask, dwords, bit) = ((within(end) & !within(first)) as u8, &mut self.dwords[register], 1 << register);
            *dwords = if is_taken { *dwords | mask } else { *dwords & !mask };
            self.busy = if *dwords == 0 { self.busy & !bit } else { self.busy | bit };
            self.shared = if matches!(*dwords, 0 | u8::MAX) { self.shared & !bit } else { self.shared | bit };
        }
    }

    /// Uniform values gather at the top, so that they do not break up the runs.
    fn find(&mut self, size: usize) -> Option<usize> {
        if size < REGISTER_SIZE {
            let (count, mut shared) = (size.div_ceil(4), self.shared);
            while let Some(register) = shared.checked_ilog2() {
                let is_free = |dword: &usize| self.dwords[register as usize] >> dword & ((1 << count) - 1) == 0;
                if let Some(dword) = (0..8).step_by(count).find(is_free) {
                    return Some(register as usize * REGISTER_SIZE + 4 * dword);
                }
                shared ^= 1 << register;
            }
            return Some((!self.busy).checked_ilog2()? as usize * REGISTER_SIZE);
        }
        // A response that ends in r127 may not overlap its payload, which is simplest to obey by never putting one there.
        let (count, free) = (size.div_ceil(REGISTER_SIZE) as u32, !self.busy & u128::MAX >> 1);
        let starts = (1..count).fold(free, |starts, further| starts & free >> further);
        let later = starts & u128::MAX << self.cursor.unwrap_or(0);
        let register = [later, starts].into_iter().find(|&starts| starts != 0)?.trailing_zeros();
        self.cursor = self.cursor.map(|_| register + count);
        Some(register as usize * REGISTER_SIZE)
    }
}

struct Outcome {
    /// For each virtual register, its byte in the file.
    places: Vec<usize>,
    spilled: Vec<usize>,
}

fn scan(code: &Code, intervals: &[Interval], mut file: File, may_spill: bool) -> Option<Outcome> {
    let mut outcome = Outcome { places: vec![0; code.registers.len()], spilled: Vec::new() };
    // The one that ends soonest is last.
    let mut active: Vec<Interval> = Vec::new();
    file.mark(0, REGISTER_SIZE, true);
    for &interval in intervals.iter().filter(|interval| Register::General(interval.number as u32) != HEADER) {
        let register = code.registers[interval.number];
        while let Some(ended) = active.pop_if(|other| other.last < interval.first) {
            file.mark(outcome.places[ended.number], code.registers[ended.number].size, false);
        }
        active.insert(active.partition_point(|other| other.last > interval.last), interval);
        loop {
            if let Some(place) = register.fixed.or_else(|| file.find(register.size)) {
                if place + register.size > REGISTER_COUNT * REGISTER_SIZE {
                    return None;
                }
                file.mark(place, register.size, true);
                outcome.places[interval.number] = place;
                break;
            }
            let victim = active.remove(cheapest(code, &active, interval.first).filter(|_| may_spill)?).number;
            outcome.spilled.push(victim);
            if victim == interval.number {
                break;
            }
            file.mark(outcome.places[victim], code.registers[victim].size, false);
        }
    }
    Some(outcome)
}

/// The interval that frees the most for the longest at the least cost.
fn cheapest(code: &Code, active: &[Interval], now: usize) -> Option<usize> {
    let candidates = active.iter().enumerate().filter_map(|(index, interval)| {
        let register = code.registers[interval.number];
        let gain = (register.size * (interval.last - now + 1)) as f32 / interval.weight;
        (!register.is_pinned && register.fixed.is_none()).then_some((index, gain))
    });
    candidates.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
}

fn rewrite(code: &mut Code, places: &[usize], spilled: usize) {
    for op in code.ops_mut() {
        for operand in op.operands_mut() {
            if let Some(place) = number(operand).map(|number| places[number] + usize::from(operand.offset)) {
                operand.register = Register::General((place / REGISTER_SIZE) as u32);
                operand.offset = (place % REGISTER_SIZE) as u16;
            }
        }
        match (op.link, &mut op.instruction.sources[1].register) {
            (Link::AfterSpills, Register::Immediate(bits)) => *bits += spilled as u64,
            (Link::PlaceOf(number), Register::Immediate(bits)) => *bits += places[number as usize] as u64,
            _ => {}
        }
    }
}
