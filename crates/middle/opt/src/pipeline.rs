//! The passes, in order.

use cruller_ir::{Flags, Function, FunctionId, Module, Space, absorb_breaks};

use crate::coarsen::Coarsener;
use crate::context::Context;
use crate::extract::prune;
use crate::inline::Inliner;
use crate::lower::{
    Scalarizer, carry_lanes, infer_spaces, lower_bulk_memory, lower_printf, scalarize_signatures, widen,
};
use crate::members::split_members;
use crate::memory::{Aliases, forward_accesses, hoist_accesses, localize_globals, merge_stores};
use crate::place::{Placement, PrivateBudget, place_arrays};
use crate::promote::promote;
use crate::pure_calls::mark_pure_calls;
use crate::rebuild::{Rewriter, is_untidy, rebuild};
use crate::recount::recount_loops;
use crate::returns::merge_returns;
use crate::runner::{inspect, require, run, timed};
use crate::sink::sink;
use crate::thread::thread_branches;
use crate::unroll::Unroller;
use crate::{KERNEL, Launch, Style, TargetDescription, remove_dead_code};

/// Passes feed each other, so they repeat while they find work, but no more often than this.
const MOST_ROUNDS: usize = 12;

/// Turns a module from [`extract`](crate::extract) into bottom IR.
///
/// The kernel stays at [`KERNEL`], with its parameters. Any other function that is left is really called, and has no
/// `Image`, barrier or sub-group op. Globals that are no longer used go, and the rest get new ids.
pub fn optimize_kernel(module: &mut Module, target: &TargetDescription, launch: &Launch) {
    optimize_kernels(module, vec![KERNEL], target, launch);
}

/// [`optimize_kernel`] for several kernels that stay in one module, where they come first afterwards.
pub fn optimize_kernels(module: &mut Module, kernels: Vec<FunctionId>, target: &TargetDescription, launch: &Launch) {
    for id in inline_calls(module, &kernels, target, launch) {
        with_function(module, id, target, launch, improve);
    }
    prune(module, kernels, Vec::new());
}

/// Optimises a function of bottom IR again, once some of its loops have been marked for unrolling.
pub fn improve_again(module: &mut Module, id: FunctionId, target: &TargetDescription) {
    with_function(module, id, target, &Launch::ANY, improve);
}

/// Moves the private arrays that are left in an optimised kernel to registers or local memory, and says where each went.
///
/// Its groups must have no more items than the budget says. Arrays of the functions that it still calls stay private.
pub fn place_private_arrays(
    module: &mut Module,
    kernel: FunctionId,
    target: &TargetDescription,
    launch: &Launch,
    budget: PrivateBudget,
) -> Vec<Placement> {
    let mut function = std::mem::take(&mut module[kernel]);
    let placements = timed("place", || place_arrays(module, &mut function, budget));
    if !placements.is_empty() {
        improve_after("place", Context { module, target, launch: *launch }, &mut function);
    }
    module[kernel] = function;
    placements
}

/// Has each group of an optimised kernel run `factors` of the old ones, if that [is possible](Coarsener::is_possible).
///
/// `launch` is of the new grid, which is smaller by those factors, rounded up.
pub fn coarsen_kernel(
    module: &mut Module,
    target: &TargetDescription,
    launch: &Launch,
    coarsener: &Coarsener,
    factors: [u32; 3],
) {
    timed("coarsen", || coarsener.apply(module, factors));
    with_function(module, KERNEL, target, launch, |context, function| improve_after("coarsen", context, function));
}

/// Optimises a function again after a pass that does not go through the simplifier.
fn improve_after(pass: &str, context: Context, function: &mut Function) {
    inspect(pass, context.module, function);
    let mut unroller = Unroller::new(context, function);
    rebuild_with("simplify", context, function, &mut unroller);
    improve(context, function);
}

/// Optimises `main` and the subroutines. Every global of the interface stays, in the same order.
pub fn optimize_shader(module: &mut Module) {
    let (target, launch) = (&TargetDescription::SHADER, &Launch::ANY);
    let is_root = |function: &Function| function.is_defined && (function.name == "main" || function.is_exported);
    let roots: Vec<_> = module.functions.iter().filter(|(_, function)| is_root(function)).map(|(id, _)| id).collect();
    if roots.is_empty() {
        return;
    }
    for global in module.globals.values() {
        // A global that becomes a variable keeps its name.
        module.names.intern(&global.name);
    }
    let remaining = inline_calls(module, &roots, target, launch);
    mark_pure_calls(module, &remaining);
    prune(module, roots, module.globals.keys().collect());
    for id in module.functions.keys() {
        with_function(module, id, target, launch, |context @ Context { module, .. }, function| {
            run("globals", module, function, |function| localize_globals(module, function));
            if function.nodes.values().any(|node| node.flags.contains(Flags::PURE)) {
                let mut unroller = Unroller::new(context, function);
                rebuild_with("simplify", context, function, &mut unroller);
            }
            if function.is_defined {
                improve(context, function);
            }
        });
    }
    let is_interface = |&id: &_| module.types.space(module.globals[id].ty) != Some(Space::Private);
    prune(module, module.functions.keys().collect(), module.globals.keys().filter(is_interface).collect());
}

