//! The flow graph: its edges, its order and its loops.

use rustc_hash::FxHashMap;

use super::FlowBlock;
use crate::{Exit, Function, Label, Node, Op, Region, Target, Type, Value, Values};

/// Blocks are known by their index in [`Graph::blocks`]; the entry is block 0.
pub(super) struct Block {
    pub flow: FlowBlock,
    /// Indices into [`Graph::edges`].
    pub incoming: Vec<usize>,
    pub outgoing: Vec<usize>,
    /// The header of the innermost loop that holds it, not counting the one that it may head.
    pub in_loop: Option<usize>,
    pub is_header: bool,
    /// When the depth-first search entered it, and the first such time that is not a descendant's.
    span: (usize, usize),
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    /// The region whose exit is the jump.
    pub site: Region,
    /// How many of the source block's own constructs the jump is in.
    pub depth: u32,
    /// Whether one of those is a loop.
    pub leaves_loop: bool,
}

pub(super) struct Graph {
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// The reachable blocks in reverse postorder: each comes after all that jump to it, except from its own loop.
    pub order: Vec<usize>,
    pub by_label: FxHashMap<Label, usize>,
}

impl Graph {
    pub fn new(function: &Function, blocks: &[FlowBlock]) -> Self {
        let mut graph = Self { blocks: vec![], edges: vec![], order: vec![], by_label: FxHashMap::default() };
        for &flow in blocks {
            graph.add_block(flow);
        }
        for from in 0..blocks.len() {
            graph.add_edges(function, from);
        }
        graph
    }

    fn add_block(&mut self, flow: FlowBlock) -> usize {
        self.by_label.insert(flow.label, self.blocks.len());
        let (incoming, outgoing) = (Vec::new(), Vec::new());
        self.blocks.push(Block { flow, incoming, outgoing, in_loop: None, is_header: false, span: (0, 0) });
        self.blocks.len() - 1
    }

    fn add_edges(&mut self, function: &Function, from: usize) {
        self.scan(function, Edge { from, to: 0, site: self.blocks[from].flow.region, depth: 0, leaves_loop: false });
    }

    fn scan(&mut self, function: &Function, edge: Edge) {
        for &value in &function[edge.site].nodes {
            let leaves_loop = edge.leaves_loop || matches!(function[value].op, Op::Loop(_));
            for &site in function.regions_of(value) {
                self.scan(function, Edge { site, depth: edge.depth + 1, leaves_loop, ..edge });
            }
        }
        if let Target::Break(label) = function[edge.site].exit.target
            && let Some(&to) = self.by_label.get(&label)
        {
            self.blocks[edge.from].outgoing.push(self.edges.len());
            self.blocks[to].incoming.push(self.edges.len());
            self.edges.push(Edge { to, ..edge });
        }
    }

    /// Forgets the jumps of blocks that never run, and gives their regions.
    pub fn drop_unreachable(&mut self) -> Vec<Region> {
        self.search();
        let is_reached: Vec<bool> = self.blocks.iter().map(|block| block.span.1 > 0).collect();
        for block in &mut self.blocks {
            block.incoming.retain(|&edge| is_reached[self.edges[edge].from]);
        }
        self.blocks.iter().filter(|block| block.span.1 == 0).map(|block| block.flow.region).collect()
    }

    /// Searches depth first, and sets the order and the spans.
    fn search(&mut self) {
        self.order.clear();
        let mut is_seen = vec![false; self.blocks.len()];
        is_seen[0] = true;
        // Taking the last edge first keeps unrelated blocks in the order of the source.
        let (mut path, mut time) = (vec![(0, self.blocks[0].outgoing.len())], 1);
        while let Some((block, edges_left)) = path.last_mut() {
            if *edges_left == 0 {
                self.blocks[*block].span.1 = time;
                self.order.push(*block);
                path.pop();
                continue;
            }
            *edges_left -= 1;
            let next = self.edges[self.blocks[*block].outgoing[*edges_left]].to;
            if !std::mem::replace(&mut is_seen[next], true) {
                self.blocks[next].span.0 = time;
                time += 1;
                path.push((next, self.blocks[next].outgoing.len()));
            }
        }
        self.order.reverse();
    }

    /// Whether an edge starts at `block` or at a block that the search reached through it.
    fn starts_under(&self, edge: usize, block: usize) -> bool {
        let (start, end) = self.blocks[block].span;
        (start..end).contains(&self.blocks[self.edges[edge].from].span.0)
    }

