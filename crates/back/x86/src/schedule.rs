//! Reorders straight runs of code that need more vector registers than there are.
//!
//! Several vectors run at once with their instructions interleaved one by one, which keeps all of their temporaries
//! alive together. Working up from the end of a run, this keeps the order while registers last, and otherwise takes
//! the instruction that frees the most. No instruction moves further than the processor looks ahead, so the chains
//! still overlap. The new order stands only if it saves a good part of the spills.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::Isa;
use crate::machine::{Action, DEF, Inst, Kind, Mode, Program, Reg, TIED};

/// How far apart in the old order two instructions may be and still change places.
const WINDOW: usize = 64;

/// An instruction of a run. Values are numbered within the run, and only those that must take a register are.
#[derive(Default)]
struct Step {
    defines: Option<usize>,
    reads: SmallVec<[usize; 3]>,
    /// The steps that must come before it.
    follows: SmallVec<[usize; 4]>,
}

#[derive(Default)]
struct Run {
    steps: Vec<Step>,
    /// For each value, whether something after the run needs it.
    outlives: Vec<bool>,
}

pub fn schedule(program: &mut Program, isa: Isa) {
    // One is left for constants and invariants to pass through.
    let registers = 2 * usize::from(isa.lanes()) - 1;
    let (mut definitions, mut last_uses) = (vec![0; program.regs.len()], vec![0; program.regs.len()]);
    // Each run, with the position of the innermost loop around it.
    let (mut runs, mut loops, mut start) = (Vec::new(), Vec::new(), 0);
    for (position, inst) in program.insts.iter().enumerate() {
        let (defined, used) = program.defined_and_used(inst);
        defined.iter().for_each(|reg| definitions[reg.index()] = position);
        used.iter().for_each(|reg| last_uses[reg.index()] = position);
        let is_fixed = inst.regs.iter().any(|&reg| reg == Reg::RAX || reg == Reg::RDX);
        if is_fixed || !matches!(inst.action, Action::Op(_) | Action::Copy) {
            if position - start > registers {
                runs.push((start..position, loops.last().map_or(0, |&(_, head)| head)));
            }
            start = position + 1;
        }
        match inst.action {
            Action::Label(label) if program.labels[label].is_loop => loops.push((label, position)),
            Action::Jump(edge) => drop(loops.pop_if(|(head, _)| *head == program.edges[edge].target)),
            _ => {}
        }
    }
    let mut numbers = vec![None; program.regs.len()];
    for (range, head) in runs {
        if 2 * own_pressure(program, range.clone(), &last_uses) < registers + 4 {
            continue;
        }
        // What is alive all through the run can wait in memory.
        let takes_register = |reg: Reg| {
            let (defined, last) = (definitions[reg.index()], last_uses[reg.index()]);
            let is_own = defined >= range.start || defined >= head && last < range.end;
            program.bank(reg) == Kind::Vector.bank() && !program.is_constant(reg) && is_own
        };
        let mut values = Vec::new();
        let mut number = |reg: Reg| {
            takes_register(reg).then(|| {
                *numbers[reg.index()].get_or_insert_with(|| {
                    values.push(reg);
                    values.len() - 1
                })
            })
        };
        let step = |inst: &Inst| {
            let mut reads: SmallVec<[usize; 3]> = inst.regs[TIED..].iter().filter_map(|&reg| number(reg)).collect();
            reads.sort_unstable();
            reads.dedup();
            Step { reads, defines: number(inst.regs[DEF]), follows: SmallVec::new() }
        };
        let steps = program.insts[range.clone()].iter().map(step).collect();
        values.iter().for_each(|reg| numbers[reg.index()] = None);
        let mut run = Run { steps, outlives: values.iter().map(|reg| last_uses[reg.index()] >= range.end).collect() };

        let before = run.spills(&Vec::from_iter(0..range.len()), registers);
        // A few spills hide among the other instructions.
        if 16 * before > range.len() {
            run.find_dependences(program, range.clone(), &definitions);
            let order = run.order(registers);
            if 4 * run.spills(&order, registers) <= 3 * before {
                let insts: Vec<Inst> = order.iter().map(|&step| program.insts[range.start + step]).collect();
                program.insts[range].copy_from_slice(&insts);
            }
        }
    }
}

