//! Chooses the block of each segment: the one with the least estimated time for each item.
//!
//! More vectors hide latency and share what is the same along rows or columns, until registers run out, more lanes idle
//! under divergence, or the code takes too long to compile. Scalar code wins where gathers and divergence dominate.

mod costs;
mod profile;

use cruller_ir::{EntityRef, Function, Label, Op, Region, Values};
use cruller_opt::runner;

use crate::fields::Fields;
use crate::routine::{Access, Fact, Routine};
use crate::stride::Strides;
use crate::{Block, Input, Shape, Tiling, Variance};
use profile::{Profile, Stretch};

/// The most vector instructions that one segment becomes by running several vectors.
const SIZE_LIMIT: f32 = 3000.0;
/// The most private memory of a block, so that it stays in the first cache.
const PRIVATE_LIMIT: u64 = 16 << 10;
/// What a doubling of the block must gain.
const LEAST_GAIN: f32 = 0.07;
/// How many instructions the processor holds back while they wait for their operands.
const WINDOW: f32 = 24.0;

/// The choices about a kernel's code that change its speed and never its results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// One for each segment.
    pub(crate) blocks: Vec<Block>,
    /// Whether large buffers that are only written bypass the caches.
    pub(crate) streams: bool,
}

pub(crate) struct Estimates {
    /// For each segment, its blocks with their cycles for each item, the best first.
    blocks: Vec<Vec<(Block, f32)>>,
    may_stream: bool,
    is_fixed: bool,
}

impl Estimates {
    /// A neighbour changes a segment that takes at least this share of the time, to a block that is estimated to be
    /// at most this many times as slow as the best.
    const LEAST_SHARE: f32 = 0.1;
    const SLOWDOWN: f32 = 2.5;

    pub fn best(&self) -> Plan {
        Plan { blocks: self.blocks.iter().map(|ranking| ranking[0].0).collect(), streams: self.may_stream }
    }

    pub fn cycles(&self, plan: &Plan) -> f32 {
        let chosen = self.blocks.iter().zip(&plan.blocks);
        chosen.flat_map(|(ranking, block)| ranking.iter().find(|entry| entry.0 == *block)).map(|entry| entry.1).sum()
    }

    pub fn neighbours(&self, plan: &Plan) -> Vec<Plan> {
        let total = if self.is_fixed { return Vec::new() } else { self.cycles(plan) };
        let mut changes = Vec::new();
        for (index, ranking) in
            self.blocks.iter().enumerate().filter(|(_, ranking)| ranking[0].1 >= Self::LEAST_SHARE * total)
        {
            let (own, least) = (plan.blocks[index], ranking[0].1);
            let near =
                ranking.iter().filter(|&&(block, cycles)| own.is_next_to(block) && cycles <= Self::SLOWDOWN * least);
            changes.extend(near.map(|&(block, cycles)| (index, block, cycles / least / least)));
        }
        changes.sort_by(|a, b| a.2.total_cmp(&b.2));
        let with_block = |(index, block, _): (usize, Block, f32)| {
            let mut neighbour = plan.clone();
            neighbour.blocks[index] = block;
            neighbour
        };
        let other_way = self.may_stream.then(|| Plan { streams: !plan.streams, ..plan.clone() });
        other_way.into_iter().chain(changes.into_iter().map(with_block)).collect()
    }
}

pub(crate) struct Planner<'a> {
    routine: &'a Routine,
    variance: &'a Variance,
    shape: &'a Shape,
    fields: &'a Fields,
    strides: [Strides; 2],
    extents: [u64; 3],
    /// The private memory that each further vector of a block needs.
    frame_bytes: u64,
}

impl<'a> Planner<'a> {
    pub fn new(
        routine: &'a Routine,
        variance: &'a Variance,
        fields: &'a Fields,
        shape: &'a Shape,
        extents: [u64; 3],
        frame_bytes: u64,
    ) -> Self {
        let strides = [0, 1].map(|axis| Strides::new(routine, variance, axis, true));
        Self { routine, variance, shape, fields, strides, extents, frame_bytes }
    }

    pub fn estimate(&self, segments: &[Label]) -> Estimates {
        let function = &self.routine.function;
        let mut repeats = vec![1.0; function.controls.len()];
        if segments.len() > 1 {
            count_repeats(function, function.body, 1.0, &mut repeats);
        }
        let blocks = segments.iter().map(|&segment| self.rank(segment, repeats[segment.index()])).collect();
        Estimates {
            blocks,
            may_stream: !runner::skips("stream") && !self.write_only().is_empty(),
            is_fixed: self.shape.is_brief || runner::skips("race"),
        }
    }

    /// The possible blocks of a segment with their cycles for each item, the best first.
    fn rank(&self, segment: Label, repeats: f32) -> Vec<(Block, f32)> {
        let profile = Profile::of(self, segment);
        let estimate = |block: Block| (block, repeats * self.cycles(&profile, block));
        if !self.shape.has_subgroups && (profile.may_wait || runner::setting("block") == Some("scalar")) {
            return vec![estimate(Block::SCALAR)];
        }
        let vector = |rows, columns| Block { lanes: self.shape.width, rows, columns };
        if let Some((rows, columns)) = forced() {
            return vec![estimate(vector(rows, columns))];
        }
        let blocks = [1, 2, 4, 8, 16].into_iter().flat_map(|rows| [1, 2, 4, 8].map(|columns| vector(rows, columns)));
        let blocks = blocks.filter(|&block| block.vectors() == 1 || self.is_possible(&profile, block));
        let handicap = |&(block, cycles): &(Block, f32)| cycles * (1.0 + LEAST_GAIN * block.vectors().ilog2() as f32);
        let mut ranking: Vec<_> =
            blocks.chain((!self.shape.has_subgroups).then_some(Block::SCALAR)).map(estimate).collect();
        ranking.sort_by(|a, b| handicap(a).total_cmp(&handicap(b)));
        ranking
    }

