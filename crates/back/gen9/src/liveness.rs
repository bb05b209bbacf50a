//! Where loops are, and where a register holds a value that is still needed.

use std::ops::Range;

use smallvec::SmallVec;

use crate::machine::{BranchKind, Code, Item};

/// The loops of the code, each from its label to its backward branch.
pub(crate) struct Loops {
    loops: Vec<Loop>,
    /// For each position.
    innermost: Vec<Option<u32>>,
}

struct Loop {
    first: usize,
    last: usize,
    parent: Option<u32>,
    depth: u32,
}

impl Loops {
    pub fn new(code: &Code) -> Self {
        let labels = code.label_positions();
        let (mut loops, mut innermost, mut current) = (Vec::<Loop>::new(), vec![None; code.items.len()], None::<u32>);
        for (position, item) in code.items.iter().enumerate().rev() {
            while let Some(left) = current.map(|index| &loops[index as usize]).filter(|it| position < it.first) {
                current = left.parent;
            }
            if let Item::Branch(branch) = item
                && labels[branch.target] < position
            {
                let depth = current.map_or(0, |index| loops[index as usize].depth) + 1;
                loops.push(Loop { first: labels[branch.target], last: position, parent: current, depth });
                current = Some(loops.len() as u32 - 1);
            }
            innermost[position] = current;
        }
        Self { loops, innermost }
    }

    pub fn depth(&self, position: usize) -> u32 {
        self.innermost[position].map_or(0, |index| self.loops[index as usize].depth)
    }

    /// The first and last position of the outermost loop that holds `inside` and not `outside`; or else just `inside`.
    pub fn around(&self, inside: usize, outside: usize) -> (usize, usize) {
        let get = |index: Option<u32>| index.map(|index| &self.loops[index as usize]);
        let enclosing = std::iter::successors(get(self.innermost[inside]), |inner| get(inner.parent));
        enclosing
            .take_while(|it| !(it.first..=it.last).contains(&outside))
            .last()
            .map_or((inside, inside), |it| (it.first, it.last))
    }
}

/// The instruction at position `p` reads at point `2p` and writes at point `2p + 1`.
pub(crate) type Points = Range<usize>;

/// The flow graph.
pub(crate) struct Blocks {
    blocks: Vec<Block>,
    /// For each position.
    indices: Vec<u32>,
    /// For each block, the last search that found a value alive at its end.
    visited: Vec<usize>,
    searches: usize,
}

#[derive(Default)]
struct Block {
    positions: Range<usize>,
    /// The ways that a channel can come.
    predecessors: SmallVec<[u32; 2]>,
    /// The thread also comes from the block before, after a branch that took all of some channels away.
    follows_divergence: bool,
}

impl Blocks {
    pub fn new(code: &Code) -> Self {
        let (mut blocks, mut indices) = (vec![Block::default()], Vec::with_capacity(code.items.len()));
        for (position, item) in code.items.iter().enumerate() {
            let (previous, before) =
                (blocks.len() as u32 - 1, position.checked_sub(1).map(|before| &code.items[before]));
            let mut block = Block { positions: position..position, ..Block::default() };
            match (before, item) {
                (Some(Item::Branch(branch)), _) if branch.guard.is_none() => {
                    block.follows_divergence = branch.kind != BranchKind::Uniform;
                    blocks.push(block);
                }
                (Some(Item::Branch(_)), _) | (Some(_), Item::Label(_)) => {
                    block.predecessors.push(previous);
                    blocks.push(block);
                }
                _ => {}
            }
            blocks.last_mut().expect("there is a first block").positions.end = position + 1;
            indices.push(blocks.len() as u32 - 1);
        }
        let labels = code.label_positions();
        for (item, &index) in code.items.iter().zip(&indices) {
            if let Item::Branch(branch) = item {
                blocks[indices[labels[branch.target]] as usize].predecessors.push(index);
            }
        }
        Self { visited: vec![0; blocks.len()], blocks, indices, searches: 0 }
    }

    pub fn index(&self, position: usize) -> u32 {
        self.indices[position]
    }

    /// The points at which a register is alive, in order, given the sorted positions that define and use it.
    ///
    /// A varying value need only survive along its own channel's path, since the other channels' writes pass it by. A
    /// uniform one must survive along the thread's path, through both arms of an `if`.
    pub fn alive(&mut self, definitions: &[usize], uses: &[usize], is_uniform: bool) -> Vec<Points> {
        self.searches += 1;
        let mut ranges: Vec<Points> = definitions.iter().map(|position| 2 * position + 1..2 * position + 2).collect();
        let mut pending: Vec<(u32, usize)> =
            uses.iter().map(|&position| (self.indices[position], 2 * position + 1)).collect();
        while let Some((index, end)) = pending.pop() {
            let block = &self.blocks[index as usize];
            let latest = definitions[..definitions.partition_point(|position| 2 * position + 1 < end)].last();
            if let Some(definition) = latest.filter(|&&position| position >= block.positions.start) {
                ranges.push(2 * definition + 1..end);
                continue;
            }
            ranges.push(2 * block.positions.start..end);
            let before = (is_uniform && block.follows_divergence).then(|| index - 1);
            for predecessor in block.predecessors.iter().copied().chain(before) {
                if std::mem::replace(&mut self.visited[predecessor as usize], self.searches) != self.searches {
                    pending.push((predecessor, 2 * self.blocks[predecessor as usize].positions.end));
                }
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        ranges.shrink_to_fit();
        ranges
    }
}
