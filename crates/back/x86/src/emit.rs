//! Lays a function out and writes its code: the likely blocks in order, and then the cold ones.

mod entry;
mod moves;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cruller_ir::{FunctionId, Location};

use crate::Isa;
use crate::allocate::{Allocation, Move, Physical, Place};
use crate::encode::{Assembler, Fields, RSP, Rm};
use crate::machine::{A, Action, B, Condition, DEF, Edge, INDEX, Inst, Kind, Label, MASK, Mode, Program, Reg, Size};
use crate::opcode::{LEA, Opcode, Traits};

pub use entry::entry;

/// A loop's first test is repeated at its end if it takes no more instructions than this.
const ROTATED_INSTRUCTIONS: usize = 6;
const LOOP_ALIGNMENT: u32 = 32;

/// The code of the functions so far.
#[derive(Default)]
pub struct Output {
    pub assembler: Assembler,
    pub pool: Vec<u8>,
    /// References to resolve.
    pub calls: Vec<(u32, FunctionId)>,
    /// The offsets at which the source line changes.
    pub lines: Vec<(u32, Location)>,
    /// The line of each store or load of a spilled vector.
    pub spills: Vec<Location>,
}

struct Emitter<'a> {
    isa: Isa,
    program: &'a Program,
    allocation: &'a Allocation,
    out: &'a mut Output,
    /// The registers to keep for the caller, and where.
    saved: Vec<(Physical, i32)>,
    frame_bytes: i32,
    pooled: SecondaryMap<Reg, Option<u32>>,
    labels: SecondaryMap<Label, Option<u32>>,
    /// For each rotated loop: where its head is among the instructions, and the offset that follows its first branch.
    rotated: SecondaryMap<Label, Option<(usize, u32)>>,
    forward: Vec<(u32, Label)>,
    /// Branches that have moves to make on their way.
    detours: Vec<(u32, Edge)>,
    location: Location,
}

/// Appends a function, and gives the stack that it takes. The entry function keeps no register for its caller.
pub fn emit(program: &Program, allocation: &Allocation, isa: Isa, is_entry: bool, out: &mut Output) -> usize {
    let mut end = allocation.frame_bytes.next_multiple_of(64);
    let mut saved: Vec<_> = Physical::each(if is_entry { 0 } else { allocation.written }).map(|r| (r, 0)).collect();
    saved.sort_by_key(|(register, _)| register.kind() != Kind::Vector);
    for (register, offset) in &mut saved {
        *offset = end as i32;
        end += register.kind().size(isa) as u32;
    }
    // With the return address, the stack stays aligned for any vector.
    let frame_bytes = (end + 8).next_multiple_of(64) as i32 - 8;
    out.assembler.bytes.reserve(8 * program.insts.len());
    let mut emitter = Emitter {
        isa,
        program,
        allocation,
        out,
        saved,
        frame_bytes,
        pooled: SecondaryMap::new(),
        labels: SecondaryMap::new(),
        rotated: SecondaryMap::new(),
        forward: Vec::new(),
        detours: Vec::new(),
        location: Location::NONE,
    };
    emitter.function();
    frame_bytes as usize + 8
}

