//! Decides which functions are copied into their callers.
//!
//! Nearly all are, since that lets private objects be promoted and constants flow. A real call stays for a function
//! that asks for it, and for a large one with many callers, so that the code grows linearly with the source.

mod forced;

use cruller_ir::{Function, FunctionId, Inline, Module, Op, SecondaryMap, Space, Type, Types, Value};

use self::forced::{Body, MOST_COPIED, Survey, needs_kernel};
pub use self::forced::{TooMuchInlining, check_inlining};
use crate::TargetDescription;
use crate::rebuild::Rewriter;

/// How much more a function may grow the code if a call would pin a caller's private object in memory.
const PRIVATE_POINTER_BONUS: u64 = 4;
/// The same, if a call would pin a shader's private global.
const PRIVATE_GLOBAL_BONUS: u64 = 32;
/// Past this many nested calls and constructs a call stays, since several passes take time for each enclosing level.
const USEFUL_DEPTH: u32 = 256;

#[derive(Clone, Copy, Default)]
struct Summary {
    calls: u64,
    /// How many calls there will be once forced inlining has copied them.
    copies: u64,
    /// With the callees that it takes in.
    size: u64,
    depth: u32,
    needs_kernel: bool,
    /// It, or something that it calls, uses a private global.
    has_private_global: bool,
    is_inlined: bool,
}

pub(crate) struct Inliner {
    summaries: SecondaryMap<FunctionId, Summary>,
    bodies: SecondaryMap<FunctionId, Body>,
    /// The functions with a body that the roots reach, callees first.
    pub order: Vec<FunctionId>,
}

/// A rough measure of the code that a node becomes.
pub(crate) fn weight(function: &Function, node: &cruller_ir::Node) -> u64 {
    match node.op {
        Op::Extract(_) | Op::Insert(_) | Op::Construct | Op::Swizzle | Op::Splat | Op::Bitcast => 0,
        Op::Store(_) => function.ty(node.args[1]).lanes().into(),
        _ => node.ty.lanes().into(),
    }
}

impl Inliner {
    pub fn new(module: &Module, roots: &[FunctionId]) -> Self {
        let Survey { order, bodies } = Survey::new(module, roots.iter().copied());
        let mut summaries = SecondaryMap::<FunctionId, Summary>::new();
        for &id in order.iter().rev() {
            let copies = if bodies[id].is_forced { summaries[id].copies.max(1) } else { 1 };
            for site in &bodies[id].sites {
                let callee = &mut summaries[site.callee];
                (callee.calls, callee.copies) = (callee.calls + 1, callee.copies.saturating_add(copies));
            }
        }
        Self { summaries, bodies, order }
    }

    pub fn calls(&self, id: FunctionId) -> u64 {
        self.summaries[id].calls
    }

    /// Settles whether a function is inlined, after all that it calls.
    pub fn decide(&mut self, id: FunctionId, function: &Function, types: &Types, target: &TargetDescription) {
        let mut summary = self.summaries[id];
        function.walk(function.body, &mut |value| {
            let node = &function[value];
            let (size, needs_kernel) = match node.op {
                Op::Call(callee) if self.inlines(callee) => {
                    (self.summaries[callee].size, self.summaries[callee].needs_kernel)
                }
                Op::Call(_) => (node.args.len() as u64 + 1, false),
                op => (weight(function, node), needs_kernel(op)),
            };
            summary.size = summary.size.saturating_add(size);
            summary.needs_kernel |= needs_kernel;
            let is_private_global = |&arg: &Value| {
                matches!(function[arg].op, Op::Global(_)) && types.space(function.ty(arg)) == Some(Space::Private)
            };
            summary.has_private_global |= node.args.iter().any(is_private_global)
                || matches!(node.op, Op::Call(callee) if self.summaries[callee].has_private_global);
        });
        let is_private = |&param| matches!(function.ty(param), Type::Ptr(Space::Private | Space::Generic));
        let bonus = match function.params().iter().any(is_private) {
            true => PRIVATE_POINTER_BONUS,
            false if summary.has_private_global => PRIVATE_GLOBAL_BONUS,
            false => 1,
        };
        let growth = summary.size.saturating_mul(summary.calls.saturating_sub(1));
        let is_affordable = summary.size.saturating_mul(summary.copies.saturating_sub(1)) <= MOST_COPIED / 16;
        let body = &self.bodies[id];
        let inlined = body.sites.iter().filter(|site| self.inlines(site.callee));
        summary.depth =
            inlined.map(|site| site.depth + 1 + self.summaries[site.callee].depth).fold(body.depth, u32::max);
        summary.is_inlined = summary.needs_kernel
            || match function.inline {
                Inline::Always => true,
                Inline::Never => false,
                Inline::Auto if summary.depth > USEFUL_DEPTH => false,
                Inline::Auto if summary.size <= target.inline_size.into() => true,
                Inline::Auto => is_affordable && growth <= u64::from(target.inline_growth) * bonus,
            };
        self.summaries[id] = summary;
    }
}

impl Rewriter for Inliner {
    fn inlines(&self, callee: FunctionId) -> bool {
        self.summaries[callee].is_inlined
    }
}
