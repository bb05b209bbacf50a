//! Loads two constants with one instruction. `mad` takes no immediate, so a polynomial has one to load for each term.
//!
//! ```text
//! mov (1) %a:f, 1.0
//! mov (1) %b:f, 2.0      =>      mov (1) %a:uq, 0x400000003F800000
//! ```

use cruller_gen9_isa::{DataType, Opcode, Operand, Register};

use crate::machine::{Code, Item, number};

/// How far ahead of its place a constant may be loaded.
const MOST_DISTANCE: usize = 32;

pub(crate) fn pair_constants(code: &mut Code) {
    let mut writes = vec![0_u32; code.registers.len()];
    code.ops().filter_map(|(_, op)| op.written()).for_each(|number| writes[number] += 1);
    let mut partners = vec![None; code.registers.len()];
    let mut single: Option<(usize, usize, u64)> = None;
    for position in 0..code.items.len() {
        let Item::Op(op) = code.items[position] else {
            single = None;
            continue;
        };
        let (it, source) = (&op.instruction, op.instruction.sources[0]);
        let (Some(number), Register::Immediate(bits), Opcode::Mov) = (op.written(), source.register, it.opcode) else {
            continue;
        };
        let register = code.registers[number];
        if register.size != 4
            || register.is_pinned
            || writes[number] > 1
            || source.ty != it.destination.ty
            || source.ty.size() != 4
        {
            continue;
        }
        single = match single.filter(|&(at, ..)| position - at <= MOST_DISTANCE) {
            None => Some((position, number, bits)),
            Some((at, first, low)) => {
                let Item::Op(op) = &mut code.items[at] else { continue };
                op.instruction.destination.ty = DataType::U64;
                op.instruction.sources[0] = Operand::immediate(bits << 32 | low, DataType::U64);
                (code.registers[first].size, partners[number]) = (8, Some(first as u32));
                None
            }
        };
    }
    code.items.retain(|item| item.op().and_then(|op| partners[op.written()?]).is_none());
    for operand in code.ops_mut().flat_map(|op| op.operands_mut()) {
        if let Some(first) = number(operand).and_then(|number| partners[number]) {
            *operand = Operand { register: Register::General(first), ..operand.advanced(4) };
        }
    }
}
