//! Estimates the time for each item that each block of a segment would take.
//!
//! More vectors hide latency and share what is the same along rows or columns, until registers run out, more lanes idle
//! under divergence, or the code takes too long to compile. Scalar code wins where gathers and divergence dominate.

use cruller_ir::{EntityRef, Function, Label, Op, Region};
use cruller_opt::runner;

use super::costs;
use super::profile::{Profile, Profiler, Stretch};
use crate::fields::Fields;
use crate::prepare::Prepared;
use crate::routine::Routine;
use crate::stride::Strides;
use crate::{Block, Shape, Tiling, Variance};

/// The most vector instructions that one segment becomes by running several vectors.
const SIZE_LIMIT: f32 = 3000.0;
/// The most private memory of a block that stays in the first cache, and in the second.
const PRIVATE_LIMITS: [u64; 2] = [16 << 10, 128 << 10];
/// What a doubling of the block must gain.
const LEAST_GAIN: f32 = 0.07;
/// How many instructions the processor holds back while they wait for their operands.
const WINDOW: f32 = 24.0;

pub(super) struct Model<'a> {
    pub routine: &'a Routine,
    pub variance: &'a Variance,
    pub shape: &'a Shape,
    pub fields: &'a Fields,
    /// Along rows and down columns.
    pub strides: [Strides; 2],
    extents: [u64; 3],
    /// The private memory that each further vector of a block needs.
    frame_bytes: u64,
}

impl Model<'_> {
    /// For each segment, its blocks with their cycles for each item, the best first; and whether any loop sweeps.
    pub fn rank_blocks(kernel: &Prepared) -> (Vec<Vec<(Block, f32)>>, bool) {
        let Prepared { routine, variance, shape, fields, .. } = kernel;
        let strides = [0, 1].map(|axis| Strides::new(routine, variance, axis, true));
        let frame_bytes = if kernel.has_barriers { 0 } else { kernel.frame_bytes() };
        let model = Model { routine, variance, shape, fields, strides, extents: shape.extents(), frame_bytes };
        let mut repeats = vec![1.0; routine.function.controls.len()];
        count_repeats(&routine.function, routine.function.body, 1.0, &mut repeats);
        let mut profiler = Profiler::new(&model);
        let profiles: Vec<Profile> = kernel.segments.iter().map(|&segment| profiler.profile(segment)).collect();
        let rank = |(segment, profile): (&Label, &Profile)| model.rank(profile, repeats[segment.index()]);
        let has_sweeps = profiles.iter().flat_map(|profile| &profile.stretches).any(|stretch| stretch.is_sweep);
        (kernel.segments.iter().zip(&profiles).map(rank).collect(), has_sweeps)
    }

    fn rank(&self, profile: &Profile, repeats: f32) -> Vec<(Block, f32)> {
        let estimate = |block: Block| (block, repeats * self.cycles(profile, block));
        if !self.shape.has_subgroups && (profile.may_wait || runner::setting("block") == Some("scalar")) {
            return vec![estimate(Block::SCALAR)];
        }
        let vector = |rows, columns| Block { lanes: self.shape.width, rows, columns };
        if let Some((rows, columns)) = forced() {
            return vec![estimate(vector(rows, columns))];
        }
        let blocks = [1, 2, 4, 8, 16].into_iter().flat_map(|rows| [1, 2, 4, 8].map(|columns| vector(rows, columns)));
        let blocks = blocks.filter(|&block| block.vectors() == 1 || self.is_possible(profile, block));
        let handicap = |&(block, cycles): &(Block, f32)| cycles * (1.0 + LEAST_GAIN * block.vectors().ilog2() as f32);
        let mut ranking: Vec<_> =
            blocks.chain((!self.shape.has_subgroups).then_some(Block::SCALAR)).map(estimate).collect();
        ranking.sort_by(|a, b| handicap(a).total_cmp(&handicap(b)));
        ranking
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
            && self.frame_bytes * block.vectors() as u64 <= PRIVATE_LIMITS[1]
    }

    fn cycles(&self, profile: &Profile, block: Block) -> f32 {
        let total: f32 = profile.stretches.iter().map(|stretch| self.stretch_cycles(stretch, block)).sum();
        let busy_lanes = (self.extents[0] as f32 / block.lanes as f32).min(1.0);
        let busy_threads = match self.shape.tiling {
            Tiling::Items { .. } => {
                let blocks = self.extents.iter().product::<u64>().div_ceil(block.items() as u64);
                (blocks as f32 / self.shape.threads as f32).min(1.0)
            }
            Tiling::Groups(_) => 1.0,
        };
        let leaves_cache = block.vectors() > 1 && self.frame_bytes * block.vectors() as u64 > PRIVATE_LIMITS[0];
        total * if leaves_cache { costs::SECOND_CACHE } else { 1.0 }
            / (block.items() as f32 * busy_lanes * busy_threads)
    }

    fn stretch_cycles(&self, stretch: &Stretch, block: Block) -> f32 {
        let overlap = |size: f32| stretch.longest_path * size / (size + WINDOW);
        if block.lanes == 1 {
            let size = stretch.size.for_block(block);
            let trips_at_once = if stretch.is_sweep { costs::SWEEP_GAIN * self.shape.width as f32 } else { 1.0 };
            return stretch.scalar_trips / trips_at_once
                * stretch
                    .scalar_cycles
                    .hypot(stretch.recurrence.max(stretch.longest_path * size / (size + 2.0 * WINDOW)));
        }
        let (size, doublings) = (stretch.size.for_block(block), block.vectors().ilog2() as f32);
        let registers = self.shape.registers() as f32 - 1.0;
        let spilled = if stretch.has_passes { 0.0 } else { (1.0 - registers / stretch.live.for_block(block)).max(0.0) };
        let columns = stretch.columns * costs::transposition(block, self.shape.width);
        // What a loop carries is loaded and stored on every trip once it no longer fits.
        let carried_out = (stretch.carried.for_block(block) + 4.0 - registers).max(0.0);
        // With passes, what the sums share is done again instead.
        let (carried_out, repeats) =
            if stretch.has_passes { (0.0, carried_out / (registers - 4.0)) } else { (carried_out, 0.0) };
        let again = repeats * costs::SCALAR * (size - stretch.carried.for_block(block)).max(0.0) / 4.0;
        let jumps = stretch.jumps.for_block(block) * (block.extent(0) as f32 / 32.0).max(1.0);
        let busy = stretch.cycles.for_block(block)
            + columns
            + jumps
            + again
            + costs::SPILL * (spilled * size + 4.0 * carried_out);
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
