//! Builds the constructs. A block either takes the place of the only jump to it, or follows a `block` that bears its
//! label and wraps all the jumps.

use std::mem::take;

use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::place::{Tree, inside, outside};
use super::{Aliases, MAX_DEPTH, TooDeep};
use crate::{Exit, Function, Label, Node, Op, Region, Target, Type, Value, Values};

/// From this depth on, the larger side of a branch follows the branch instead of going inside it.
const FLAT_DEPTH: u32 = 32;

/// A region to append to, and how deep it is.
type Home = (Region, u32);

/// Fills `root`, which yields after a break to `end`. Gives the labels of the `block`s that it made.
pub(super) fn nest(
    function: &mut Function,
    graph: &Graph,
    tree: &Tree,
    root: Region,
    end: Label,
    aliases: &mut Aliases,
) -> Result<FxHashSet<Label>, TooDeep> {
    let mut nester = Nester { function, wrappers: FxHashSet::default() };
    nester.function[root].exit = Exit::yielding(&[]);
    let mut homes: Vec<Home> = vec![(root, 0); graph.blocks.len()];
    homes[0] = nester.wrap((root, 0), end, &[]);
    // What each block's parameters are given from outside its own loop.
    let mut arguments = vec![Values::new(); graph.blocks.len()];
    for &block in &graph.order {
        let mut home = homes[block];
        let flow = graph.blocks[block].flow;
        let data = take(&mut nester.function[flow.region]);
        let is_heavy = |child: usize| home.1 >= FLAT_DEPTH && 2 * tree.weights[child] > tree.weights[block];
        let (mut inlined, mut followers) = (Vec::new(), [tree.children[outside(block)].clone(), Vec::new()]);
        for &child in &tree.children[inside(block)] {
            match tree.only_entry[child].filter(|&edge| graph.edges[edge].depth == 0 || !is_heavy(child)) {
                Some(edge) => inlined.push((child, graph.edges[edge])),
                None => followers[1].push(child),
            }
        }

        let mut back_label = None;
        for (side, followers) in followers.iter().enumerate() {
            if side == 1 && graph.blocks[block].is_header {
                let (label, again) = (nester.function.add_label(), nester.function.add_label());
                nester.function[label].unroll = flow.unroll;
                home = nester.open_loop(home, [label, again], &data.params, &arguments[block]);
                back_label = Some(again);
            }
            for &follower in followers.iter().rev() {
                let flow = graph.blocks[follower].flow;
                let params = nester.function[flow.region].params.clone();
                homes[follower] = home;
                home = nester.wrap(home, flow.label, &params);
                arguments[follower] = nester.function[flow.label].results.clone();
            }
        }
        if home.1 > MAX_DEPTH {
            return Err(TooDeep);
        }

        let function = &mut *nester.function;
        function[home.0].nodes.extend(data.nodes);
        function[home.0].exit = data.exit;
        let moved = |site: Region| if site == flow.region { home.0 } else { site };
        for (child, edge) in inlined {
            homes[child] = (moved(edge.site), home.1 + edge.depth);
            arguments[child] = take(&mut function[moved(edge.site)].exit).values;
        }
        let Some(again) = back_label else {
            aliases.add(&data.params, &arguments[block]);
            continue;
        };
        // The other blocks of the loop come later, so their jumps are still in their own regions.
        for &edge in graph.blocks[block].incoming.iter().filter(|&&edge| graph.is_back_edge(edge)) {
            function[moved(graph.edges[edge].site)].exit.target = Target::Break(again);
        }
    }
    Ok(nester.wrappers)
}

struct Nester<'a> {
    function: &'a mut Function,
    wrappers: FxHashSet<Label>,
}

impl Nester<'_> {
    fn append(&mut self, (region, depth): Home, op: Op, label: Label, args: &[Value]) -> Home {
        let (node, body) = (self.function.nodes.push(Node::new(op, Type::Void, args)), self.function.add_region(&[]));
        self.function[region].nodes.push(node);
        self.function[label].regions.push(body);
        (body, depth + 1)
    }

    /// Appends a `block` with results like `params`, and gives its inside.
    fn wrap(&mut self, home: Home, label: Label, params: &[Value]) -> Home {
        for &param in params {
            let result = self.function.add_result(label, self.function.ty(param));
            self.function[result].name = self.function[param].name;
        }
        self.wrappers.insert(label);
        self.append(home, Op::Block(label), label, &[])
    }

    /// Appends a loop that takes over `params`, and gives the inside of the block `again` that wraps each trip.
    fn open_loop(&mut self, home: Home, [label, again]: [Label; 2], params: &[Value], initial: &[Value]) -> Home {
        let body = self.append(home, Op::Loop(label), label, initial);
        self.function[body.0].params = params.into();
        params.iter().for_each(|&param| self.function[param].op = Op::Param(body.0));
        let trip = self.wrap(body, again, params);
        self.function[body.0].exit = Exit::yielding(&self.function[again].results);
        trip
    }
}
