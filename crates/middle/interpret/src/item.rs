//! One work-item: its registers, and the loop that takes its steps.

use std::ops::{Index, IndexMut};

use cruller_ir::{Location, Op, Properties, Type, fold};
use smallvec::SmallVec;

use crate::access;
use crate::memory::{Memory, Pointer};
use crate::program::{Operation, Program, Slot, Step};
use crate::range::Group;

/// What all items share.
pub(crate) struct Environment {
    pub memory: Memory,
    pub printf_buffer: Pointer,
    pub trips_left: u64,
}

pub(crate) struct Registers(pub Vec<u64>);

impl Registers {
    pub fn pointer(&self, slot: Slot) -> Pointer {
        Pointer { address: self[slot][0], object: self[slot][1] }
    }

    pub fn set_pointer(&mut self, slot: Slot, pointer: Pointer) {
        self[slot].copy_from_slice(&[pointer.address, pointer.object]);
    }

    pub fn copy(&mut self, to: Slot, from: Slot) {
        match from.registers() {
            one if one.len() == 1 => self.0[to.first as usize] = self.0[one.start],
            many => self.0.copy_within(many, to.first as usize),
        }
    }
}

impl Index<Slot> for Registers {
    type Output = [u64];
    #[inline]
    fn index(&self, slot: Slot) -> &[u64] {
        &self.0[slot.registers()]
    }
}

impl IndexMut<Slot> for Registers {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut [u64] {
        &mut self.0[slot.registers()]
    }
}

pub(crate) struct Item {
    /// The linear local id.
    pub id: u64,
    pub registers: Registers,
    /// The step to take next, or the one at which it waits or failed.
    pub step: usize,
    /// The steps of the calls in progress.
    calls: Vec<usize>,
    /// How far it has come, while it waits: the start and trip count of each loop that it is in and the step of each
    /// call, outermost first, and then its own step. Items with equal positions are together; a lesser one is behind.
    pub position: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Waiting,
    Returned,
}

impl Item {
    pub fn new(registers: Vec<u64>) -> Self {
        Self { id: 0, registers: Registers(registers), step: 0, calls: Vec::new(), position: Vec::new() }
    }

    /// Takes steps until the item returns or reaches a convergent op, which it leaves to its group.
    pub fn run(&mut self, program: &Program, group: &Group, env: &mut Environment) -> Result<State, String> {
        loop {
            let (r, next) = (&mut self.registers.0, self.step + 1);
            self.step = match program.steps[self.step] {
                Step::Lanewise { op, from, to, lanes, arity, operands, result } => {
                    for lane in 0..lanes.into() {
                        let operands = operands.map(|operand| r[operand as usize + lane]);
                        let bits = op.evaluate(from, to, &operands[..arity.into()]);
                        r[result as usize + lane] = bits.ok_or_else(|| cannot_run(op))?;
                    }
                    next
                }
                Step::Node(ref operation) => {
                    if !access::execute(operation, &mut self.registers, env)? {
                        if operation.op.is(Properties::CONVERGENT) {
                            self.note_position(program);
                            return Ok(State::Waiting);
                        }
                        self.compute(operation, group)?;
                    }
                    next
                }
                Step::Copy { to, from } => {
                    self.registers.copy(to, from);
                    next
                }
                Step::Jump(target) => target,
                Step::JumpUnless { condition, target } if r[condition as usize] == 0 => target,
                Step::JumpUnless { .. } => next,
                Step::Switch { selector, ref cases, default } => {
                    let found = cases.binary_search_by_key(&r[selector as usize], |case| case.0);
                    found.map_or(default, |index| cases[index].1)
                }
                Step::Repeat(this) => {
                    env.trips_left = env.trips_left.checked_sub(1).ok_or("loops went past the limit on trips")?;
                    r[this.trips as usize] += 1;
                    this.start
                }
                Step::Call(start) => {
                    self.calls.push(self.step);
                    start
                }
                Step::Return => match self.calls.pop() {
                    Some(call) => call + 1,
                    None => return Ok(State::Returned),
                },
                Step::Unreachable => return Err("control reached a place that was marked unreachable".into()),
            };
        }
    }

    /// Carries out an op that touches no memory.
    fn compute(&mut self, &Operation { op, ref args, result }: &Operation, group: &Group) -> Result<(), String> {
        let r = &mut self.registers;
        match op {
            Op::Query(query) => {
                let dimension = args.first().map_or(0, |&dimension| r[dimension][0]);
                r[result][0] = group.answer(query, dimension, self.id);
            }
            // This copies a pointer's object too.
            Op::Select if args[0].ty == Type::BOOL => r.copy(result, args[if r[args[0]][0] != 0 { 1 } else { 2 }]),
            _ => {
                let operands: SmallVec<[_; 4]> = args.iter().map(|&arg| (arg.scalar(), &r[arg])).collect();
                let lanes = fold::evaluate(op, result.ty, &operands).ok_or_else(|| cannot_run(op))?;
                drop(operands);
                r[result].copy_from_slice(&lanes);
            }
        }
        Ok(())
    }

    fn note_position(&mut self, program: &Program) {
        self.position.clear();
        for &step in [self.step].iter().chain(self.calls.iter().rev()) {
            self.position.push(step as u64);
            let mut enclosing = program.origins[step].innermost_loop;
            while let Some(this) = enclosing.map(|index| program.loops[index as usize]) {
                self.position.extend([self.registers.0[this.trips as usize], this.start as u64]);
                enclosing = this.outer;
            }
        }
        self.position.reverse();
    }

    /// The innermost line in progress that is the user's own.
    pub fn location(&self, program: &Program) -> Location {
        let steps = self.calls.iter().chain([&self.step]);
        let mut locations = steps.map(|&step| program.origins[step].location);
        locations.rfind(|&location| location != Location::NONE).unwrap_or_default()
    }
}

#[cold]
pub(crate) fn cannot_run(op: Op) -> String {
    format!("the interpreter cannot run `{op}`")
}
