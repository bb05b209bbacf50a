//! Decides where each block goes: under the nearest place that is above all that jump to it.
//!
//! That alone would give the dominator tree. But a block may be raised further: out of a loop that it is no part of,
//! or to the block that declares it as a merge. What it jumps to then rises with it.

use super::graph::Graph;
use crate::Function;

/// Each block that follows a place nests it one deeper. Past this many, they are reached in groups.
const MAX_FOLLOWERS: usize = 64;
const GROUP: usize = 16;

/// A node of the tree. Each block has two: one outside the loop that it may head, and below that one inside.
pub(super) type Place = usize;

pub(super) fn outside(block: usize) -> Place {
    2 * block
}

pub(super) fn inside(block: usize) -> Place {
    2 * block + 1
}

#[derive(Clone, Copy, Default)]
struct Link {
    parent: Place,
    /// An ancestor at a skew-binary distance, for searches in logarithmic time (Myers, 1983).
    leap: Place,
    depth: usize,
}

pub(super) struct Tree {
    links: Vec<Link>,
    /// The blocks directly under each place, in the graph's order.
    pub children: Vec<Vec<usize>>,
    /// For each block, the one jump whose place it can take. Otherwise it must follow a construct.
    pub only_entry: Vec<Option<usize>>,
    /// How many blocks are at or under each block.
    pub weights: Vec<usize>,
}

pub(super) fn place(function: &mut Function, graph: &mut Graph) -> Tree {
    loop {
        graph.find_loops(function);
        let tree = Tree::new(graph);
        let groups = tree.crowded_groups(graph);
        if groups.is_empty() {
            return tree;
        }
        for edges in groups {
            graph.funnel(function, &edges);
        }
    }
}

impl Tree {
    fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let mut tree = Self {
            links: vec![Link::default(); 2 * count],
            children: vec![Vec::new(); 2 * count],
            only_entry: vec![None; count],
            weights: vec![1; count],
        };
        let mut declared: Vec<Option<Place>> = vec![None; count];
        for &block in &graph.order {
            let entries = || graph.blocks[block].incoming.iter().copied().filter(|&edge| !graph.is_back_edge(edge));
            let sources = entries().map(|edge| inside(graph.edges[edge].from));
            if let Some(nearest) = sources.reduce(|a, b| tree.common_ancestor(a, b)) {
                let declared = declared[block].filter(|&place| tree.may_rise(graph, block, nearest, place));
                let parent = declared.unwrap_or_else(|| out_of_loops(graph, block, nearest));
                tree.link(outside(block), parent);
                tree.children[parent].push(block);
                let can_inline = declared.is_none() && parent == nearest && entries().count() == 1;
                tree.only_entry[block] = entries().next().filter(|&edge| can_inline && !graph.edges[edge].leaves_loop);
            }
            tree.link(inside(block), outside(block));
            let flow = graph.blocks[block].flow;
            for (label, place) in [(flow.continuing, inside(block)), (flow.merge, outside(block))] {
                if let Some(&target) = label.and_then(|label| graph.by_label.get(&label)) {
                    declared[target].get_or_insert(place);
                }
            }
        }
        for &block in graph.order[1..].iter().rev() {
            tree.weights[tree.links[outside(block)].parent / 2] += tree.weights[block];
        }
        tree
    }

    fn link(&mut self, place: Place, parent: Place) {
        let above = self.links[parent];
        let far = self.links[above.leap];
        let is_even = above.depth - far.depth == far.depth - self.links[far.leap].depth;
        self.links[place] = Link { parent, leap: if is_even { far.leap } else { parent }, depth: above.depth + 1 };
    }

    fn ancestor(&self, mut place: Place, depth: usize) -> Place {
        while self.links[place].depth > depth {
            let Link { parent, leap, .. } = self.links[place];
            place = if self.links[leap].depth >= depth { leap } else { parent };
        }
        place
    }

    fn is_above(&self, upper: Place, lower: Place) -> bool {
        self.ancestor(lower, self.links[upper].depth) == upper
    }

    fn common_ancestor(&self, a: Place, b: Place) -> Place {
        let depth = self.links[a].depth.min(self.links[b].depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (x, y) = (self.links[a], self.links[b]);
            (a, b) = if x.leap == y.leap { (x.parent, y.parent) } else { (x.leap, y.leap) };
        }
        a
    }

    /// A block can go up to an ancestor, unless that takes it out of its own loop.
    fn may_rise(&self, graph: &Graph, block: usize, from: Place, to: Place) -> bool {
        self.is_above(to, from) && graph.blocks[block].in_loop.is_none_or(|header| self.is_above(inside(header), to))
    }

    /// For each group of the followers of a crowded place, the edges that enter the group.
    fn crowded_groups(&self, graph: &Graph) -> Vec<Vec<usize>> {
        let mut groups = Vec::new();
        for children in self.children.iter().filter(|children| children.len() > MAX_FOLLOWERS) {
            let followers: Vec<usize> = children.iter().copied().filter(|&it| self.only_entry[it].is_none()).collect();
            if followers.len() <= MAX_FOLLOWERS {
                continue;
            }
            let depth = self.links[outside(followers[0])].depth;
            for group in followers.chunks(GROUP) {
                let source = |edge: usize| self.ancestor(inside(graph.edges[edge].from), depth);
                let edges = group.iter().flat_map(|&block| &graph.blocks[block].incoming).copied();
                groups.push(edges.filter(|&edge| !group.iter().any(|&it| outside(it) == source(edge))).collect());
            }
        }
        groups
    }
}

/// Raises a block out of the loops around `place` that it is no part of. A loop with a declared merge keeps it.
fn out_of_loops(graph: &Graph, block: usize, mut place: Place) -> Place {
    let (at, own_loop) = (&graph.blocks[place / 2], graph.blocks[block].in_loop);
    let mut enclosing = if at.is_header && place == inside(place / 2) { Some(place / 2) } else { at.in_loop };
    while let Some(header) = enclosing.filter(|_| enclosing != own_loop) {
        if graph.blocks[header].flow.merge.is_none() {
            place = outside(header);
        }
        enclosing = graph.blocks[header].in_loop;
    }
    place
}
