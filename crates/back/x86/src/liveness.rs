//! Finds, for every point of a program, which registers are live and where each is next used.
//!
//! Loops need no fixed point: what is live at the end of one is what it uses from outside, and what is live at its
//! exits. So one forward pass describes the loops, and one backward pass does the rest.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::machine::{Action, DEF, Edge, Kind, Label, OPERANDS, Program, Reg, TIED};

/// An index into a program's instructions.
pub type Position = u32;

/// The next use of a register that has none.
pub const NEVER: Position = Position::MAX;

/// How much more a use counts for each loop around it.
const TRIPS: u32 = 8;

#[derive(Clone, Default)]
pub struct Loop {
    start: Position,
    /// Just past the jump back. It is the next use of what is needed only on the next trip.
    pub end: Position,
    /// What it uses from outside, constants included, the busiest first.
    pub invariants: Vec<(Reg, u32)>,
    /// The labels outside it that it jumps to.
    pub exits: Vec<Label>,
    /// The most registers of each bank that the values defined inside need at once.
    pub pressure: [u32; Kind::BANKS],
}

/// From a register's definition to its last use, or the end of the last loop that needs it. Both count from one.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub first: Position,
    pub last: Position,
}

pub struct Liveness {
    /// For each operand of each instruction, its next use afterwards.
    pub next_uses: Vec<[Position; OPERANDS]>,
    pub spans: Vec<Span>,
    /// The label parameter that a register ends up in, or nothing.
    pub destinations: Vec<Reg>,
    pub loops: SecondaryMap<Label, Option<Box<Loop>>>,
    at_labels: SecondaryMap<Label, Range<usize>>,
    past_branches: SecondaryMap<Edge, Range<usize>>,
    uses: Vec<(Reg, Position)>,
}

impl Liveness {
    pub fn of(program: &Program) -> Self {
        let mut liveness = Self {
            next_uses: vec![[NEVER; OPERANDS]; program.insts.len()],
            spans: vec![Span::default(); program.regs.len()],
            destinations: vec![Reg::NONE; program.regs.len()],
            loops: SecondaryMap::new(),
            at_labels: SecondaryMap::new(),
            past_branches: SecondaryMap::new(),
            uses: Vec::new(),
        };
        liveness.find_loops(program);
        liveness.find_next_uses(program);
        liveness
    }

    /// What is live after a label, its parameters included and constants left out.
    pub fn at_label(&self, label: Label) -> &[(Reg, Position)] {
        &self.uses[self.at_labels[label].clone()]
    }

    /// The registers whose next use changes when a branch is not taken.
    pub fn past_branch(&self, edge: Edge) -> &[(Reg, Position)] {
        &self.uses[self.past_branches[edge].clone()]
    }

    fn find_loops(&mut self, program: &Program) {
        let mut open: Vec<Loop> = Vec::new();
        let mut is_placed = vec![false; program.labels.len()];
        let mut weight = 1;
        for (inst, position) in program.insts.iter().zip(1..) {
            // Counting from one puts constants, which have no definition, before everything.
            let (defined, used) = program.defined_and_used(inst);
            let target = match inst.action {
                Action::Label(label) => {
                    let data = &program.labels[label];
                    is_placed[label.index()] = true;
                    weight = u32::from(!data.is_cold);
                    if data.is_loop {
                        open.push(Loop { start: position, ..Loop::default() });
                    }
                    None
                }
                Action::Jump(edge) | Action::Branch(_, edge) => Some(program.edges[edge].target),
                _ => None,
            };
            for &reg in used.iter().filter(|reg| reg.is_virtual()) {
                self.note_use(reg, position, weight, open.last_mut());
            }
            for reg in defined {
                self.spans[reg.index()] = Span { first: position, last: position };
            }
            match target {
                Some(head) if is_placed[head.index()] => {
                    let mut done = open.pop().expect("only a loop jumps backward");
                    done.exits.retain(|exit| !is_placed[exit.index()]);
                    self.close_loop(&mut done, position, open.last_mut());
                    self.loops[head] = Some(Box::new(done));
                }
                Some(exit) => open.last_mut().into_iter().for_each(|inner| inner.exits.push(exit)),
                None => {}
            }
        }
    }

    fn note_use(&mut self, reg: Reg, position: Position, weight: u32, inside: Option<&mut Loop>) {
        let span = &mut self.spans[reg.index()];
        span.last = position;
        if let Some(inside) = inside.filter(|inside| span.first < inside.start) {
            inside.invariants.push((reg, weight));
        }
    }

