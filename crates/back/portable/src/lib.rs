//! Cruller's back end for aarch64 and for x86-64 without AVX2, through Cranelift.
//!
//! It takes what the x86-64 back end takes: scalars, and vectors of exactly [`LANES`] lanes, with types narrower than
//! 32 bits only as the data of memory accesses and in conversions. There are two phases:
//!
//! 1. `translate` writes each function in Cranelift's IR, and spells out what that lacks: gathers, masked accesses,
//!    halves, shifts by a count for each lane.
//! 2. `link` has Cranelift select, allocate and encode for this processor, and lays the functions side by side.
//!
//! Cranelift's optimiser stays off. The IR has been optimised, and the order of its nodes is what hides latency.
#![deny(unsafe_code)]

mod executable;
#[cfg(feature = "cranelift")]
mod link;
#[cfg(feature = "cranelift")]
mod routines;
#[cfg(feature = "cranelift")]
mod translate;

use cruller_ir::{FunctionId, Module};

pub use executable::Executable;

/// The length of every vector in the IR: how many 32-bit lanes a 128-bit register holds.
pub const LANES: u8 = 4;

/// Whether this build has the code generator.
pub const IS_AVAILABLE: bool = cfg!(feature = "cranelift");

/// Whether this processor has a fused multiply-add. Emulating one takes ten times as long.
pub fn has_fma() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("fma"),
        _ => true,
    }
}

/// Machine code for this processor and this process. It starts with its entry, and runs at the start of any page.
#[derive(Clone, Debug)]
pub struct Code {
    bytes: Vec<u8>,
    /// The frames of all its functions together.
    frame_bytes: usize,
}

impl Code {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Compiles `entry` and what it calls, none of which may be recursive.
///
/// # Panics
/// Unless [`IS_AVAILABLE`].
pub fn compile(module: &Module, entry: FunctionId) -> Code {
    cfg_select! {
        feature = "cranelift" => link::link(module, entry),
        _ => panic!("`{}` needs a build with the feature `portable`", module[entry].name),
    }
}
