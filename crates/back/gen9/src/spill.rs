//! Keeps values in scratch space: each instruction that mentions one gets a copy of the registers that it touches.
//!
//! Copies go both ways regardless of the execution mask. So a write that must keep other channels, or other parts of
//! the registers, fetches them first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cruller_gen9_isa::message::Message;
use cruller_gen9_isa::{DataType, Detail, Instruction, Opcode, Operand, REGISTER_SIZE};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::machine::{Code, HEADER, Item, Op, Virtual, number};

/// Private memory follows the spills, and nothing in it is aligned to more than this.
const ALIGNMENT: usize = 1024;

#[derive(Default)]
pub(crate) struct Spills {
    /// In registers.
    used: usize,
}

impl Spills {
    pub fn size(&self) -> usize {
        (self.used * REGISTER_SIZE).next_multiple_of(ALIGNMENT)
    }

    /// `None` if messages cannot reach that far.
    pub fn spill(&mut self, code: &mut Code, victims: &[usize]) -> Option<()> {
        let slots = self.assign_slots(code, victims)?;
        let mut items = Vec::with_capacity(code.items.len() + 4 * victims.len());
        let mut is_written = vec![false; slots.len()];
        for item in std::mem::take(&mut code.items) {
            let Item::Op(mut op) = item else {
                items.push(item);
                continue;
            };
            let (original, mut store) = (op, None);
            let mut copies = SmallVec::<[(Range<usize>, Operand); 4]>::new();
            let mut operands: SmallVec<[_; 4]> = op.operands_mut().enumerate().collect();
            while let Some((index, operand)) = operands.pop() {
                let Some((number, slot)) = number(operand).and_then(|number| Some((number, slots[number]?))) else {
                    continue;
                };
                let extent = original.extent(index);
                let stored = slot + extent.start..slot + extent.end;
                let copy = copies.iter().find(|copy| copy.0 == stored).map(|copy| copy.1).unwrap_or_else(|| {
                    let size = extent.len() * REGISTER_SIZE;
                    let copy = Operand::new(
                        code.add_register(Virtual { size, is_pinned: true, ..Virtual::default() }),
                        DataType::U32,
                    );
                    if index > 0 || is_written[number] || code.registers[number].is_merged {
                        items.extend(transfers(copy, stored.clone(), false));
                    }
                    copies.push((stored.clone(), copy));
                    copy
                });
                (operand.register, operand.offset) = (copy.register, operand.offset % REGISTER_SIZE as u16);
                if index == 0 {
                    (store, is_written[number]) = (Some(transfers(copy, stored, true)), true);
                }
            }
            drop(operands);
            items.push(Item::Op(op));
            items.extend(store.into_iter().flatten());
        }
        code.items = items;
        Some(())
    }

    /// Values that are never alive together share a slot.
    fn assign_slots(&mut self, code: &Code, victims: &[usize]) -> Option<Vec<Option<usize>>> {
        let mut slots = vec![None; code.registers.len()];
        let mut intervals = crate::allocate::intervals(code);
        victims.iter().for_each(|&victim| slots[victim] = Some(0));
        intervals.retain(|interval| slots[interval.number].is_some());
        // For each size, the slots that have been given out and the position after which each is free.
        let mut given = FxHashMap::<usize, BinaryHeap<_>>::default();
        for interval in intervals {
            let count = code.registers[interval.number].size.div_ceil(REGISTER_SIZE);
            let given = given.entry(count).or_default();
            let slot = match given.peek() {
                Some(&Reverse((last, slot))) if last < interval.first => given.pop().map(|_| slot)?,
                _ => {
                    self.used += count;
                    self.used - count
                }
            };
            given.push(Reverse((interval.last, slot)));
            slots[interval.number] = Some(slot);
        }
        (self.used <= Message::SCRATCH_REGISTERS).then_some(slots)
    }
}

/// A message moves one, two or four registers.
fn transfers(mut copy: Operand, mut stored: Range<usize>, writes: bool) -> impl Iterator<Item = Item> {
    std::iter::from_fn(move || {
        let count = 1 << stored.len().min(4).checked_ilog2()?;
        let message = Message::Scratch { writes, first: stored.start as u16, count: count as u8 };
        let header = Operand::new(HEADER, DataType::U32);
        let instruction = match writes {
            true => Instruction::new(Opcode::Sends, 16, Operand::NULL, &[header, copy]),
            false => Instruction::new(Opcode::Send, 16, copy, &[header]),
        };
        (copy, stored.start) = (copy.advanced(count * REGISTER_SIZE), stored.start + count);
        Some(Item::Op(Op::from(Instruction {
            ignores_mask: true,
            detail: Detail::Send(message.encode()),
            ..instruction
        })))
    })
}
