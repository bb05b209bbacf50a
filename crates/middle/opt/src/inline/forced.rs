//! Surveys the calls of a module for those that must be inlined whatever it costs, and limits that cost.
//!
//! A few lines of functions that each call the next twice, down to a barrier, would otherwise fill any memory.

use std::fmt;

use cruller_ir::{Function, FunctionId, Inline, Location, Module, Op, Properties, Region, SecondaryMap, callees_first};

use crate::TargetDescription;

/// The most nodes that forced inlining may copy into one entry point. They are counted before any are folded away.
pub(super) const MOST_COPIED: u64 = 1 << 24;
/// The most calls and constructs that may enclose each other by inlining. Passes recurse that deep.
const MOST_DEPTH: u32 = 4096;

/// Whether targets take an op only in a kernel: it is convergent, or reads an image, whose format is known only there.
pub(super) fn needs_kernel(op: Op) -> bool {
    matches!(op, Op::Image(_)) || op.is(Properties::CONVERGENT) && !matches!(op, Op::Call(_))
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub callee: FunctionId,
    /// How many constructs enclose the call.
    pub depth: u32,
    location: Location,
}

/// What one function's own body holds.
#[derive(Clone, Default)]
pub(super) struct Body {
    pub sites: Vec<Site>,
    pub depth: u32,
    size: u64,
    /// This alone includes its callees.
    needs_kernel: bool,
    pub is_forced: bool,
}

impl Body {
    fn add(&mut self, function: &Function, region: Region, depth: u32) {
        self.depth = self.depth.max(depth);
        self.size += function[region].nodes.len() as u64;
        for &value in &function[region].nodes {
            let node = &function[value];
            match node.op {
                Op::Call(callee) => self.sites.push(Site { callee, depth, location: node.location }),
                op => self.needs_kernel |= needs_kernel(op),
            }
            function.regions_of(value).iter().for_each(|&inner| self.add(function, inner, depth + 1));
        }
    }
}

pub(super) struct Survey {
    /// The functions with a body that the roots reach, callees first.
    pub order: Vec<FunctionId>,
    pub bodies: SecondaryMap<FunctionId, Body>,
}

impl Survey {
    pub fn new(module: &Module, roots: impl IntoIterator<Item = FunctionId>) -> Self {
        let mut bodies = SecondaryMap::<FunctionId, Body>::new();
        let order = callees_first(roots, |id| {
            bodies[id].add(&module[id], module[id].body, 0);
            Vec::from_iter(bodies[id].sites.iter().map(|site| (site.callee, ())))
        });
        let mut order = order.expect("front ends refuse recursion");
        order.retain(|&id| module[id].is_defined);
        for &id in &order {
            let is_inherited = bodies[id].sites.iter().any(|site| bodies[site.callee].needs_kernel);
            let body = &mut bodies[id];
            body.needs_kernel |= is_inherited;
            body.is_forced = body.needs_kernel || module[id].inline == Inline::Always;
        }
        Self { order, bodies }
    }
}

/// A call whose inlining goes past a limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TooMuchInlining(String);

impl fmt::Display for TooMuchInlining {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TooMuchInlining {}

/// Refuses a module in which what must be inlined is too large or too deep. It takes time linear in the module.
pub fn check_inlining(module: &Module) -> Result<(), TooMuchInlining> {
    let Survey { order, bodies } = Survey::new(module, module.functions.keys());
    // The size and depth of each function, with what it must take in.
    let mut totals = SecondaryMap::<FunctionId, (u64, u32)>::new();
    for id in order {
        let body = &bodies[id];
        let (mut copied, mut size, mut deepest) = (0, body.size, body.depth);
        for site in &body.sites {
            let (callee_size, callee_depth) = totals[site.callee];
            if !bodies[site.callee].is_forced {
                size += callee_size.min(TargetDescription::SCALAR.inline_size.into());
                continue;
            }
            (copied, deepest) = (copied + callee_size, deepest.max(site.depth + 1 + callee_depth));
            let limit = match (copied > MOST_COPIED, deepest > MOST_DEPTH.max(body.depth)) {
                (true, _) => format!("{MOST_COPIED} operations"),
                (_, true) => format!("{MOST_DEPTH} levels of nesting"),
                _ => continue,
            };
            let place = module.describe(site.location).map(|place| place + ": ").unwrap_or_default();
            let (callee, caller) = (&module[site.callee].name, &module[id].name);
            return Err(TooMuchInlining(format!(
                "{place}`{callee}` must be inlined, which takes `{caller}` over the limit of {limit}"
            )));
        }
        totals[id] = (size + copied, deepest);
    }
    Ok(())
}
