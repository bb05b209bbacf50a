//! The choices about a kernel's code that change its speed and never its results, and which of them to try.

mod costs;
mod model;
mod profile;

use cruller_opt::runner;

use crate::prepare::Prepared;
use crate::{Block, Remark, Report};
use model::Model;

bitflags::bitflags! {
    /// Ways of compiling that pay for some data and on some processors, the likeliest to matter first.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Tactics: u8 {
        /// One thread runs the whole launch, so its atomics are plain accesses.
        const SERIAL = 1 << 0;
        /// A gather first tests whether its indices are close together, and if so loads and permutes.
        const NEARBY = 1 << 1;
        /// Short loops around barriers are written out, so that each trip has segments of its own.
        const STAGES = 1 << 2;
        /// Vectors run along the last dimension of a group first.
        const REVERSE = 1 << 3;
        /// A loop with too many sums for the registers runs once all the same, since its loads may be dear.
        const ONE_PASS = 1 << 4;
        /// Large buffers that are only written bypass the caches.
        const STREAM = 1 << 5;
        /// Short loops are unrolled.
        const UNROLL = 1 << 6;
    }
}

impl Tactics {
    /// These change the segments or their axes, so the blocks are chosen afresh.
    const RESHAPING: Self = Self::STAGES.union(Self::REVERSE);
    /// These are tried only after the nearest blocks.
    const MODEST: Self = Self::STREAM.union(Self::UNROLL);

    /// Those whose names pass a test.
    fn named(test: fn(&str) -> bool) -> Self {
        let passes = |(name, _): &(&str, Self)| test(name);
        Self::all().iter_names().filter(passes).map(|(_, tactic)| tactic).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// One for each segment, or none if they are left to the cost model.
    pub(crate) blocks: Vec<Block>,
    pub tactics: Tactics,
}

impl Plan {
    /// What the optimiser's [target](cruller_opt::TargetDescription::barrier_unroll) must allow for a plan.
    pub fn barrier_unroll(plan: Option<&Plan>) -> u32 {
        const STAGES_SIZE: u32 = 1200;
        if Self::wants(plan, Tactics::STAGES) { STAGES_SIZE } else { 0 }
    }

    /// For a tactic that must be known before the cost model has run.
    pub(crate) fn wants(plan: Option<&Plan>, tactic: Tactics) -> bool {
        plan.is_some_and(|plan| plan.tactics.contains(tactic)) || Tactics::named(runner::forces).contains(tactic)
    }
}

pub(crate) struct Estimates {
    /// For each segment, its blocks with their cycles for each item, the best first.
    blocks: Vec<Vec<(Block, f32)>>,
    offered: Tactics,
    has_sweeps: bool,
    has_many_items: bool,
    is_fixed: bool,
}

impl Estimates {
    /// A neighbour changes a segment that takes at least this share of the time, to a block that is estimated to be
    /// at most this many times as slow as the best.
    const LEAST_SHARE: f32 = 0.1;
    const SLOWDOWN: f32 = 2.5;

    pub fn new(kernel: &Prepared, may_unroll: bool) -> Self {
        let mut offered = Tactics::empty();
        if !kernel.shape.is_brief {
            offered.set(Tactics::SERIAL, kernel.has_own_atomics());
            offered.set(Tactics::NEARBY, kernel.shape.has_own_buffers);
            offered.set(Tactics::STAGES, kernel.has_short_spine_loop());
            offered.set(Tactics::REVERSE, kernel.shape.can_reverse());
            offered.set(Tactics::STREAM, !kernel.write_only().is_empty());
            offered.set(Tactics::UNROLL, may_unroll);
            offered -= Tactics::named(runner::skips);
        }
        let (blocks, has_sweeps) = Model::rank_blocks(kernel);
        Self {
            blocks,
            offered,
            has_sweeps,
            has_many_items: kernel.shape.has_many_items,
            is_fixed: kernel.shape.is_brief || runner::skips("race"),
        }
    }

