//! Decides what the code for a launch may assume, and cuts the launch into parts that each have one shape.

use std::ops::Range;

use cruller_kernel::cpu::{GroupUse, Isa, KnownArgument, SMALL_BUFFER, SMALL_RANGE, Shape, Specialization, Tiling};
use smallvec::SmallVec;

use crate::cpu::tiles::Bounds;
use crate::cpu::{Hardware, Pool, Variants};
use crate::launch::{Launch, Resolved};
use crate::{Argument, Result};

/// A larger launch is likely to repay the best code at once.
const BRIEF_ITEMS: u64 = 1 << 14;
/// Smaller launches are written past the caches only once that has won a race, and smaller buffers never.
const STREAMED_ITEMS: u64 = 1 << 18;
const STREAMED_BYTES: usize = 4 << 20;
/// The positions of a part that is cut from a longer axis.
const PART_LENGTH: u64 = 1 << 26;

/// The range of a launch, with its group size settled.
pub struct Geometry {
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub group: [u64; 3],
    /// Whether to make do with code that is quick to compile.
    pub is_brief: bool,
    isa: Isa,
    group_use: GroupUse,
}

/// Some of a launch, which has one shape.
pub struct Part {
    pub specialization: Specialization,
    pub bounds: Bounds,
    pub origin: [u64; 3],
}

impl Geometry {
    pub fn new(launch: &Launch, isa: Isa) -> Geometry {
        let group_use = Variants::group_use(launch.kernel);
        let wide = |sizes: [usize; 3]| sizes.map(|size| size as u64);
        let global = wide(launch.range.global);
        let group =
            if group_use == GroupUse::None { [1; 3] } else { wide(launch.range.group_size(isa.lanes().into())) };
        let is_brief = !launch.kernel.cpu_variants().is_hot() && global.iter().product::<u64>() <= BRIEF_ITEMS;
        Geometry { global, offset: wide(launch.range.offset), group, is_brief, isa, group_use }
    }

    pub fn for_each_part(&self, launch: &Launch, mut run: impl FnMut(&Part) -> Result<()>) -> Result<()> {
        let (width, enqueued) = (u32::from(self.isa.lanes()), self.group.map(|side| side as u32));
        let is_small = (0..3).all(|axis| self.offset[axis] + self.global[axis] < SMALL_RANGE);
        let facts = ArgumentFacts::of(launch);
        let mut run = |shape: Shape, starts, ends, origin: [u64; 3]| {
            let shape = Shape {
                is_small,
                is_brief: self.is_brief,
                has_many_items: facts.streamed != 0 && self.global.iter().product::<u64>() >= STREAMED_ITEMS,
                has_origin: !is_small || origin != [0; 3],
                has_small_buffers: facts.are_small,
                has_own_buffers: launch.arguments.iter().all(Argument::is_own),
                threads: Pool::global().threads() as u32,
                streamed: facts.streamed,
                ..shape
            };
            let specialization = Specialization {
                isa: self.isa,
                shape,
                disjoint: facts.disjoint,
                known: facts.known.clone(),
                plan: None,
            };
            let holds_groups = matches!(shape.tiling, Tiling::Groups(_));
            run(&Part { specialization, bounds: Bounds { starts, ends, holds_groups }, origin })
        };

        // Groups too small to fill a vector are better not kept together.
        let is_loose = || {
            self.group.iter().product::<u64>() < width.into()
                && self.global.iter().product::<u64>() < SMALL_RANGE / 8
                && (0..3).all(|axis| self.global[axis].is_multiple_of(self.group[axis]))
        };
        if self.group_use == GroupUse::None || self.group_use == GroupUse::Ids && is_loose() {
            let length = if self.group_use == GroupUse::None { PART_LENGTH } else { u64::MAX };
            return for_each_box(self.global, [length; 3], |start, size| {
                let shape = Shape::of_items(width, size, enqueued);
                run(shape, [0; 3], shape.layout.extents(size), [0, 1, 2].map(|axis| self.offset[axis] + start[axis]))
            });
        }
        // The whole groups, and then the smaller ones at the far edges.
        let whole = [0, 1, 2].map(|axis| (self.global[axis] / self.group[axis]).max(1) * self.group[axis]);
        for_each_box(self.global, whole, |start, size| {
            let group = [0, 1, 2].map(|axis| size[axis].min(self.group[axis]) as u32);
            let starts = [0, 1, 2].map(|axis| start[axis] / self.group[axis]);
            let ends = [0, 1, 2].map(|axis| starts[axis] + size[axis].div_ceil(self.group[axis]));
            run(Shape::of_groups(width, group, enqueued, self.group_use), starts, ends, self.offset)
        })
    }
}

/// Cuts a range into boxes of at most `limit`, and visits the start and size of each.
#[inline]
pub fn for_each_box(
    range: [u64; 3],
    limit: [u64; 3],
    mut visit: impl FnMut([u64; 3], [u64; 3]) -> Result<()>,
) -> Result<()> {
    let mut start = [0; 3];
    loop {
        visit(start, [0, 1, 2].map(|axis| limit[axis].min(range[axis] - start[axis])))?;
        let Some(axis) = (0..3).find(|&axis| range[axis] - start[axis] > limit[axis]) else { return Ok(()) };
        start[axis] += limit[axis];
        start[..axis].fill(0);
    }
}

struct ArgumentFacts {
    are_small: bool,
    disjoint: u64,
    streamed: u64,
    known: SmallVec<[(u32, KnownArgument); 4]>,
}

impl ArgumentFacts {
    fn of(launch: &Launch) -> ArgumentFacts {
        let mut facts = ArgumentFacts { are_small: true, disjoint: u64::MAX, streamed: 0, known: SmallVec::new() };
        let mut objects: SmallVec<[(u64, Range<usize>); 8]> = SmallVec::new();
        for (argument, index) in launch.resolved_arguments().zip(0..) {
            let object = match argument {
                Resolved::Pointer { object, .. } => object,
                Resolved::Image { descriptor, texels } => {
                    facts.known.push((
                        index,
                        KnownArgument::Image { order: descriptor.order, data_type: descriptor.data_type },
                    ));
                    texels
                }
                Resolved::Sampler(bits) => {
                    facts.known.push((index, KnownArgument::Bits(bits.into())));
                    continue;
                }
                Resolved::Bytes(_) | Resolved::Local(_) => continue,
            };
            let bit = 1_u64.checked_shl(index).unwrap_or(0);
            for (other_bit, other) in &objects {
                if other.start < object.end && object.start < other.end {
                    facts.disjoint &= !(bit | other_bit);
                }
            }
            facts.are_small &= (object.len() as u64) < SMALL_BUFFER;
            objects.push((bit, object));
        }
        // What a launch writes is gone from the caches by its end if it goes through more memory than they hold.
        let buffers = || objects.iter().filter(|(_, object)| (STREAMED_BYTES..usize::MAX).contains(&object.len()));
        let bytes: u64 = buffers().map(|(_, object)| object.len() as u64).sum();
        if bytes > 0 && bytes >= Hardware::get().cache_size {
            facts.streamed = buffers().fold(0, |bits, (bit, _)| bits | bit) & facts.disjoint;
        }
        facts
    }
}