impl Emitter<'_> {
    fn function(&mut self) {
        let program = self.program;
        self.out.assembler.plain(LEA, Size::Qword, RSP, Rm::stack(-self.frame_bytes));
        for index in 0..self.saved.len() {
            let (register, offset) = self.saved[index];
            self.store(register.kind(), offset, register);
        }
        let mut blocks: Vec<(Label, Range<usize>)> = Vec::with_capacity(program.labels.len());
        for (position, inst) in program.insts.iter().enumerate() {
            match (inst.action, blocks.last_mut()) {
                (Action::Label(label), _) => blocks.push((label, position..position + 1)),
                (_, last) => last.expect("a program starts with a label").1.end += 1,
            }
        }
        blocks.sort_by_key(|&(label, _)| program.labels[label].is_cold);
        for (index, (label, range)) in blocks.iter().enumerate() {
            self.block(*label, range.clone(), blocks.get(index + 1).map(|&(next, _)| next));
        }
        for (reference, edge) in std::mem::take(&mut self.detours) {
            let here = self.out.assembler.offset();
            self.out.assembler.resolve(reference, here);
            self.take(edge, None);
        }
        for &(reference, label) in &self.forward {
            self.out.assembler.resolve(reference, self.labels[label].expect("every label is placed"));
        }
    }

    fn block(&mut self, label: Label, range: Range<usize>, next: Option<Label>) {
        let program = self.program;
        let data = &program.labels[label];
        let head = &program.insts[range.clone()];
        let first_branch =
            head.iter().take(ROTATED_INSTRUCTIONS + 1).position(|inst| matches!(inst.action, Action::Branch(..)));
        let mut rotates =
            data.is_loop && first_branch.is_some_and(|at| !matches!(head[at + 1].action, Action::Jump(_)));
        let alignment = if data.is_innermost && !data.is_cold { LOOP_ALIGNMENT } else { 1 };
        if !rotates {
            self.out.assembler.align(alignment);
        }
        self.labels[label] = Some(self.out.assembler.offset());
        let mut position = self.straight(range.start);
        loop {
            match (program.insts[position].action, program.insts.get(position + 1).map(|inst| inst.action)) {
                (Action::Branch(condition, taken), Some(Action::Jump(other))) => {
                    let is_next = |edge: Edge| Some(program.edges[edge].target) == next;
                    let is_inverted = !self.has_moves(other) && (!is_next(other) || self.has_moves(taken));
                    let (condition, taken, other) =
                        if is_inverted { (!condition, other, taken) } else { (condition, taken, other) };
                    self.branch(condition, taken);
                    return self.take(other, next);
                }
                (Action::Branch(condition, edge), _) => {
                    self.branch(condition, edge);
                    if std::mem::take(&mut rotates) {
                        self.out.assembler.align(alignment);
                        self.rotated[label] = Some((range.start, self.out.assembler.offset()));
                    }
                }
                (Action::Jump(edge), _) => return self.take(edge, next),
                (Action::Return, _) => return self.epilogue(),
                _ => return self.out.assembler.put(&[0x0f, 0x0b]),
            }
            position = self.straight(position + 1);
        }
    }

    /// Writes instructions up to the next one that transfers control, and gives its position.
    fn straight(&mut self, start: usize) -> usize {
        let (program, allocation) = (self.program, self.allocation);
        let mut moves = &allocation.moves[allocation.moves.partition_point(|&(at, _)| (at as usize) < start)..];
        for (inst, position) in program.insts[start..].iter().zip(start..) {
            if inst.location != self.location && inst.location != Location::NONE {
                self.location = inst.location;
                self.out.lines.push((self.out.assembler.offset(), inst.location));
            }
            while let Some((&(_, step), rest)) = moves.split_first().filter(|((at, _), _)| *at as usize == position) {
                self.single_move(step);
                moves = rest;
            }
            let registers = &allocation.registers[position];
            match inst.action {
                Action::Op(opcode) => self.instruction(opcode, inst, registers),
                Action::Copy => {}
                Action::Bytes(bytes) => self.out.assembler.put(&bytes),
                Action::Call(callee) => self.out.calls.push((self.out.assembler.call(), callee)),
                Action::Label(label) => {
                    for &param in program.params(label) {
                        allocation.params[param].into_iter().for_each(|register| self.spill(param, register));
                    }
                }
                Action::Jump(_) | Action::Branch(..) | Action::Return | Action::Trap => return position,
            }
            self.spill(inst.regs[DEF], registers[DEF]);
        }
        unreachable!("control never runs off the end of a program")
    }

    /// Stores a value that has just been defined, if anything reads it from its home.
    fn spill(&mut self, reg: Reg, register: Physical) {
        if self.allocation.slots[reg].is_some() {
            let kind = self.program.regs[reg].kind;
            self.single_move(Move { to: Place::Home(reg), from: Place::Register(register), kind });
        }
    }

    fn instruction(&mut self, opcode: Opcode, inst: &Inst, registers: &[Physical]) {
        let has = |operand: usize| inst.regs[operand].is_some();
        let number = |operand: usize| registers[operand].number();
        let memory = |base, offset| Rm::Memory { base, index: has(INDEX).then(|| (number(INDEX), inst.scale)), offset };
        let mut broadcasts = inst.broadcasts;
        let rm = match inst.mode {
            Mode::Register => Rm::Register(number(if has(B) { B } else { DEF })),
            Mode::Pointer => memory(has(B).then(|| number(B)), inst.offset),
            Mode::Frame => memory(Some(RSP), inst.offset),
            Mode::Caller => memory(Some(RSP), inst.offset + self.frame_bytes + 8),
            Mode::Home => {
                broadcasts = self.is_broadcast(inst.regs[B]);
                self.home(inst.regs[B])
            }
        };
        let (reg, vvvv) = match opcode.digit {
            Some(_) => (0, if opcode.is(Traits::LEGACY) { 0 } else { number(DEF) }),
            None if has(DEF) && !opcode.is(Traits::TO_RM) => (number(DEF), number(A)),
            None => (number(A), 0),
        };
        let mut fields = Fields { reg, vvvv, rm, mask: 0, zeroes: inst.zeroes, broadcasts, immediate: inst.immediate };
        match registers[MASK].kind() {
            Kind::Mask => fields.mask = number(MASK),
            Kind::Vector if opcode.is(Traits::IMM8) => fields.immediate = i32::from(number(MASK)) << 4,
            Kind::Vector => fields.vvvv = number(MASK),
            _ => {}
        }
        self.out.assembler.instruction(opcode, inst.size, fields);
    }

    fn branch(&mut self, condition: Condition, edge: Edge) {
        if self.has_moves(edge) {
            self.detours.push((self.out.assembler.jump(Some(condition)), edge));
        } else {
            self.jump(Some(condition), self.program.edges[edge].target);
        }
    }

    /// Follows an edge, to a label that may be `next`.
    fn take(&mut self, edge: Edge, next: Option<Label>) {
        self.edge_moves(edge);
        let target = self.program.edges[edge].target;
        if let Some((head, body)) = self.rotated[target] {
            let position = self.straight(head);
            let Action::Branch(condition, exit) = self.program.insts[position].action else {
                unreachable!("a body starts after a branch")
            };
            self.out.assembler.jump_back(Some(!condition), body);
            self.take(exit, next);
        } else if Some(target) != next {
            self.jump(None, target);
        }
    }

    fn jump(&mut self, condition: Option<Condition>, label: Label) {
        match self.labels[label] {
            Some(offset) => self.out.assembler.jump_back(condition, offset),
            None => self.forward.push((self.out.assembler.jump(condition), label)),
        }
    }

    fn epilogue(&mut self) {
        for index in 0..self.saved.len() {
            let (register, offset) = self.saved[index];
            self.load(register.kind(), register, Rm::stack(offset));
        }
        self.out.assembler.plain(LEA, Size::Qword, RSP, Rm::stack(self.frame_bytes));
        self.out.assembler.put(&[0xc3]);
    }
}