    /// The plan that is asked for, with what it leaves open filled in.
    pub fn complete(&self, asked: Option<&Plan>) -> Plan {
        let blocks: Vec<Block> = self.blocks.iter().map(|ranking| ranking[0].0).collect();
        match asked {
            Some(asked) if asked.blocks.is_empty() => return Plan { blocks, tactics: asked.tactics },
            Some(asked) => return asked.clone(),
            None => {}
        }
        let mut tactics = Tactics::named(runner::forces);
        if self.has_many_items {
            tactics |= Tactics::STREAM;
        }
        if blocks == [Block::SCALAR] && !self.has_sweeps {
            tactics |= Tactics::UNROLL;
        }
        Plan { blocks, tactics: tactics & self.offered }
    }

    pub fn cycles(&self, plan: &Plan) -> f32 {
        let chosen = self.blocks.iter().zip(&plan.blocks);
        chosen.flat_map(|(ranking, block)| ranking.iter().find(|entry| entry.0 == *block)).map(|entry| entry.1).sum()
    }

    /// `report` is that of the plan's code.
    pub fn neighbours(&self, plan: &Plan, report: &Report) -> Vec<Plan> {
        let total = if self.is_fixed { return Vec::new() } else { self.cycles(plan) };
        let has = |wanted: &[Remark]| report.remarks.iter().any(|(_, remark)| wanted.contains(remark));
        // Only the data can say whether vectors or scalar code do better on these.
        let is_uncertain = plan.blocks.contains(&Block::SCALAR)
            || has(&[
                Remark::Gather,
                Remark::Scatter,
                Remark::CheckedLoad,
                Remark::SerialAtomic,
                Remark::DivergentLoop,
            ]);
        let (mut near, mut opposite) = (Vec::new(), Vec::new());
        for (index, ranking) in
            self.blocks.iter().enumerate().filter(|(_, ranking)| ranking[0].1 >= Self::LEAST_SHARE * total)
        {
            let (own, least) = (plan.blocks[index], ranking[0].1);
            let change = |&(block, cycles): &(Block, f32)| (index, block, cycles / least / least);
            let is_close = |cycles: f32| cycles <= Self::SLOWDOWN * least;
            near.extend(ranking.iter().filter(|entry| own.is_next_to(entry.0) && is_close(entry.1)).map(change));
            let other_kind = ranking.iter().find(|entry| entry.0.lanes != own.lanes);
            opposite.extend(other_kind.filter(|entry| is_uncertain || is_close(entry.1)).map(change));
        }
        let [mut near, mut opposite] = [near, opposite].map(|mut changes| {
            changes.sort_by(|a, b| a.2.total_cmp(&b.2));
            changes.into_iter().map(|(index, block, _)| {
                let mut neighbour = plan.clone();
                neighbour.blocks[index] = block;
                neighbour
            })
        });
        let mut tactics = self.offered - (plan.tactics & Tactics::RESHAPING);
        tactics.set(Tactics::ONE_PASS, has(&[Remark::LoopInPasses]));
        if !has(&[Remark::Gather, Remark::NearbyLoad]) {
            tactics -= Tactics::NEARBY;
        }
        if !has(&[Remark::Gather, Remark::NearbyLoad, Remark::Scatter, Remark::PermutedLoad, Remark::PermutedStore])
            && !plan.blocks.contains(&Block::SCALAR)
        {
            tactics -= Tactics::REVERSE;
        }
        let toggled = |among: Tactics| {
            let blocks = |tactic| if Tactics::RESHAPING.contains(tactic) { Vec::new() } else { plan.blocks.clone() };
            (tactics & among)
                .into_iter()
                .map(move |tactic| Plan { blocks: blocks(tactic), tactics: plan.tactics ^ tactic })
        };
        let mut plans: Vec<Plan> = toggled(!Tactics::MODEST).collect();
        plans.extend(near.next().into_iter().chain(opposite.next()).chain(near.next()));
        plans.extend(toggled(Tactics::MODEST).chain(near).chain(opposite));
        plans
    }
}
