//! Rough costs in cycles, between those of recent AMD and Intel cores.

use cruller_ir::{Op, Type};

use crate::Block;

/// What an instruction costs more if its operands live on the stack.
pub const SPILL: f32 = 0.45;
/// A scalar instruction.
pub const SCALAR: f32 = 0.3;
/// The trips that a loop is taken to make, and how many more a vector makes when its items leave at different times.
pub const TRIPS: f32 = 24.0;
pub const DIVERGENT_TRIPS: f32 = 2.0;
/// The trips of a loop around barriers.
pub const SPINE_TRIPS: f32 = 10.0;
/// The share of its lanes that a loop of unknown length gains by running its trips in vectors.
pub const SWEEP_GAIN: f32 = 0.4;
/// How many times as long a block takes once its private memory is too large for the first cache.
pub const SECOND_CACHE: f32 = 2.0;
/// A scalar branch on data, which is sometimes mispredicted.
pub const BRANCH: f32 = 2.0;
/// Each byte of a buffer that an item touches outside any loop, which is likely to come from far away.
pub const STREAMED_BYTE: f32 = 0.1;
/// Each run of consecutive elements that a loop reads from a new, distant place.
pub const JUMP: f32 = 8.0;
/// Each lane of a gather, a scatter, and an atomic.
pub const GATHERED_LANE: f32 = 1.5;
pub const SCATTERED_LANE: f32 = 2.5;
pub const ATOMIC_LANE: f32 = 2.0;

/// The time that an op keeps the vector units busy, and the time until its result is ready.
pub fn of(op: Op, ty: Type) -> (f32, f32) {
    let is_wide = ty.bytes() == 8;
    let (busy, latency) = match op {
        Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast => (0.0, 0.0),
        Op::FDiv | Op::Sqrt => (4.0, 13.0),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => (12.0, 30.0),
        Op::FastRcp | Op::FastRsqrt => (2.0, 16.0),
        Op::SMulHigh | Op::UMulHigh | Op::Clz | Op::Ctz | Op::PopCount => (2.0, 6.0),
        Op::IMul if is_wide => (1.5, 6.0),
        Op::IMul | Op::Fma | Op::FMul => (0.5, 4.0),
        Op::Gather(_) => (0.5, 7.0),
        Op::Scatter(_) => (1.0, 0.0),
        Op::Call(_) => (200.0, 0.0),
        _ if ty.is_float() => (0.35, 3.0),
        _ => (0.3, 1.0),
    };
    (if is_wide { 2.0 * busy } else { busy }, latency)
}

/// An access that is consecutive down the columns of a block, and scattered along its rows.
pub fn transposition(block: Block, width: u32) -> f32 {
    let windows = (block.extent(0) * block.rows.div_ceil(width)) as f32;
    match block.rows {
        1 => GATHERED_LANE * windows,
        _ => 1.2 * windows + block.vectors() as f32 * block.rows.ilog2() as f32 * 0.7,
    }
}
