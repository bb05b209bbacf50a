//! The optimiser.
#![forbid(unsafe_code)]

mod dead_code;
mod simplify;

pub use dead_code::remove_dead_code;
pub use simplify::{Simplifier, Style};
