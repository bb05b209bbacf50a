//! Moves work into the one arm that needs it.
//!
//! ```text
//! %x = load %p                       if %c {
//! %y = fdiv %x, %d                     %x = load %p
//! if %c {                   =>         %y = fdiv %x, %d
//!   store %q, %y                       store %q, %y
//! }                                  }
//! ```
//!
//! Nothing moves into a loop. A load moves only if its memory never changes.

use cruller_ir::{EntityRef, Function, Module, Op, Region, SecondaryMap, Value};

use crate::edit::contains;
use crate::memory::Aliases;

/// Returns whether it changed anything.
pub(crate) fn sink(module: &Module, function: &mut Function) -> bool {
    if !contains(function, function.body, &|node| matches!(node.op, Op::If(_) | Op::Switch(_))) {
        return false;
    }
    let mut sinker = Sinker {
        function,
        aliases: Aliases::new(module, function),
        tree: SecondaryMap::with_capacity(function.regions.len()),
        needed_in: vec![None; function.nodes.len()],
        moves: Vec::new(),
    };
    sinker.region(function.body);
    let mut moves = sinker.moves;
    let (mut is_moved, mut sources) = (vec![false; function.nodes.len()], Vec::new());
    for &Move { node, from, .. } in &moves {
        is_moved[node.index()] = true;
        sources.push(from);
    }
    sources.sort_unstable();
    sources.dedup();
    sources.into_iter().for_each(|region| function[region].nodes.retain(|node| !is_moved[node.index()]));
    moves.reverse();
    moves.sort_by_key(|moved| moved.to);
    for arriving in moves.chunk_by(|a, b| a.to == b.to) {
        function[arriving[0].to].nodes.splice(..0, arriving.iter().map(|moved| moved.node));
    }
    !moves.is_empty()
}

struct Move {
    node: Value,
    from: Region,
    to: Region,
}

#[derive(Clone, Copy, Default)]
struct Branch {
    parent: Option<Region>,
    depth: u32,
    /// It is an arm of an `if` or a `switch`.
    is_arm: bool,
    is_loop: bool,
}

struct Sinker<'a> {
    function: &'a Function,
    aliases: Aliases,
    tree: SecondaryMap<Region, Branch>,
    /// The innermost region that holds every use so far.
    needed_in: Vec<Option<Region>>,
    /// Last node first.
    moves: Vec<Move>,
}

impl Sinker<'_> {
    fn region(&mut self, region: Region) {
        let function = self.function;
        self.note_uses(&function[region].exit.values, region);
        for &node in function[region].nodes.iter().rev() {
            let op = function[node].op;
            for &inner in function.regions_of(node) {
                let (is_arm, is_loop) = (matches!(op, Op::If(_) | Op::Switch(_)), matches!(op, Op::Loop(_)));
                self.tree[inner] = Branch { parent: Some(region), depth: self.tree[region].depth + 1, is_arm, is_loop };
                self.region(inner);
            }
            let to =
                self.arm_for(node, region).filter(|_| op.is_pure() || self.aliases.is_constant_load(function, node));
            self.moves.extend(to.map(|to| Move { node, from: region, to }));
            self.note_uses(&function[node].args, to.unwrap_or(region));
        }
    }

    /// The innermost arm that holds every use, and that is in no loop inside the node's own region.
    fn arm_for(&self, node: Value, home: Region) -> Option<Region> {
        let (mut region, mut arm) = (self.needed_in[node.index()]?, None);
        while region != home {
            let branch = self.tree[region];
            arm = arm.filter(|_| !branch.is_loop).or(branch.is_arm.then_some(region));
            region = branch.parent?;
        }
        arm
    }

    fn note_uses(&mut self, values: &[Value], region: Region) {
        for value in values {
            let (mut first, mut second) = (self.needed_in[value.index()].unwrap_or(region), region);
            while first != second {
                let deeper = if self.tree[first].depth > self.tree[second].depth { &mut first } else { &mut second };
                *deeper = self.tree[*deeper].parent.expect("only the body has no parent");
            }
            self.needed_in[value.index()] = Some(first);
        }
    }
}