    fn close_loop(&mut self, done: &mut Loop, end: Position, mut outer: Option<&mut Loop>) {
        done.end = end;
        done.exits.sort_unstable_by_key(|exit| exit.index());
        done.exits.dedup();
        done.invariants.sort_unstable();
        done.invariants.dedup_by(|(reg, weight), (kept, total)| {
            *total = total.saturating_add(if reg == kept { *weight } else { 0 });
            reg == kept
        });
        done.invariants.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight));
        for &(reg, weight) in &done.invariants {
            self.note_use(reg, end, weight.saturating_mul(TRIPS), outer.as_deref_mut());
        }
        if let Some(outer) = outer {
            outer.exits.extend(&done.exits);
        }
    }

    fn find_next_uses(&mut self, program: &Program) {
        let mut live = LiveSet::new(program);
        // The highest pressure in each open loop, and in the stretch of code back to the last label.
        let (mut peaks, mut peak) = (vec![[0; Kind::BANKS]], [0; Kind::BANKS]);
        for (index, inst) in program.insts.iter().enumerate().rev() {
            let position = index as Position;
            match inst.action {
                Action::Label(label) => {
                    let start = self.uses.len();
                    self.uses.extend(live.members.iter().map(|&reg| (reg, live.next(reg))));
                    self.at_labels[label] = start..self.uses.len();
                    program.params(label).iter().for_each(|&param| live.remove(param));
                    let stretch = std::mem::take(&mut peak);
                    if !program.labels[label].is_cold {
                        raise(peaks.last_mut().expect("the function has a peak"), stretch);
                    }
                    if let Some(data) = &mut self.loops[label] {
                        peak = peaks.pop().expect("the loop is open");
                        data.pressure = std::array::from_fn(|bank| peak[bank].saturating_sub(live.counts[bank]));
                        raise(peaks.last_mut().expect("the function has a peak"), std::mem::take(&mut peak));
                    }
                    live.clear();
                }
                Action::Jump(edge) | Action::Branch(_, edge) => {
                    let target = program.edges[edge].target;
                    let start = self.uses.len();
                    let is_branch = matches!(inst.action, Action::Branch(..));
                    if is_branch {
                        self.uses.extend(program.args(edge).iter().map(|&arg| (arg, live.next(arg))));
                    }
                    let back = self.loops[target].as_ref().filter(|data| data.end == position + 1);
                    let is_back = back.is_some();
                    if let Some(data) = back {
                        data.invariants.iter().for_each(|&(reg, _)| live.insert(reg, data.end));
                        for exit in data.exits.clone() {
                            self.join(program, &mut live, exit, false);
                        }
                        peaks.push([0; Kind::BANKS]);
                    } else {
                        self.join(program, &mut live, target, is_branch);
                    }
                    self.past_branches[edge] = start..self.uses.len();
                    for (&arg, &param) in program.args(edge).iter().zip(program.params(target)) {
                        live.insert(arg, position);
                        let onward = self.destinations[param.index()];
                        self.suggest(arg, if onward.is_some() && !is_back { onward } else { param });
                    }
                }
                _ => {
                    self.next_uses[index] = inst.regs.map(|reg| live.next(reg));
                    live.remove(inst.regs[DEF]);
                    for &reg in inst.regs[TIED..].iter().filter(|reg| reg.is_virtual()) {
                        live.insert(reg, position);
                    }
                    self.suggest(inst.regs[TIED], self.destinations[inst.regs[DEF].index()]);
                }
            }
            raise(&mut peak, live.counts);
        }
    }

    /// Adds what is live on the way to a label. With `notes`, lists what was not live already as never used again.
    fn join(&mut self, program: &Program, live: &mut LiveSet, label: Label, notes: bool) {
        let label_position = program.params(label).first().map_or(NEVER, |param| self.spans[param.index()].first);
        for index in self.at_labels[label].clone() {
            let (reg, next) = self.uses[index];
            if self.spans[reg.index()].first != label_position {
                if notes && live.next(reg) == NEVER {
                    self.uses.push((reg, NEVER));
                }
                live.insert(reg, next);
            }
        }
    }

    fn suggest(&mut self, reg: Reg, destination: Reg) {
        if reg.is_virtual() && !self.destinations[reg.index()].is_some() {
            self.destinations[reg.index()] = destination;
        }
    }
}

fn raise(peak: &mut [u32; Kind::BANKS], counts: [u32; Kind::BANKS]) {
    *peak = std::array::from_fn(|bank| peak[bank].max(counts[bank]));
}

/// A sparse set of registers with their next uses. Constants have a next use, but are never members.
struct LiveSet<'a> {
    program: &'a Program,
    members: Vec<Reg>,
    /// Each register's next use and its index among the members.
    entries: Vec<(Position, u32)>,
    counts: [u32; Kind::BANKS],
}

impl<'a> LiveSet<'a> {
    fn new(program: &'a Program) -> Self {
        Self { program, members: Vec::new(), entries: vec![(NEVER, 0); program.regs.len()], counts: [0; Kind::BANKS] }
    }

    fn next(&self, reg: Reg) -> Position {
        self.entries[reg.index()].0
    }

    fn insert(&mut self, reg: Reg, position: Position) {
        let (next, index) = &mut self.entries[reg.index()];
        if *next == NEVER && !self.program.is_constant(reg) {
            *index = self.members.len() as u32;
            self.members.push(reg);
            self.counts[self.program.bank(reg)] += 1;
        }
        *next = position.min(*next);
    }

    fn remove(&mut self, reg: Reg) {
        let (next, index) = std::mem::replace(&mut self.entries[reg.index()], (NEVER, 0));
        if next != NEVER {
            self.members.swap_remove(index as usize);
            if let Some(moved) = self.members.get(index as usize) {
                self.entries[moved.index()].1 = index;
            }
            self.counts[self.program.bank(reg)] -= 1;
        }
    }

    fn clear(&mut self) {
        self.members.drain(..).for_each(|reg| self.entries[reg.index()].0 = NEVER);
        self.counts = [0; Kind::BANKS];
    }
}