/// The most vectors that a run has made and still needs. It is quick to find, and rules most runs out.
fn own_pressure(program: &Program, range: Range<usize>, last_uses: &[usize]) -> usize {
    let mut deaths = vec![0u8; range.len() + 1];
    let (mut live, mut peak) = (0, 0);
    for (index, inst) in program.insts[range.clone()].iter().enumerate() {
        live -= usize::from(deaths[index]);
        let (def, position) = (inst.regs[DEF], range.start + index);
        if program.bank(def) == Kind::Vector.bank() && last_uses[def.index()] > position {
            let death = &mut deaths[last_uses[def.index()].min(range.end) - range.start];
            *death = death.saturating_add(1);
            live += 1;
        }
        peak = peak.max(live);
    }
    peak
}

impl Run {
    /// Only instructions that make vectors move. The others, which may use the flags or write memory, keep their order.
    fn find_dependences(&mut self, program: &Program, range: Range<usize>, definitions: &[usize]) {
        let (mut last_fixed, mut last_store, mut loads) = (None, None, Vec::new());
        for (index, (step, inst)) in self.steps.iter_mut().zip(&program.insts[range.clone()]).enumerate() {
            let sources = inst.regs[TIED..].iter().filter(|reg| reg.is_virtual());
            step.follows.extend(sources.filter_map(|reg| definitions[reg.index()].checked_sub(range.start)));
            if program.regs[inst.regs[DEF]].kind == Kind::General {
                step.follows.extend(last_fixed.replace(index));
            } else if inst.mode != Mode::Register {
                step.follows.extend(last_store);
                loads.push(index);
            }
            if inst.may_write_memory() {
                step.follows.extend(loads.drain(..));
                last_store = Some(index);
            }
        }
    }

    fn order(&self, registers: usize) -> Vec<usize> {
        let mut waiting = vec![0u32; self.steps.len()];
        self.steps.iter().flat_map(|step| &step.follows).for_each(|&earlier| waiting[earlier] += 1);
        // For each step that may come next: when it became so.
        let mut ready_since: Vec<Option<usize>> = waiting.iter().map(|&count| (count == 0).then_some(0)).collect();
        let mut is_live = self.outlives.clone();
        let mut live = is_live.iter().filter(|&&is_live| is_live).count();
        let (mut order, mut end) = (Vec::with_capacity(self.steps.len()), self.steps.len());
        while let Some(last) = ready_since[..end].iter().rposition(Option::is_some) {
            end = last + 1;
            let growth = |index: usize| {
                let step = &self.steps[index];
                let born = step.reads.iter().filter(|&&value| !is_live[value]).count();
                born as isize - isize::from(step.defines.is_some_and(|value| is_live[value]))
            };
            // Starting on a new chain takes a few registers before it gives any back.
            let chosen = if live + 4 < registers {
                last
            } else {
                let ready = (end.saturating_sub(WINDOW)..end).filter_map(|index| Some((index, ready_since[index]?)));
                ready.max_by_key(|&(index, since)| (-growth(index), since)).map_or(last, |(index, _)| index)
            };
            live = live.wrapping_add_signed(growth(chosen));
            let step = &self.steps[chosen];
            step.defines.into_iter().for_each(|value| is_live[value] = false);
            step.reads.iter().for_each(|&value| is_live[value] = true);
            order.push(chosen);
            ready_since[chosen] = None;
            for &earlier in &step.follows {
                waiting[earlier] -= 1;
                ready_since[earlier] = (waiting[earlier] == 0).then_some(order.len());
            }
        }
        order.reverse();
        order
    }

    /// How many times a value would have to give up its register.
    fn spills(&self, order: &[usize], registers: usize) -> usize {
        const DEAD: usize = usize::MAX;
        // Each mention of a value with the time of its next use, the last first.
        let mut next: Vec<usize> =
            self.outlives.iter().map(|&outlives| if outlives { order.len() } else { DEAD }).collect();
        let mut mentions = Vec::with_capacity(3 * order.len());
        for (time, step) in order.iter().map(|&index| &self.steps[index]).enumerate().rev() {
            mentions.extend(step.defines.map(|value| (value, std::mem::replace(&mut next[value], DEAD))));
            mentions.extend(step.reads.iter().map(|&value| (value, std::mem::replace(&mut next[value], time))));
        }
        let arriving = next.into_iter().enumerate().filter(|&(_, time)| time != DEAD);
        let (mut held, mut spills) = (SmallVec::<[(usize, usize); 32]>::new(), 0);
        for (value, time) in arriving.chain(mentions.into_iter().rev()) {
            if let Some(index) = held.iter().position(|&(other, _)| other == value) {
                held.swap_remove(index);
            }
            held.extend((time != DEAD).then_some((value, time)));
            if held.len() > registers {
                held.swap_remove((0..held.len()).max_by_key(|&index| held[index].1).unwrap_or(0));
                spills += 1;
            }
        }
        spills
    }
}
