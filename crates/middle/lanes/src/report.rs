//! What became of a kernel, for its author.

use std::collections::BTreeSet;

use cruller_ir::{Location, keywords};

use crate::Block;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The block of each stretch between barriers, with the first source line in it.
    pub blocks: Vec<(Location, Block)>,
    pub remarks: BTreeSet<(Location, Remark)>,
}

keywords! {
    /// Something slower than a plain vector instruction.
    pub enum Remark {
        Gather = "gather",
        Scatter = "scatter",
        CheckedLoad = "vector load if the indices turn out regular, else gather",
        CheckedStore = "vector store if the indices turn out regular, else scatter",
        PermutedLoad = "loads and permutes",
        PermutedStore = "permutes and stores",
        SerialAtomic = "atomic, one item at a time",
        DivergentBranch = "divergent branch",
        DivergentLoop = "divergent loop",
    }
}
