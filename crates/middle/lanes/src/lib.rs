//! Runs a kernel's work-items in the lanes of SIMD vectors.
//!
//! [`vectorize`] takes optimised scalar code for one item and gives code for a tile of the launch, in four steps:
//!
//! 1. `lower` puts ids, addresses and private memory in terms that keep their regularity in sight.
//! 2. `split` cuts the kernel at its barriers into segments.
//! 3. `plan` chooses how many rows and columns of vectors each segment runs at once, or that it runs as scalar code.
//! 4. `widen` writes the loops over the items, and each segment for its block.
//!
//! Targets whose hardware supplies the lanes need only [`Variance`].
#![forbid(unsafe_code)]

mod block;
mod fields;
mod knowable;
mod launch;
mod layout;
mod lower;
mod orient;
mod packs;
mod passes;
mod plan;
mod prepare;
mod report;
mod routine;
mod segment;
mod split;
mod steady;
mod stride;
mod sweep;
mod unroll;
mod variance;
mod widen;

use cruller_ir::{FunctionId, Global, Module, Op};
use cruller_opt::runner;
use smallvec::SmallVec;

pub use block::Block;
pub use knowable::Knowable;
pub use launch::{BUFFER_PADDING, GroupUse, Input, SMALL_BUFFER, SMALL_RANGE, Shape, Tiling};
pub use layout::Layout;
pub use plan::{Plan, Tactics};
pub use report::{Remark, Report};
pub use variance::{Axes, Variance};

use plan::Estimates;
use prepare::Source;
use segment::Segment;

/// How far outside either scratch memory the code may read, and write back what it read.
pub const SCRATCH_PADDING: u64 = 2048;

/// The code for a tile.
///
/// Its entry takes four addresses: the inputs, the shared scratch memory, the private scratch memory, and the tile, as
/// three first and three end positions. All are 64-bit words, and the tile is not empty.
pub struct Vectorized {
    pub module: Module,
    pub entry: FunctionId,
    pub interface: Interface,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub inputs: Vec<Input>,
    /// What the kernel needs before its `local` arguments.
    pub shared_bytes: u64,
    pub private_bytes: u64,
    /// In a tile of items and in `grain`, this axis of the layout has traded places with the first.
    pub leading_axis: usize,
    /// On each axis, what the start of a tile of items is a multiple of.
    pub grain: [u32; 3],
    /// A guess at the cycles that an item takes.
    pub cycles: f32,
    /// Whether it has loops, so that the guess may be far out.
    pub has_loops: bool,
    /// Whether it has atomics that a [serial](Tactics::SERIAL) plan does without.
    pub has_own_atomics: bool,
    /// The arguments whose values the code could be made for.
    pub knowable: SmallVec<[Knowable; 4]>,
    pub plan: Plan,
    /// Plans that differ in one choice and might be faster, the likeliest first.
    pub neighbours: Vec<Plan>,
    pub report: Report,
}

/// `plan` is a neighbour from an earlier call for the same kernel and shape, and `addresses` says where each global
/// outside local memory is. Loops of the kernel may be left unrolled.
pub fn vectorize(
    module: &mut Module,
    kernel: FunctionId,
    shape: &Shape,
    plan: Option<&Plan>,
    addresses: &dyn Fn(&Global) -> u64,
) -> Vectorized {
    let files = module.files.clone();
    let mut source = Source::new(module, kernel, shape.width, addresses);
    let (mut prepared, leading_axis) = source.prepare(*shape, Plan::wants(plan, Tactics::REVERSE));
    let knowable = if shape.is_brief || runner::skips("values") {
        SmallVec::new()
    } else {
        knowable::knowable_arguments(&prepared)
    };
    let is_simple = !prepared.has_barriers && !shape.is_brief;
    let estimates = Estimates::new(&prepared, is_simple && source.has_short_loops());
    let plan = estimates.complete(plan);
    // Scalar code has no use for interleaved memory.
    let width = if is_simple && plan.blocks == [Block::SCALAR] { 1 } else { shape.width };
    let unrolls = plan.tactics.contains(Tactics::UNROLL);
    if unrolls || width != shape.width {
        prepared = source.prepare_again(Shape { width, ..prepared.shape }, unrolls);
    }

    let segment = |(&label, &block)| Segment::new(&prepared.routine, &prepared.variance, label, block);
    let segments: Vec<Segment> = prepared.segments.iter().zip(&plan.blocks).map(segment).collect();
    let (module, entry, report) = widen::widen_kernel(&prepared, &segments, plan.tactics, files);
    let frames = match (prepared.has_barriers, prepared.shape.extents()) {
        (true, [x, y, z]) => x.div_ceil(width.into()) * y * z,
        (false, _) => segments.iter().map(|segment| segment.block.vectors() as u64).sum(),
    };
    let interface = Interface {
        inputs: prepared.routine.facts.inputs().collect(),
        shared_bytes: prepared.scratch.shared,
        private_bytes: frames * prepared.frame_bytes(),
        leading_axis,
        grain: [0, 1, 2].map(|axis| segments.iter().map(|segment| segment.block.extent(axis)).max().unwrap_or(1)),
        cycles: estimates.cycles(&plan),
        has_loops: !prepared.callees.is_empty()
            || prepared.routine.function.nodes.values().any(|node| matches!(node.op, Op::Loop(_))),
        has_own_atomics: prepared.has_own_atomics(),
        knowable,
        neighbours: estimates.neighbours(&plan, &report),
        plan,
        report,
    };
    Vectorized { module, entry, interface }
}
