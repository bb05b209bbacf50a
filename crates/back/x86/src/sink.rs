//! Moves each vector load and broadcast down to its first use, so that it takes a register for as short a time as can be.
//!
//! ```text
//! a0 = broadcast [p]           a0 = broadcast [p]
//! a1 = broadcast [q]           c0 = fma a0, b, c0
//! c0 = fma a0, b, c0     =>    a1 = broadcast [q]
//! c1 = fma a1, b, c1           c1 = fma a1, b, c1
//! ```
//!
//! Nothing moves past a store or out of its block. The processor starts the loads early enough by itself.

use cranelift_entity::EntityRef;

use crate::machine::{Action, DEF, Inst, Kind, Mode, Program, Reg, TIED};

pub fn sink_loads(program: &mut Program) {
    let insts = std::mem::take(&mut program.insts);
    let mut sunk = Vec::with_capacity(insts.len());
    // The positions of the instructions that are held back: in order, and by the register that each defines.
    let (mut held, mut definitions) = (Vec::new(), vec![None::<u32>; program.regs.len()]);
    for (inst, position) in insts.iter().zip(0..) {
        let mut release = |reg: Reg| sunk.extend(definitions[reg.index()].take().map(|at| insts[at as usize]));
        if inst.may_write_memory() || !matches!(inst.action, Action::Op(_) | Action::Copy) {
            held.drain(..).for_each(&mut release);
        } else {
            inst.regs[TIED..].iter().copied().for_each(&mut release);
        }
        if is_load(program, inst) {
            held.push(inst.regs[DEF]);
            definitions[inst.regs[DEF].index()] = Some(position);
        } else {
            sunk.push(*inst);
        }
    }
    program.insts = sunk;
}

/// Whether it fills a vector from memory, and reads no other vector.
fn is_load(program: &Program, inst: &Inst) -> bool {
    let kind = |reg: Reg| program.regs[reg].kind;
    inst.mode != Mode::Register
        && kind(inst.regs[DEF]) == Kind::Vector
        && inst.regs[TIED..].iter().all(|&reg| kind(reg) == Kind::General)
}
