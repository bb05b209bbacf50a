//! Has one group of a GPU do the work of several neighbouring ones, in step.
//!
//! ```text
//! %x = load %a + f(group)             %x0 = load %a + f(2 * group)
//! %w = load %weights           =>     %x1 = load %a + f(2 * group + 1)
//! barrier                             %w  = load %weights
//! store %b + f(group), %x * %w        barrier
//!                                     store ..., %x0 * %w
//!                                     store ..., %x1 * %w
//! ```
//!
//! Each item then has more loads in flight, and what the groups have in common is done once: barriers, loop counters,
//! loads of the same address, and `local` arrays that they would fill alike. Groups may run in any order, so results
//! stay the same. This is block coarsening (Unkule, Shaltz and Qasem, CC 2012).

mod jam;
mod plans;

use cruller_ir::kernel::Query;
use cruller_ir::{Flags, Function, Module, Node, Op, Properties, Space, Type, absorb_breaks};

pub use self::plans::Coarsening;
use crate::dependence::{Dependences, Sources};
use crate::edit::contains;
use crate::extract::for_each_use;
use crate::returns::merge_returns;
use crate::{KERNEL, remove_dead_code};

/// A launch whose groups are all whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The groups along each axis.
    pub groups: [u32; 3],
    /// The items along each axis of a group.
    pub group_size: [u32; 3],
    /// The room of the `local` arguments, which each group that is taken over needs again, after the first one's.
    pub local_argument_bytes: u32,
}

/// An optimised kernel, ready to be coarsened.
pub struct Coarsener {
    function: Function,
    dependences: Dependences,
    grid: Grid,
    is_possible: bool,
}

impl Coarsener {
    /// Looks at the [`KERNEL`] of a module.
    pub fn new(module: &Module, grid: Grid) -> Self {
        let mut function = module[KERNEL].clone();
        merge_returns(&mut function);
        absorb_breaks(&mut function);
        remove_dead_code(&mut function);
        let dependences = Dependences::new(module, &function);
        let is_fit = module.functions.iter().all(|(id, function)| has_no_obstacle(function, id == KERNEL));
        let is_possible = is_fit && !may_poll(module) && !may_diverge_at_barrier(&function, &dependences);
        Self { function, dependences, grid, is_possible }
    }

    /// Whether groups can be joined at all.
    pub fn is_possible(&self) -> bool {
        self.is_possible
    }

    /// Replaces the kernel with one for a grid that is smaller by these factors, rounded up.
    pub(crate) fn apply(&self, module: &mut Module, factors: [u32; 3]) {
        module[KERNEL] = jam::join_groups(self, &mut module.globals, factors);
    }
}

/// Groups that may wait for each other must stay apart.
fn has_no_obstacle(function: &Function, is_kernel: bool) -> bool {
    let is_local = |pointer| function.ty(pointer) == Type::Ptr(Space::Local);
    let names_local = || function.nodes.iter().any(|(value, node)| matches!(node.op, Op::Global(_)) && is_local(value));
    let has_obstacle = contains(function, function.body, &|node| match node.op {
        Op::Load(_) | Op::Store(_) => node.flags.contains(Flags::VOLATILE) && !is_local(node.args[0]),
        Op::Query(_) => !is_kernel || node.args.iter().any(|&axis| function.as_constant(axis).is_none()),
        Op::Fence(_) | Op::Printf | Op::PrintfBuffer | Op::MemCopy(..) | Op::MemZero(..) => true,
        _ => false,
    });
    !has_obstacle && (is_kernel || !names_local())
}

/// Whether an atomic may steer a loop, as when one group waits for another.
fn may_poll(module: &Module) -> bool {
    let (mut reads_atomic, mut has_loop) = (false, false);
    for function in module.functions.values() {
        for_each_use(function, |value| {
            let node = &function[value];
            reads_atomic |= matches!(node.op, Op::Atomic(_)) && function.ty(node.args[0]) != Type::Ptr(Space::Local);
        });
        has_loop |= contains(function, function.body, &|node| matches!(node.op, Op::Loop(_)));
    }
    reads_atomic && has_loop
}

/// Items that skipped one group's barrier would meet the others at the next group's.
fn may_diverge_at_barrier(function: &Function, dependences: &Dependences) -> bool {
    contains(function, function.body, &|node| {
        node.op.label().is_some_and(|label| {
            dependences.steering(label).intersects(Sources::ITEM | Sources::MEMORY)
                && function[label].regions.iter().any(|&region| contains(function, region, &is_collective))
        })
    })
}

/// A function that is still called has no barrier or sub-group op.
fn is_collective(node: &Node) -> bool {
    node.op.is(Properties::CONVERGENT) && !matches!(node.op, Op::Call(_))
}

impl Grid {
    /// The answer to a query about the size of the range.
    pub fn answer(&self, query: Query, axis: usize) -> Option<u64> {
        let (groups, size) = (u64::from(self.groups[axis]), u64::from(self.group_size[axis]));
        match query {
            Query::GroupCount => Some(groups),
            Query::GlobalSize => Some(groups * size),
            _ => None,
        }
    }
}
