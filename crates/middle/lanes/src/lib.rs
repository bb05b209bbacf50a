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
mod plan;
mod report;
mod routine;
mod segment;
mod split;
mod variance;
mod widen;

use cruller_ir::{FunctionId, GlobalId, Location, Module};

pub use block::Block;
pub use launch::{GroupUse, Input, SMALL_BUFFER, SMALL_RANGE, Shape, Tiling};
pub use layout::Layout;
pub use report::{Remark, Report};
pub use variance::{Axes, Variance};

use routine::Fact;
use segment::Segment;

/// How far past the end of either scratch memory the code may read.
pub const SCRATCH_PADDING: u64 = 128;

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
    /// On each axis, what the start of a tile of items is a multiple of.
    pub grain: [u32; 3],
    /// A guess at the cycles that a hundred items take.
    pub cost: u64,
    pub report: Report,
}

/// `addresses` says where each global outside local memory is.
pub fn vectorize(
    module: &Module,
    kernel: FunctionId,
    shape: &Shape,
    addresses: &dyn Fn(GlobalId) -> u64,
) -> Vectorized {
    let (mut routine, mut callees, mut scratch) = lower::lower(module, kernel, shape, addresses);
    for routine in callees.values_mut().flatten().map(|callee| &mut **callee).chain([&mut routine]) {
        fields::merge_narrow_fields(&mut routine.function);
    }
    let (labels, has_barriers) = split::split(&mut routine, shape.width, &mut scratch);

    let extents = match shape.tiling {
        Tiling::Groups(size) => shape.layout.extents(size.map(u64::from)),
        Tiling::Items { magnitudes } => magnitudes.map(|magnitude| 1 << magnitude),
    };
    let variance = routine.variance(|_| Axes::empty());
    let plan = |&label| {
        Segment::new(&routine, &variance, label, plan::choose_block(&routine, &variance, label, shape, extents))
    };
    let segments: Vec<Segment> = labels.iter().map(plan).collect();

    let width = u64::from(shape.width);
    let mut program = widen::Program {
        shape,
        callees: &callees,
        frame_bytes: (scratch.private * width).next_multiple_of(64),
        module: Module { files: module.files.clone(), ..Module::default() },
        report: Report::default(),
        instances: Default::default(),
    };
    let entry = widen::widen_kernel(&mut program, &routine, &variance, &segments, has_barriers.then_some(extents));

    let function = &routine.function;
    let first_line = |segment: &Segment| {
        let mut locations =
            function[function[segment.label].regions[0]].nodes.iter().map(|&node| function[node].location);
        locations.find(|&location| location != Location::NONE)
    };
    program.report.blocks = segments.iter().filter_map(|segment| Some((first_line(segment)?, segment.block))).collect();
    let frames = match has_barriers {
        true => extents[0].div_ceil(width) * extents[1] * extents[2],
        false => segments.iter().map(|segment| segment.block.vectors() as u64).sum(),
    };
    let inputs =
        routine.facts.iter().filter_map(|(fact, _)| if let Fact::Input(input) = fact { Some(input) } else { None });
    let interface = Interface {
        inputs: inputs.collect(),
        shared_bytes: scratch.shared,
        private_bytes: frames * program.frame_bytes,
        grain: [0, 1, 2].map(|axis| segments.iter().map(|segment| segment.block.extent(axis)).max().unwrap_or(1)),
        cost: plan::cost(&routine, shape),
        report: program.report,
    };
    Vectorized { module: program.module, entry, interface }
}
