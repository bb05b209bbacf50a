//! Runs a kernel's work-items in the lanes of SIMD vectors.
#![forbid(unsafe_code)]

mod variance;

pub use variance::{Axes, Variance};
