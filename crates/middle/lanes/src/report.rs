//! What became of a kernel, for its author.

use std::collections::BTreeSet;

use cruller_ir::{Function, Location, keywords};

use crate::Block;
use crate::segment::Segment;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The block of each stretch between barriers, with the first source line in it.
    pub blocks: Vec<(Location, Block)>,
    pub remarks: BTreeSet<(Location, Remark)>,
}

impl Report {
    pub(crate) fn new(function: &Function, segments: &[Segment]) -> Self {
        let first_line = |segment: &Segment| {
            let nodes = &function[function[segment.label].regions[0]].nodes;
            nodes.iter().map(|&node| function[node].location).find(|&location| location != Location::NONE)
        };
        let blocks = segments.iter().filter_map(|segment| Some((first_line(segment)?, segment.block)));
        Self { blocks: blocks.collect(), remarks: BTreeSet::new() }
    }
}

keywords! {
    /// Something other than a plain vector instruction.
    pub enum Remark {
        Gather = "gather",
        Scatter = "scatter",
        CheckedLoad = "vector load if the indices turn out regular, else gather",
        CheckedStore = "vector store if the indices turn out regular, else scatter",
        NearbyLoad = "loads and a permute if the indices turn out close together, else gather",
        PermutedLoad = "loads and permutes",
        PermutedStore = "permutes and stores",
        SerialAtomic = "atomic, one item at a time",
        DivergentBranch = "divergent branch",
        DivergentLoop = "divergent loop",
        LoopInPasses = "loop run once for each few of its sums",
        VectorLoop = "vectors of trips, for one item at a time",
    }
}
