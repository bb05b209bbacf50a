//! The choices about a kernel's code that change its speed and never its results, and which of them to try.

mod costs;
mod model;
mod profile;

use cruller_opt::runner;

use crate::Block;
use crate::prepare::Prepared;
use model::Model;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// One for each segment.
    pub(crate) blocks: Vec<Block>,
    /// Whether large buffers that are only written bypass the caches.
    pub(crate) streams: bool,
    /// Whether short loops are unrolled.
    pub(crate) unrolls: bool,
}

pub(crate) struct Estimates {
    /// For each segment, its blocks with their cycles for each item, the best first.
    blocks: Vec<Vec<(Block, f32)>>,
    may_stream: bool,
    may_unroll: bool,
    is_fixed: bool,
}

impl Estimates {
    /// A neighbour changes a segment that takes at least this share of the time, to a block that is estimated to be
    /// at most this many times as slow as the best.
    const LEAST_SHARE: f32 = 0.1;
    const SLOWDOWN: f32 = 2.5;

    pub fn new(kernel: &Prepared, may_unroll: bool) -> Self {
        Self {
            blocks: Model::rank_blocks(kernel),
            may_stream: !runner::skips("stream") && !kernel.write_only().is_empty(),
            may_unroll,
            is_fixed: kernel.shape.is_brief || runner::skips("race"),
        }
    }

    pub fn best(&self) -> Plan {
        let blocks: Vec<Block> = self.blocks.iter().map(|ranking| ranking[0].0).collect();
        Plan { streams: self.may_stream, unrolls: self.may_unroll && blocks == [Block::SCALAR], blocks }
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
        let streaming = self.may_stream.then(|| Plan { streams: !plan.streams, ..plan.clone() });
        let unrolling = self.may_unroll.then(|| Plan { unrolls: !plan.unrolls, ..plan.clone() });
        let mut blocks = changes.into_iter().map(with_block);
        let likeliest: Vec<Plan> = blocks.by_ref().take(2).collect();
        likeliest.into_iter().chain(streaming).chain(unrolling).chain(blocks).collect()
    }
}
