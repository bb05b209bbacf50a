//! Keeps values in the frame from the start, in a function where too many live across too many labels.
//!
//! ```text
//! a = add x, y               a = add x, y
//! ... many labels ...   =>   store [frame + 8], a
//! b = mul a, z               ... many labels ...
//!                            c = load [frame + 8]
//!                            b = mul c, z
//! ```
//!
//! Allocation lists what is live at each label, so it would take time for the product of the two. Nearly all such
//! values would be spilled anyway.

use cranelift_entity::EntityRef;

use crate::Isa;
use crate::machine::{Action, Address, DEF, Inst, Kind, Program, Reg, Size, TIED};
use crate::opcode::{MOV, MOV_STORE, MOVUPS, MOVUPS_STORE};

/// How many entries of those lists there may be for each instruction, and in any function.
const ENTRIES_PER_INSTRUCTION: usize = 32;
const LEAST_ENTRIES: usize = 1 << 18;
/// A value that lives across fewer labels stays where it is.
const LEAST_LABELS: usize = 64;

pub fn park_long_lived(program: &mut Program, isa: Isa) {
    let limit = LEAST_ENTRIES.max(ENTRIES_PER_INSTRUCTION * program.insts.len());
    if program.labels.len() * program.regs.len() <= limit {
        return;
    }
    let crossed = labels_crossed(program);
    if crossed.iter().sum::<usize>() <= limit {
        return;
    }
    let mut homes = vec![None; program.regs.len()];
    for (reg, data) in
        program.regs.iter().filter(|(reg, data)| crossed[reg.index()] >= LEAST_LABELS && data.kind != Kind::Mask)
    {
        let bytes = data.kind.size(isa) as u32;
        program.frame_bytes = program.frame_bytes.next_multiple_of(bytes) + bytes;
        homes[reg.index()] = Some(Address::frame((program.frame_bytes - bytes) as i32));
    }
    let opcodes = |size: Size| if size == Size::Qword { [MOV, MOV_STORE] } else { [MOVUPS, MOVUPS_STORE] };
    for mut inst in std::mem::take(&mut program.insts) {
        let used = match inst.action {
            Action::Jump(edge) | Action::Branch(_, edge) => &mut program.lists[program.edges[edge].args.clone()],
            _ => &mut inst.regs[TIED..],
        };
        for reg in used {
            let Some(home) = homes[reg.index()] else { continue };
            let (data, size) = (program.regs[*reg], program.regs[*reg].kind.size(isa));
            *reg = program.regs.push(data);
            homes.push(None);
            program
                .insts
                .push(Inst { location: inst.location, ..Inst::op(opcodes(size)[0], size).at(home).with(DEF, *reg) });
        }
        let store = |&reg: &Reg| {
            let size = program.regs[reg].kind.size(isa);
            Some(Inst { location: inst.location, ..Inst::op(opcodes(size)[1], size).a(reg).at(homes[reg.index()]?) })
        };
        let stores: Vec<Inst> = program.defined_and_used(&inst).0.iter().filter_map(store).collect();
        program.insts.extend([inst].into_iter().chain(stores));
    }
}

/// For each register, how many labels lie between its definition and its last use, or the end of a loop that needs it.
fn labels_crossed(program: &Program) -> Vec<usize> {
    let (mut defined_at, mut crossed) = (vec![0; program.regs.len()], vec![0; program.regs.len()]);
    // The open loops, each with its place and with what it is the outermost to use from outside.
    let (mut loops, mut labels) = (Vec::<(_, usize, Vec<Reg>)>::new(), 0);
    for inst in &program.insts {
        let (defined, used) = program.defined_and_used(inst);
        for &reg in used.iter().filter(|&&reg| reg.is_virtual() && !program.is_constant(reg)) {
            crossed[reg.index()] = labels - defined_at[reg.index()];
            let outermost = loops.partition_point(|open| open.1 <= defined_at[reg.index()]);
            loops.get_mut(outermost).into_iter().for_each(|open| open.2.push(reg));
        }
        match inst.action {
            Action::Label(label) => {
                labels += 1;
                loops.extend(program.labels[label].is_loop.then_some((label, labels, Vec::new())));
            }
            Action::Jump(edge) | Action::Branch(_, edge) => {
                let closed = loops.pop_if(|open| open.0 == program.edges[edge].target);
                closed
                    .into_iter()
                    .flat_map(|open| open.2)
                    .for_each(|reg| crossed[reg.index()] = labels - defined_at[reg.index()]);
            }
            _ => {}
        }
        defined.iter().for_each(|reg| defined_at[reg.index()] = labels);
    }
    crossed
}