/// Lends a function to passes that also read the rest of the module.
fn with_function(
    module: &mut Module,
    id: FunctionId,
    target: &TargetDescription,
    launch: &Launch,
    passes: impl FnOnce(Context, &mut Function),
) {
    let mut function = std::mem::take(&mut module[id]);
    passes(Context { module, target, launch: *launch }, &mut function);
    module[id] = function;
}

/// Returns the functions that remain.
///
/// Each callee is cleaned once, from the bottom up. Copying then goes from the top down, so that each body is copied
/// once however deep its calls are, and with its arguments known.
fn inline_calls(
    module: &mut Module,
    roots: &[FunctionId],
    target: &TargetDescription,
    launch: &Launch,
) -> Vec<FunctionId> {
    let mut inliner = Inliner::new(module, roots);
    let mut remaining = std::mem::take(&mut inliner.order);
    for &id in &remaining {
        with_function(module, id, target, launch, |Context { module, .. }, function| {
            if !roots.contains(&id) {
                require("returns", module, function, merge_returns);
            }
            run("exits", module, function, absorb_breaks);
            run("promote", module, function, |function| promote(module, function));
            if target.scalarize {
                require("carry-lanes", module, function, carry_lanes);
            }
            if !roots.contains(&id) {
                if inliner.calls(id) > 1 {
                    run("dead-code", module, function, remove_dead_code);
                }
                inliner.decide(id, function, &module.types, target);
            }
        });
    }
    remaining.retain(|&id| !inliner.inlines(id));
    if target.scalarize {
        scalarize_signatures(module, |id| !roots.contains(&id) && !inliner.inlines(id));
    }
    for &id in &remaining {
        with_function(module, id, target, launch, |context, function| {
            let keeps_accesses = target.keep_vector_accesses;
            if target.scalarize {
                rebuild_with("inline", context, function, &mut Scalarizer { inliner: &inliner, keeps_accesses });
            } else {
                rebuild_with("inline", context, function, &mut inliner);
            }
        });
    }
    remaining
}

fn rebuild_with(name: &str, context: Context, function: &mut Function, rewriter: &mut dyn Rewriter) {
    timed(name, || rebuild(context, function, rewriter));
    inspect(name, context.module, function);
}

/// Takes a function whose calls have just been inlined to bottom IR.
fn improve(context: Context, function: &mut Function) {
    let module = context.module;
    require("dead-code", module, function, remove_dead_code);
    let is_settled =
        (0..MOST_ROUNDS).any(|_| !(round(context, function) || split(context, function) || lower(context, function)));
    if !is_settled {
        split(context, function);
        lower(context, function);
    }
    run("sink", module, function, |function| sink(module, function));
}

/// Returns whether it changed anything.
fn round(context: Context, function: &mut Function) -> bool {
    let module = context.module;
    let mut changed = run("exits", module, function, absorb_breaks);
    changed |= run("thread", module, function, thread_branches);
    changed |= run("spaces", module, function, |function| infer_spaces(module, function));
    changed |= run("promote", module, function, |function| promote(module, function));
    changed |= run("recount", module, function, |function| recount_loops(context.launch, function));
    let mut unroller = Unroller::new(context, function);
    // Accesses are best compared once their addresses are as simple as they will get.
    changed =
        changed || unroller.has_work(function) || is_untidy(context, function) || improve_accesses(context, function);
    if changed {
        rebuild_with("simplify", context, function, &mut unroller);
        require("dead-code", module, function, remove_dead_code);
    }
    changed
}

/// Comes when the rounds have settled, since an index that unrolling makes constant needs no bound.
fn split(context: Context, function: &mut Function) -> bool {
    let changed = require("members", context.module, function, split_members);
    if changed {
        let mut unroller = Unroller::new(context, function);
        rebuild_with("simplify", context, function, &mut unroller);
        require("dead-code", context.module, function, remove_dead_code);
    }
    changed
}

fn improve_accesses(Context { module, target, .. }: Context, function: &mut Function) -> bool {
    let aliases = Aliases::new(module, function);
    let is_forwarded = run("forward", module, function, |function| forward_accesses(module, &aliases, function));
    let is_hoisted = target.style == Style::Machine
        && run("hoist", module, function, |function| hoist_accesses(module, &aliases, function));
    if is_hoisted {
        run("promote", module, function, |function| promote(module, function));
    }
    let is_merged = target.style == Style::Machine && run("merge-stores", module, function, merge_stores);
    is_forwarded || is_hoisted || is_merged
}

/// Returns whether it changed anything.
fn lower(context: Context, function: &mut Function) -> bool {
    type Pass = fn(Context, &mut Function) -> bool;
    let target = context.target;
    let passes: [(&str, bool, Pass); 3] = [
        ("printf", target.lower_printf, lower_printf),
        ("bulk-memory", target.lower_bulk_memory, lower_bulk_memory),
        ("widen", target.widen, widen),
    ];
    let mut changed = false;
    for (name, is_wanted, pass) in passes {
        if is_wanted && require(name, context.module, function, |function| pass(context, function)) {
            require("dead-code", context.module, function, remove_dead_code);
            changed = true;
        }
    }
    changed
}
