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
mod launch;
mod layout;
mod lower;
mod orient;
mod plan;
mod report;
mod routine;
mod rows;
mod segment;
mod split;
mod steady;
mod stride;
mod variance;
mod widen;

use cruller_ir::{FunctionId, Global, Module};
use cruller_opt::runner;

pub use block::Block;
pub use launch::{GroupUse, Input, SMALL_BUFFER, SMALL_RANGE, Shape, Tiling};
pub use layout::Layout;
pub use plan::Plan;
pub use report::{Remark, Report};
pub use variance::{Axes, Variance};

use fields::Fields;
use plan::Planner;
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
    let (mut lowered, mut shape) = (lower::lower(module, kernel, shape, addresses), *shape);
    let leading_axis = if shape.is_brief { 0 } else { orient::best_axis(&lowered.0, &shape) };
    if leading_axis != 0 {
        shape.lead_with(leading_axis);
        lowered = lower::lower(module, kernel, &shape, addresses);
    }
    let shape = &shape;
    if !shape.is_brief && rows::unroll_row_walks(module, kernel, &lowered.0, shape.width) {
        lowered = lower::lower(module, kernel, shape, addresses);
    }
    let (mut routine, mut callees, mut scratch) = lowered;
    for routine in callees.values_mut().flatten().map(|callee| &mut **callee).chain([&mut routine]) {
        fields::merge_narrow_fields(&mut routine.function);
    }
    let (labels, has_barriers) = split::split(&mut routine, shape.width, &mut scratch);
    runner::print("split", module, &routine.function);

    let (variance, fields) = (routine.variance(|_| Axes::empty()), Fields::new(&routine.function, shape.width));
    let (extents, width) = (shape.extents(), u64::from(shape.width));
    let frame_bytes = (scratch.private * width).next_multiple_of(64);
    let planner =
        Planner::new(&routine, &variance, &fields, shape, extents, if has_barriers { 0 } else { frame_bytes });
    let estimates = planner.estimate(&labels);
    let plan = plan.cloned().unwrap_or_else(|| estimates.best());
    let segments =
        labels.iter().zip(&plan.blocks).map(|(&label, &block)| Segment::new(&routine, &variance, label, block));
    let segments: Vec<Segment> = segments.collect();

    let mut program = widen::Program {
        shape,
        callees: &callees,
        frame_bytes,
        streamed: if plan.streams { planner.write_only() } else { Default::default() },
        module: Module { files: module.files.clone(), ..Module::default() },
        report: Report::new(&routine.function, &segments),
        instances: Default::default(),
    };
    let entry =
        widen::widen_kernel(&mut program, &routine, &variance, &fields, &segments, has_barriers.then_some(extents));

    let frames = match has_barriers {
        true => extents[0].div_ceil(width) * extents[1] * extents[2],
        false => segments.iter().map(|segment| segment.block.vectors() as u64).sum(),
    };
    let interface = Interface {
        inputs: routine.facts.inputs().collect(),
        shared_bytes: scratch.shared,
        private_bytes: frames * frame_bytes,
        leading_axis,
        grain: [0, 1, 2].map(|axis| segments.iter().map(|segment| segment.block.extent(axis)).max().unwrap_or(1)),
        cycles: estimates.cycles(&plan),
        neighbours: estimates.neighbours(&plan),
        plan,
        report: program.report,
    };
    Vectorized { module: program.module, entry, interface }
}