    /// The parameters for the large buffers that the kernel writes and never reads.
    pub fn write_only(&self) -> Values {
        let function = &self.routine.function;
        let is_large = |fact| matches!(fact, Fact::Input(Input::Argument { index: index @ ..64, .. }) if self.shape.streamed >> index & 1 == 1);
        let mut buffers: Values =
            self.routine.facts.iter().filter(|&(fact, _)| is_large(fact)).map(|(_, param)| param).collect();
        buffers.retain(|&mut buffer| {
            let mut accesses = function
                .nodes
                .keys()
                .filter_map(|value| Access::of(function, value))
                .filter(|access| access.root == buffer)
                .peekable();
            accesses.peek().is_some() && accesses.all(|access| access.stored.is_some())
        });
        buffers
    }

    fn is_possible(&self, profile: &Profile, block: Block) -> bool {
        let fits = |axis: usize| {
            let (extent, side) = (self.extents[axis], u64::from(block.extent(axis)));
            extent.is_multiple_of(side) || extent >= 4 * side
        };
        // Leave enough blocks for several threads.
        let least_items = block.items() as u64 * if let Tiling::Groups(_) = self.shape.tiling { 1 } else { 8 };
        let size: f32 = profile.stretches.iter().map(|stretch| stretch.size.for_block(block)).sum();
        block.vectors() <= 16
            && !self.shape.is_brief
            && fits(0)
            && fits(1)
            && self.extents.iter().product::<u64>() >= least_items
            && size <= SIZE_LIMIT
            && self.frame_bytes * block.vectors() as u64 <= PRIVATE_LIMIT
    }

    fn cycles(&self, profile: &Profile, block: Block) -> f32 {
        let total: f32 = profile.stretches.iter().map(|stretch| self.stretch_cycles(stretch, block)).sum();
        total / (block.items() as f32 * (self.extents[0] as f32 / block.lanes as f32).min(1.0))
    }

    fn stretch_cycles(&self, stretch: &Stretch, block: Block) -> f32 {
        let overlap = |size: f32| stretch.longest_path * size / (size + WINDOW);
        if block.lanes == 1 {
            let size = stretch.size.for_block(block);
            return stretch.scalar_trips
                * stretch
                    .scalar_cycles
                    .hypot(stretch.recurrence.max(stretch.longest_path * size / (size + 2.0 * WINDOW)));
        }
        let (size, doublings) = (stretch.size.for_block(block), block.vectors().ilog2() as f32);
        let registers = 2.0 * self.shape.width as f32 - 1.0;
        let spilled = (1.0 - registers / stretch.live.for_block(block)).max(0.0);
        let columns = stretch.columns * costs::transposition(block, self.shape.width);
        // What a loop carries is loaded and stored on every trip once it no longer fits.
        let carried_out = (stretch.carried.for_block(block) + 4.0 - registers).max(0.0);
        let jumps = stretch.jumps.for_block(block) * (block.extent(0) as f32 / 32.0).max(1.0);
        let busy =
            stretch.cycles.for_block(block) + columns + jumps + costs::SPILL * (spilled * size + 4.0 * carried_out);
        // The more items there are, the more likely it is that one of them needs another trip, or a rare branch.
        let idling = (1.0 + 0.1 * doublings).powi(stretch.divergence.min(3).into());
        stretch.trips * idling * busy.hypot(stretch.recurrence.max(overlap(size)))
    }
}

/// Guesses how often each construct runs, from the loops around it.
fn count_repeats(function: &Function, region: Region, times: f32, repeats: &mut [f32]) {
    for node in function[region].nodes.iter().map(|&value| &function[value]) {
        let Some(label) = node.op.label() else { continue };
        repeats[label.index()] = times;
        let inside = if let Op::Loop(_) = node.op { times * costs::SPINE_TRIPS } else { times };
        function[label].regions.iter().for_each(|&inner| count_repeats(function, inner, inside, repeats));
    }
}

/// The rows and columns that `CRULLER_DEBUG=block=ROWSxCOLUMNS` asks for.
fn forced() -> Option<(u32, u32)> {
    let (rows, columns) = runner::setting("block")?.split_once('x')?;
    let (rows, columns): (u32, u32) = (rows.parse().ok()?, columns.parse().ok()?);
    let vectors = rows.checked_mul(columns)?;
    (vectors.is_power_of_two() && vectors <= 16).then_some((rows, columns))
}

/// Whether an op can be how an item waits for another, which it would do for ever if they shared a vector.
fn may_wait(op: Op) -> bool {
    use cruller_ir::Atomic::{CompareExchange, Exchange};
    matches!(op, Op::Atomic(CompareExchange | Exchange))
}
