//! Reorders an instruction's sources, so that it overwrites one that is dead and reads from memory one that is there.

use super::Allocator;
use crate::machine::{A, Action, B, DEF, Inst, MASK, Mode, Reg, TIED};
use crate::opcode::{Order, PTERNLOGD, PTERNLOGQ, Traits};

impl Allocator<'_> {
    pub(super) fn commute(&self, inst: &mut Inst) {
        let Action::Op(opcode) = inst.action else { return };
        let has_three_sources = opcode.is(Traits::FUSED) || opcode == PTERNLOGD || opcode == PTERNLOGQ;
        if has_three_sources && !inst.regs[MASK].is_some() {
            let order = self.order_of_three(inst);
            let sources = order.map(|operand| inst.regs[operand]);
            inst.regs[TIED..=B].copy_from_slice(&sources);
            if opcode.is(Traits::FUSED) {
                let addend = if opcode == opcode.in_order(Order::Accumulate) { TIED } else { B };
                let forms = [Order::Accumulate, Order::AddFirst, Order::AddSecond];
                let form = order.iter().zip(forms).find(|&(&operand, _)| operand == addend);
                inst.action = Action::Op(opcode.in_order(form.expect("the order names each source").1));
            } else {
                inst.immediate = permute_table(inst.immediate, order);
            }
        } else if opcode.is(Traits::COMMUTES) && inst.mode == Mode::Register {
            let first = inst.first_source();
            let (a, b) = (inst.regs[first], inst.regs[B]);
            let is_better = if first == TIED {
                self.merit(inst, b) > self.merit(inst, a)
            } else {
                !self.is_held(a) && self.is_held(b)
            };
            if is_better {
                inst.regs.swap(first, B);
            }
        }
    }

    fn is_held(&self, reg: Reg) -> bool {
        self.state(reg).register.is_some()
    }

    /// How good a source is to overwrite.
    fn merit(&self, inst: &Inst, reg: Reg) -> u8 {
        match self.state(reg).register {
            Some(register) if self.dies(reg) => 2 + u8::from(self.wanted(inst.regs[DEF]) == Some(register)),
            Some(_) => 0,
            // It has to be loaded, and may as well be loaded into the result.
            None => 1,
        }
    }

    /// Which of the present operands should be the tied one, `A` and `B`.
    fn order_of_three(&self, inst: &Inst) -> [usize; 3] {
        let mut order = [TIED, A, B];
        let movable = if inst.mode == Mode::Register { 3 } else { 2 };
        for index in 1..movable {
            if self.merit(inst, inst.regs[order[index]]) > self.merit(inst, inst.regs[order[0]]) {
                order.swap(0, index);
            }
        }
        if movable == 3 && !self.is_held(inst.regs[order[1]]) {
            order.swap(1, 2);
        }
        order
    }
}

/// The truth table that gives the same function when its inputs come in a new order.
fn permute_table(table: i32, order: [usize; 3]) -> i32 {
    let old_row = |row: i32| (0..3).map(|new| (row >> (2 - new) & 1) << (B - order[new])).sum::<i32>();
    (0..8).map(|row| (table >> old_row(row) & 1) << row).sum()
}
