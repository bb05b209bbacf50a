//! Finds the loads and stores that can share a message.
//!
//! ```text
//! %x = load %p + 0
//! %y = load %p + 4      =>      send: dwords 0, 1 and 3 at %p
//! %w = load %p + 12
//! ```
//!
//! Loads move up to the first of their bundle and stores down to the last, never past an access that may conflict.

use cruller_gen9_isa::message::{Shape, Surface};
use cruller_ir::{Flags, Function, Op, Properties, Region, Value};
use smallvec::SmallVec;

use crate::interface::Input;
use crate::lower::Lowered;

/// How many sets of accesses are kept open, which bounds the work for each access.
const OPEN_LIMIT: usize = 16;
const MEMBER_LIMIT: usize = 256;

/// A pointer as `lower` leaves it: `start + offset + constant`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Address {
    pub start: Value,
    /// The 32-bit offset with the constant in it, if the pointer is more than a flat address and a constant.
    pub whole_offset: Option<Value>,
    pub offset: Option<Value>,
    pub constant: i64,
}

impl Address {
    pub fn of(function: &Function, pointer: Value) -> Self {
        let (start, step) = (function[pointer].args[0], function[pointer].args[1]);
        let Some(&whole) = function[step].args.first() else {
            return Self { start, whole_offset: None, offset: None, constant: function.as_signed(step).unwrap_or(0) };
        };
        let node = &function[whole];
        let (offset, constant) = match (function.as_signed(whole), node.op) {
            (Some(constant), _) => (None, constant),
            (_, Op::IAdd) => {
                function.as_signed(node.args[1]).map_or((Some(whole), 0), |constant| (Some(node.args[0]), constant))
            }
            _ => (Some(whole), 0),
        };
        Self { start, whole_offset: Some(whole), offset, constant }
    }
}

#[derive(Clone, Copy)]
struct Member {
    access: Value,
    /// Its place in the region.
    position: usize,
    constant: i64,
    size: i64,
    is_aligned: bool,
}

/// One message.
pub(crate) struct Bundle {
    /// The place in the region where it is sent.
    pub position: usize,
    pub shape: Shape,
    /// Each access, the lowest first, with its part of the message and its byte in that part.
    pub members: SmallVec<[(Value, usize, usize); 4]>,
}

/// Accesses in one direction whose addresses differ by constants.
struct Neighbours {
    writes: bool,
    memory: Surface,
    base: (Value, Option<Value>),
    members: Vec<Member>,
}

/// The messages for a region's own accesses, in order.
pub(crate) fn bundles(lowered: &Lowered, region: Region) -> Vec<Bundle> {
    let function = &lowered.function;
    let (mut bundles, mut open) = (Vec::new(), Vec::<Neighbours>::new());
    for (position, &access) in function[region].nodes.iter().enumerate() {
        let node = &function[access];
        let (Op::Load(align) | Op::Store(align)) = node.op else {
            if node.op.is(Properties::WRITES | Properties::CONTROL) {
                open.drain(..).for_each(|set| set.close(&mut bundles));
            }
            continue;
        };
        let Address { start, offset, constant, .. } = Address::of(function, node.args[0]);
        // Buffers may overlap, so they count as one memory.
        let memory = match lowered.input(start) {
            Some(input) if input.is_in_registers() => continue,
            Some(Input::Surface(surface @ (Surface::Local | Surface::Scratch))) => surface,
            _ => Surface::Flat,
        };
        let (writes, is_volatile) = (node.args.len() == 2, node.flags.contains(Flags::VOLATILE));
        let size = function.ty(node.args.get(1).copied().unwrap_or(access)).bytes().into();
        let is_own = |set: &Neighbours| set.writes == writes && set.base == (start, offset);
        let overlaps = |other: &Member| other.constant < constant + size && constant < other.constant + other.size;
        let must_close = |set: &mut Neighbours| match is_own(set) {
            _ if is_volatile || set.members.len() == MEMBER_LIMIT => true,
            true => writes && set.members.iter().any(overlaps),
            false => set.memory == memory && (set.writes || writes),
        };
        open.extract_if(.., must_close).for_each(|set| set.close(&mut bundles));
        let index = open.iter().position(is_own).unwrap_or_else(|| {
            open.push(Neighbours { writes, memory, base: (start, offset), members: Vec::new() });
            open.len() - 1
        });
        open[index].members.push(Member { access, position, constant, size, is_aligned: align >= 4 });
        if is_volatile || open.len() > OPEN_LIMIT {
            open.remove(0).close(&mut bundles);
        }
    }
    open.into_iter().for_each(|set| set.close(&mut bundles));
    bundles.sort_by_key(|bundle| bundle.position);
    bundles
}

impl Neighbours {
    /// A message never touches a byte that no member does.
    fn close(mut self, bundles: &mut Vec<Bundle>) {
        self.members.sort_by_key(|member| member.constant);
        let mut rest = &self.members[..];
        while let Some(first) = rest.first() {
            let (size, mut count) = [4, 2, 1]
                .into_iter()
                .find_map(|size| Some((size, tiling(rest, size)?)))
                .expect("an access tiles itself");
            let mut mask = 1_u8;
            while let Some(next) = rest.get(count).filter(|_| size == 4 && first.is_aligned) {
                let (distance, last) = (next.constant - first.constant, 4 * i64::from(mask.ilog2()));
                // A write cannot leave a gap.
                let is_near =
                    distance % 4 == 0 && distance > last && distance < 16 && (!self.writes || distance == last + 4);
                let Some(more) = tiling(&rest[count..], 4).filter(|_| is_near) else { break };
                (count, mask) = (count + more, mask | 1 << (distance / 4));
            }
            let positions = rest[..count].iter().map(|member| member.position);
            let place = |member: &Member| {
                let distance = (member.constant - first.constant) as usize;
                (member.access, (mask & ((1 << (distance / 4)) - 1)).count_ones() as usize, distance % 4)
            };
            bundles.push(Bundle {
                position: if self.writes { positions.max() } else { positions.min() }.unwrap_or(0),
                shape: if size == 4 && first.is_aligned { Shape::Dwords(mask) } else { Shape::Bytes(size as u8) },
                members: rest[..count].iter().map(place).collect(),
            });
            rest = &rest[count..];
        }
    }
}

/// How many members it takes to fill the first `size` bytes exactly, each aligned within them.
fn tiling(members: &[Member], size: i64) -> Option<usize> {
    let mut filled = 0;
    for (index, member) in members.iter().enumerate() {
        if member.constant != members[0].constant + filled || filled % member.size != 0 {
            return None;
        }
        filled += member.size;
        if filled >= size {
            return (filled == size).then_some(index + 1);
        }
    }
    None
}
