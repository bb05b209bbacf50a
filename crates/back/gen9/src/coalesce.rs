//! Removes instructions whose results nothing reads, and copies whose two ends can share a register.
//!
//! ```text
//! add %next, %i, 1                add %i, %i, 1
//! mov %i, %next            =>     mul %payload+64, %x, %y
//! mul %z, %x, %y
//! mov %payload+64, %z
//! ```

use std::cmp::Reverse;

use cruller_gen9_isa::{Opcode, Operand, Register};
use smallvec::SmallVec;

use crate::liveness::{Blocks, Loops, Points};
use crate::machine::{Code, Item, Link, Op, SPARE_FLAG, Virtual, number};

/// A value is computed in its payload only this close to the message, since the whole payload lives from then on.
const PAYLOAD_DISTANCE: usize = 48;

pub(crate) fn coalesce(code: &mut Code) {
    remove_unread(code);
    let mut homes = Homes((0..code.registers.len()).map(|number| (number, 0)).collect());
    let mut copies: Vec<Copy> = code.ops().filter_map(|(position, op)| Copy::of(code, position, op)).collect();
    let (loops, mut blocks, mut webs) = (Loops::new(code), Blocks::new(code), Web::all(code, &copies));
    copies.sort_by_key(|copy| (!code.registers[copy.to].is_merged, Reverse(loops.depth(copy.position))));
    for Copy { position, from, to, offset } in copies {
        let ((source, source_offset), (target, _)) = (homes.find(from), homes.find(to));
        if source == target || source_offset != 0 {
            continue;
        }
        if code.registers[to].is_merged {
            let [a, b] = [source, target].map(|web| webs[web].take_ranges(&mut blocks, code.registers[web].is_uniform));
            match united(a, b) {
                Ok(ranges) => (webs[target].ranges, homes.0[source]) = (Some(ranges), (target, 0)),
                Err([a, b]) => (webs[source].ranges, webs[target].ranges) = (Some(a), Some(b)),
            }
        } else if let (&[definition], true) =
            (&webs[from].definitions[..], (source, target) == (from, to) && !code.registers[from].is_merged)
            && blocks.index(definition) == blocks.index(position)
            && position - definition < PAYLOAD_DISTANCE
        {
            homes.0[from] = (to, offset);
        }
    }
    for op in code.ops_mut() {
        let was_written = op.written();
        op.operands_mut().for_each(|operand| homes.rename(operand));
        op.defines &= was_written.is_some_and(|number| homes.0[number].0 == number);
    }
    code.items.retain(|item| !item.op().is_some_and(is_idle));
}

/// The selector makes every value, also those that their users then look through.
fn remove_unread(code: &mut Code) {
    let mut reads = vec![0_u32; code.registers.len()];
    code.ops().flat_map(|(_, op)| op.read()).for_each(|number| reads[number] += 1);
    let mut is_kept = vec![true; code.items.len()];
    for (item, is_kept) in code.items.iter().zip(&mut is_kept).rev() {
        let Some(op @ Op { instruction: it, .. }) = item.op() else { continue };
        let has_effect = it.send().is_some() || it.writes_flag() && it.flag != SPARE_FLAG;
        if !has_effect && op.written().is_some_and(|number| reads[number] == 0) {
            *is_kept = false;
            op.read().for_each(|number| reads[number] -= 1);
        }
    }
    let mut is_kept = is_kept.into_iter();
    code.items.retain(|_: &Item| is_kept.next().unwrap_or(true));
}

fn is_plain_move(op: &Op) -> bool {
    let (it, source) = (&op.instruction, op.instruction.sources[0]);
    let is_packed = it.channels == 1 || source.region.vertical == 1 && it.destination.region.vertical == 1;
    let is_bare = it.predicate.is_none() && it.condition.is_none() && !it.saturates && !source.has_modifier();
    it.opcode == Opcode::Mov && source.ty == it.destination.ty && is_packed && is_bare && op.link == Link::None
}

fn is_idle(op: &Op) -> bool {
    let (to, from) = (op.instruction.destination, op.instruction.sources[0]);
    is_plain_move(op) && (to.register, to.offset) == (from.register, from.offset)
}

/// A move of the whole of one register, into the whole of another or into a part of a payload.
struct Copy {
    position: usize,
    from: usize,
    to: usize,
    offset: usize,
}

impl Copy {
    fn of(code: &Code, position: usize, op: &Op) -> Option<Self> {
        let it = &op.instruction;
        let (from, to) = (number(&it.sources[0]).filter(|_| is_plain_move(op))?, op.written()?);
        let (source, target): (Virtual, Virtual) = (code.registers[from], code.registers[to]);
        let is_free = [source, target].iter().all(|it| it.fixed.is_none() && !it.is_pinned);
        let is_whole = it.footprint(1) == source.size && (!target.is_merged || target.size == source.size);
        let offset = usize::from(it.destination.offset);
        (is_free && is_whole && source.is_uniform == target.is_uniform && offset % 32 == 0).then_some(Self {
            position,
            from,
            to,
            offset,
        })
    }
}

/// For each register, the one that it has become part of, and the offset in that.
struct Homes(Vec<(usize, usize)>);

impl Homes {
    fn find(&mut self, start: usize) -> (usize, usize) {
        let (mut number, mut offset) = (start, 0);
        while self.0[number].0 != number {
            (number, offset) = (self.0[number].0, offset + self.0[number].1);
        }
        self.0[start] = (number, offset);
        (number, offset)
    }

    fn rename(&mut self, operand: &mut Operand) {
        if let Some((number, offset)) = number(operand).map(|number| self.find(number)) {
            *operand = Operand { register: Register::General(number as u32), ..operand.advanced(offset) };
        }
    }
}

/// A register that copies touch, with those that have joined it.
#[derive(Clone, Default)]
struct Web {
    is_copied: bool,
    definitions: SmallVec<[usize; 2]>,
    uses: SmallVec<[usize; 2]>,
    ranges: Option<Vec<Points>>,
}

impl Web {
    fn all(code: &Code, copies: &[Copy]) -> Vec<Self> {
        let mut webs = vec![Self::default(); code.registers.len()];
        copies.iter().flat_map(|copy| [copy.from, copy.to]).for_each(|number| webs[number].is_copied = true);
        for (position, op) in code.ops() {
            for number in op.read() {
                let web = &mut webs[number];
                web.uses.extend(web.is_copied.then_some(position));
            }
            if let Some(web) = op.written().map(|number| &mut webs[number]).filter(|web| web.is_copied) {
                if op.defines { &mut web.definitions } else { &mut web.uses }.push(position);
            }
        }
        webs
    }

    fn take_ranges(&mut self, blocks: &mut Blocks, is_uniform: bool) -> Vec<Points> {
        self.ranges.take().unwrap_or_else(|| blocks.alive(&self.definitions, &self.uses, is_uniform))
    }
}

/// Gives both back if they overlap.
fn united(a: Vec<Points>, b: Vec<Points>) -> Result<Vec<Points>, [Vec<Points>; 2]> {
    let (short, long) = if a.len() < b.len() { (&a, &b) } else { (&b, &a) };
    let place = |ranges: &[Points], range: &Points| ranges.partition_point(|other| other.end <= range.start);
    if short.iter().any(|range| long.get(place(long, range)).is_some_and(|other| other.start < range.end)) {
        return Err([a, b]);
    }
    let (short, mut long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.into_iter().for_each(|range| long.insert(place(&long, &range), range));
    Ok(long)
}
