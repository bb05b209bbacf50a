//! Moves out of an `if` what is cheaper to do whether it is needed or not.
//!
//! ```text
//! %x = load.16 %p                         %x = load.16 %p
//! if %c {                                 %w = load %p + 12
//!   %w = load %p + 12            =>       %r = ptr_add %q, %i
//!   %r = ptr_add %q, %i                   if %c { store %r, %w }
//!   store %r, %w
//! }
//! ```
//!
//! A load that completes a wide one is free. The driver predicates a short arm, so its addresses cost the same outside,
//! where several arms can share them.

use cruller_ir::{EntitySet, Function, Module, Node, Op, Region, Type, Value};
use rustc_hash::FxHashMap;

use crate::ArgumentFacts;
use crate::access::{Accesses, WIDEST};

/// The most nodes of an arm that is likely to be predicated.
const SHORT_ARM: usize = 16;

/// Returns whether it changed anything. Equal addresses are left for a rebuild to merge.
pub(crate) fn speculate(module: &Module, function: &mut Function, arguments: &[ArgumentFacts]) -> bool {
    let (accesses, mut regions) = (Accesses::new(module, function, arguments), Vec::new());
    function.walk_regions(function.body, &mut |region| regions.push(region));
    let completions = Vec::from_iter(regions.iter().flat_map(|&region| completions(function, &accesses, region)));
    let mut changed = !completions.is_empty();
    let (mut moved, mut followers) = (EntitySet::new(), FxHashMap::<Value, Vec<Value>>::default());
    for Completion { load, wide, step } in completions {
        let (start, step) = (function[wide].args[0], function.int(Type::I64, step));
        let address = function.nodes.push(Node::new(Op::PtrAdd, function.ty(start), &[start, step]));
        function[load].args[0] = address;
        followers.entry(wide).or_default().extend([address, load]);
        moved.insert(load);
    }
    for &region in &regions {
        let stays = std::mem::take(&mut function[region].nodes).into_iter().filter(|&value| !moved.contains(value));
        let with_followers = |value| [value].into_iter().chain(followers.remove(&value).unwrap_or_default());
        function[region].nodes = stays.flat_map(with_followers).collect();
    }
    for region in regions {
        for value in std::mem::take(&mut function[region].nodes) {
            if let Op::If(label) = function[value].op {
                for arm in function[label].regions.clone() {
                    let addresses = take_addresses(function, arm);
                    changed |= !addresses.is_empty();
                    function[region].nodes.extend(addresses);
                }
            }
            function[region].nodes.push(value);
        }
    }
    changed
}

/// A load in an arm that reads `step` bytes into the aligned block at whose start `wide` reads.
struct Completion {
    load: Value,
    wide: Value,
    step: i64,
}

fn completions(function: &Function, accesses: &Accesses, region: Region) -> Vec<Completion> {
    let is_fixed_load = |&value: &Value| matches!(function[value].op, Op::Load(_)) && accesses.is_read_only(value);
    let (mut blocks, mut found) = (FxHashMap::default(), Vec::new());
    for &value in &function[region].nodes {
        if is_fixed_load(&value) && accesses.alignment(value) == WIDEST {
            blocks.insert(accesses.split(function[value].args[0]), value);
        }
        let arms = function.regions_of(value).iter().filter(|_| matches!(function[value].op, Op::If(_)));
        for load in arms.flat_map(|&arm| function[arm].nodes.iter().copied()).filter(is_fixed_load) {
            let (base, offset) = accesses.split(function[load].args[0]);
            let step = offset.rem_euclid(WIDEST as i32);
            let wide = blocks
                .get(&(base, offset - step))
                .filter(|_| step > 0 && step as u32 + function.ty(load).bytes() <= WIDEST);
            found.extend(wide.map(|&wide| Completion { load, wide, step: step.into() }));
        }
    }
    found
}

/// Removes the integer arithmetic of a short arm that needs nothing else from it.
fn take_addresses(function: &mut Function, arm: Region) -> Vec<Value> {
    let nodes = &function[arm].nodes;
    let has = |test: fn(Op) -> bool| nodes.iter().any(|&value| test(function[value].op));
    if nodes.len() > SHORT_ARM || has(|op| op.label().is_some()) || !has(|op| matches!(op, Op::Load(_))) {
        return Vec::new();
    }
    let (mut taken, mut left) = (Vec::new(), Vec::new());
    for &value in nodes {
        let node = &function[value];
        let is_cheap = matches!(node.op, Op::IAdd | Op::IMul | Op::Shl | Op::SExt | Op::ZExt | Op::PtrAdd);
        if is_cheap && !node.args.iter().any(|arg| left.contains(arg)) { taken.push(value) } else { left.push(value) }
    }
    function[arm].nodes = left;
    taken
}
