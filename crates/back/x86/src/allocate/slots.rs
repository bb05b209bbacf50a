//! Gives each spilled value a place in the frame. Values share one when their spans are apart, and a value takes the
//! place of the parameter that it flows into if it can, which saves a copy on the edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Allocator;
use crate::liveness::Position;
use crate::machine::{Kind, Reg};

struct Slot {
    offset: u32,
    /// The last use of its present value.
    busy_until: Position,
    /// When unrelated values may have it.
    kept_until: Position,
}

impl Allocator<'_> {
    pub(super) fn assign_slots(&mut self) {
        let (program, liveness) = (self.program, self.liveness);
        let mut spilled: Vec<Reg> =
            program.regs.keys().filter(|&reg| self.state(reg).is_spilled && !program.is_constant(reg)).collect();
        spilled.sort_by_key(|reg| liveness.spans[reg.index()].first);
        let mut loop_ends = SecondaryMap::<Reg, Position>::new();
        for (head, data) in liveness.loops.iter() {
            if let Some(data) = data {
                program.params(head).iter().for_each(|&param| loop_ends[param] = data.end);
            }
        }

        let mut end = program.frame_bytes;
        let mut slots: Vec<Slot> = Vec::new();
        let mut shared = SecondaryMap::<Reg, Option<u32>>::new();
        // The slots for scalars and those for vectors, the first to come free on top.
        let mut queues: [BinaryHeap<Reverse<(Position, u32)>>; 2] = Default::default();
        for reg in spilled {
            let (span, kind) = (liveness.spans[reg.index()], program.regs[reg].kind);
            let queue = &mut queues[usize::from(kind == Kind::Vector)];
            let relatives = [reg, liveness.destinations[reg.index()]];
            let is_free = |&slot: &u32| slots[slot as usize].busy_until <= span.first;
            let mut found = relatives.iter().filter_map(|&relative| shared[relative]).find(is_free);
            while found.is_none()
                && let Some(&Reverse((until, slot))) = queue.peek().filter(|Reverse((until, _))| *until <= span.first)
            {
                queue.pop();
                found = Some(slot).filter(|_| slots[slot as usize].kept_until == until).filter(is_free);
            }
            let index = found.unwrap_or_else(|| {
                let bytes = (kind.size(self.isa) as u32).max(16);
                let offset = end.next_multiple_of(bytes);
                end = offset + bytes;
                slots.push(Slot { offset, busy_until: 0, kept_until: 0 });
                slots.len() as u32 - 1
            });
            let slot = &mut slots[index as usize];
            slot.busy_until = span.last;
            slot.kept_until = slot.kept_until.max(span.last).max(loop_ends[reg]);
            queue.push(Reverse((slot.kept_until, index)));
            self.result.slots[reg] = Some(slot.offset);
            shared[reg] = Some(index);
            if relatives[1].is_some() && shared[relatives[1]].is_none() {
                shared[relatives[1]] = Some(index);
            }
        }
        self.result.frame_bytes = end;
    }
}
