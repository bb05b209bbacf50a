//! Turns a flow graph into regions: for `goto`, and for languages that have only branches.
//!
//! ```text
//! ^a:      break ^b 0                     %r = loop ^c (%i = 0) {
//! ^b(%i):  %j = iadd %i, 1                  %j = iadd %i, 1
//!          if %done { break ^c }    =>      if %done { break ^c %j }
//!          break ^b %j                      yield %j
//! ^c:      return %j                      }
//!                                         return %r
//! ```
//!
//! It follows Ramsey, "Beyond Relooper" (2022), in these steps:
//!
//! 1. [`graph`] finds the edges and the loops, and gives a loop with several entries one that dispatches.
//! 2. [`place`] finds the construct that each block goes in or after. Unlike in the paper, a loop's exit code goes
//!    after the loop and declared merges are honoured, so that lanes meet again before a barrier or a derivative.
//! 3. [`nest`] builds the constructs, and [`tidy`] removes the blocks that an `if` or a loop makes needless.
//! 4. [`escape`] hands each value that is used outside its region out through results.

mod escape;
mod graph;
mod nest;
mod place;
mod terminators;
mod tidy;

use std::fmt;

use rustc_hash::FxHashMap;

pub use self::terminators::JumpTable;
use crate::{Builder, Exit, Function, Label, Op, Properties, Region, Target, Unroll, Value};

/// A graph whose constructs would nest deeper than this is refused. Sequences, `else if` chains and the cases of a
/// `switch` stay shallow however long they are.
const MAX_DEPTH: u32 = 512;

/// One node of a flow graph.
#[derive(Clone, Copy, Debug)]
pub struct FlowBlock {
    /// A `break` to this label, at any depth in any block of the graph, jumps here.
    pub label: Label,
    /// Closed, and owned by no construct. Its parameters take the values of the jump. If it yields, control falls into
    /// the next block, or from the last one out of the graph.
    pub region: Region,
    /// Where the source says that control meets again after the branch or loop that this block starts.
    pub merge: Option<Label>,
    /// Where the source says that control meets again at the end of each trip of that loop.
    pub continuing: Option<Label>,
    pub unroll: Unroll,
}

impl FlowBlock {
    pub fn new(label: Label, region: Region) -> Self {
        Self { label, region, merge: None, continuing: None, unroll: Unroll::Auto }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooDeep;

impl fmt::Display for TooDeep {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the jumps of this function nest more than {MAX_DEPTH} deep")
    }
}

impl std::error::Error for TooDeep {}

/// Appends a flow graph to the current region. It is entered at the first block, which has no parameters.
///
/// A block may use any value whose definition dominates the use, and objects that a block allocates at its top level
/// live throughout the graph. A wrong `merge` or `continuing` never changes what one work-item computes.
pub fn structurize(builder: &mut Builder, blocks: &[FlowBlock]) -> Result<(), TooDeep> {
    let (current, has_exited) = (builder.current(), builder.has_exited());
    if blocks.is_empty() || has_exited {
        return Ok(());
    }
    let function: &mut Function = builder;
    let end = function.add_label();
    for (index, block) in blocks.iter().enumerate() {
        let exit = &mut function[block.region].exit;
        if exit.target == Target::Yield {
            exit.target = Target::Break(blocks.get(index + 1).map_or(end, |next| next.label));
        }
        let nodes = std::mem::take(&mut function[block.region].nodes);
        let (objects, rest): (Vec<_>, _) = nodes.iter().partition(|&&it| function[it].op.is(Properties::ALLOCATES));
        function[current].nodes.extend(objects);
        function[block.region].nodes = rest;
    }

    let mut aliases = Aliases::default();
    let mut graph = graph::Graph::new(function, blocks);
    for block in graph.drop_unreachable() {
        aliases.forget(function, block);
    }
    let tree = place::place(function, &mut graph);
    let root = function.add_region(&[]);
    let wrappers = nest::nest(function, &graph, &tree, root, end, &mut aliases)?;
    tidy::tidy(function, root, wrappers, &mut aliases);
    escape::escape(function, root, &aliases);

    let root = std::mem::take(&mut function[root]);
    function[current].nodes.extend(root.nodes);
    if root.exit != Exit::yielding(&[]) {
        builder.exit(root.exit);
    }
    Ok(())
}

/// Values whose uses are to be replaced.
#[derive(Default)]
struct Aliases(FxHashMap<Value, Value>);

impl Aliases {
    fn resolve(&self, mut value: Value) -> Value {
        while let Some(&other) = self.0.get(&value) {
            value = other;
        }
        value
    }

    fn add(&mut self, values: &[Value], replacements: &[Value]) {
        for (&value, &replacement) in values.iter().zip(replacements) {
            let replacement = self.resolve(replacement);
            if replacement != value {
                self.0.insert(value, replacement);
            }
        }
    }

    /// Makes undefined all that a region which never runs offers to other blocks.
    fn forget(&mut self, function: &mut Function, region: Region) {
        let mut values = function[region].params.to_vec();
        for &value in &function[region].nodes {
            values.push(value);
            values.extend(function[value].op.label().iter().flat_map(|&label| &function[label].results));
        }
        for value in values {
            let ty = function.ty(value);
            self.0.insert(value, function.floating(Op::Undef, ty));
        }
    }
}