    pub fn is_back_edge(&self, edge: usize) -> bool {
        self.starts_under(edge, self.edges[edge].to)
    }

    /// Finds the loops, inner ones first (Havlak, "Nesting of reducible and irreducible loops", 1997). Each ends up
    /// with a single entry.
    pub fn find_loops(&mut self, function: &mut Function) {
        loop {
            self.search();
            self.blocks.iter_mut().for_each(|block| (block.in_loop, block.is_header) = (None, false));
            // Leads from each block toward the header of the outermost loop found so far that holds it.
            let mut outermost: Vec<usize> = (0..self.blocks.len()).collect();
            let count = self.blocks.len();
            for header in self.order.clone().into_iter().rev() {
                self.collect_loop(function, header, &mut outermost);
            }
            if self.blocks.len() == count {
                return;
            }
        }
    }

    fn collect_loop(&mut self, function: &mut Function, header: usize, outermost: &mut Vec<usize>) {
        let mut pending = self.blocks[header].incoming.clone();
        pending.retain(|&edge| self.is_back_edge(edge));
        self.blocks[header].is_header = !pending.is_empty();
        let mut side_entries = Vec::new();
        while let Some(edge) = pending.pop() {
            if !self.starts_under(edge, header) {
                side_entries.push(edge);
                continue;
            }
            let mut member = self.edges[edge].from;
            while outermost[member] != member {
                outermost[member] = outermost[outermost[member]];
                member = outermost[member];
            }
            if member != header {
                (outermost[member], self.blocks[member].in_loop) = (header, Some(header));
                pending.extend(&self.blocks[member].incoming);
            }
        }
        if !side_entries.is_empty() {
            side_entries.extend(&self.blocks[header].incoming);
            let dispatcher = self.funnel(function, &side_entries);
            self.blocks[dispatcher].span = self.blocks[header].span;
            outermost[header] = dispatcher;
            outermost.push(dispatcher);
        }
    }

    /// Sends these edges to a new block, with a number that tells it where each was going.
    pub fn funnel(&mut self, function: &mut Function, edges: &[usize]) -> usize {
        let mut targets: Vec<usize> = edges.iter().map(|&edge| self.edges[edge].to).collect();
        targets.sort_unstable();
        targets.dedup();
        let (label, region, switch) = (function.add_label(), function.add_region(&[Type::I32]), function.add_label());
        let dispatcher = self.add_block(FlowBlock::new(label, region));

        // The targets share the dispatcher's parameters, as far as their types allow.
        let mut by_type: FxHashMap<Type, Vec<usize>> = FxHashMap::default();
        let mut positions: Vec<Vec<usize>> = Vec::new();
        for (&target, arm) in targets.iter().zip(0..) {
            let FlowBlock { label, region: target, .. } = self.blocks[target].flow;
            let mut taken: FxHashMap<Type, usize> = FxHashMap::default();
            let mut own = Vec::new();
            for param in function[target].params.clone() {
                let ty = function.ty(param);
                let (pool, taken) = (by_type.entry(ty).or_default(), taken.entry(ty).or_default());
                if pool.len() == *taken {
                    pool.push(function[region].params.len());
                    function.add_param(region, ty);
                }
                own.push(pool[*taken]);
                *taken += 1;
            }
            let values: Values = own.iter().map(|&position| function[region].params[position]).collect();
            let jump = function.add_region(&[]);
            function[jump].exit = Exit::breaking(label, &values);
            function[switch].regions.push(jump);
            function[switch].cases.push((arm.into(), arm));
            positions.push(own);
        }
        function[switch].cases.pop();
        let params = function[region].params.clone();
        let node = function.nodes.push(Node::new(Op::Switch(switch), Type::Void, &params[..1]));
        function[region].nodes.push(node);

        let undefined: Vec<Value> = params.iter().map(|&param| function.undef(function.ty(param))).collect();
        for &edge in edges {
            let Edge { to, site, .. } = self.edges[edge];
            let (arm, mut values) = (targets.partition_point(|&target| target < to), undefined.clone());
            values[0] = function.int(Type::I32, arm as i64);
            for (&position, &value) in positions[arm].iter().zip(&function[site].exit.values) {
                values[position] = value;
            }
            function[site].exit = Exit::breaking(label, &values);
            self.edges[edge].to = dispatcher;
        }
        for target in targets {
            self.blocks[target].incoming.retain(|&edge| self.edges[edge].to == target);
        }
        self.blocks[dispatcher].incoming = edges.to_vec();
        self.add_edges(function, dispatcher);
        dispatcher
    }
}
