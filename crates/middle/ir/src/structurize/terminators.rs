//! The ways in which a block of a flow graph ends, besides a plain jump.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Builder, Exit, Region, Type, Value};

/// A `switch` that jumps to blocks, with one arm for each of them.
pub struct JumpTable<Block> {
    /// Where each arm leads. The last is the default.
    pub targets: Vec<Block>,
    cases: Vec<(u64, u32)>,
}

impl<Block: Copy + Eq + Hash> JumpTable<Block> {
    /// `rows` pairs a selector's bits with a block.
    pub fn new(rows: impl IntoIterator<Item = (u64, Block)>, default: Block) -> Result<Self, &'static str> {
        let (mut targets, mut cases) = (Vec::new(), Vec::new());
        let (mut arms, mut seen) = (FxHashMap::default(), FxHashSet::default());
        for (bits, target) in rows {
            if !seen.insert(bits) {
                return Err("two cases have the same value");
            } else if target != default {
                let arm = arms.entry(target).or_insert_with(|| {
                    targets.push(target);
                    targets.len() as u32 - 1
                });
                cases.push((bits, *arm));
            }
        }
        targets.push(default);
        Ok(Self { targets, cases })
    }
}

/// Each gives the exit that ends the block.
impl Builder {
    /// Takes one of two jumps.
    pub fn branch(&mut self, condition: Value, jumps: [Exit; 2]) -> Exit {
        let [then, otherwise] = jumps.map(|jump| self.region(jump));
        self.add_if(condition, then, otherwise, &[]);
        Exit::unreachable()
    }

    /// Takes one of the `jumps`, which has one for each of the table's targets.
    pub fn dispatch<Block>(&mut self, selector: Value, table: JumpTable<Block>, mut jumps: Vec<Exit>) -> Exit {
        if table.cases.is_empty() {
            return jumps.swap_remove(0);
        }
        let arms: Vec<Region> = jumps.into_iter().map(|jump| self.region(jump)).collect();
        self.add_switch(selector, table.cases, &arms, &[]);
        Exit::unreachable()
    }

    /// For a place that the source calls unreachable. The IR's word is a promise, which a source need not keep.
    pub fn return_anything(&mut self) -> Exit {
        let ty = self.result;
        Exit::returning((ty != Type::Void).then(|| self.undef(ty)).as_slice())
    }
}
