//! How SPIR-V spells the words of the IR. The writer reads each table from left to right, and the reader from right
//! to left, so the two cannot disagree.
#![forbid(unsafe_code)]

/// Declares a table as two functions. Where a side repeats, its first row wins.
macro_rules! table {
    ($(#[$doc:meta])* $to:ident, $from:ident: $ours:ty => $theirs:ty { $($left:tt => $right:tt,)* }) => {
        $(#[$doc])*
        #[allow(unreachable_patterns, unused_parens, reason = "each side of a row is both a pattern and a value")]
        pub fn $to(word: $ours) -> Option<$theirs> {
            match word { $($left => Some($right),)* _ => None }
        }

        #[doc = concat!("The inverse of [`", stringify!($to), "`].")]
        #[allow(unreachable_patterns, unused_parens, reason = "each side of a row is both a pattern and a value")]
        pub fn $from(word: $theirs) -> Option<$ours> {
            match word { $($right => Some($left),)* _ => None }
        }
    };
}

mod interface;
mod library;
mod operations;
mod synchronization;

pub use interface::*;
pub use library::*;
pub use operations::*;
pub use synchronization::*;

/// The name of the extended instruction set of shaders.
pub const GLSL_SET: &str = "GLSL.std.450";
/// The name of the extended instruction set of kernels.
pub const OPENCL_SET: &str = "OpenCL.std";
