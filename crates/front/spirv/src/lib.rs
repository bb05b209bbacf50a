//! Reads SPIR-V: shaders for OpenGL and Vulkan, and OpenCL's kernels.
//!
//! [`words`] splits a module into instructions, [`index`] sorts them, and [`reader`] declares the types and variables.
//! [`flow`] then reads each function that is called, block by block, with [`values`] and [`composites`] for what all
//! programs compute and [`shader`] or [`kernel`] for the rest. Nothing is trusted: a damaged module gives an
//! [`Error`], at the latest from the IR's verifier.
//!
//! It recurses as deeply as constructs nest, so call it [on a large stack](cruller_ir::on_large_stack).
#![forbid(unsafe_code)]

/// Returns an error with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err($crate::Error::from(format!($($cause)*))) };
}

mod body;
mod composites;
mod flow;
mod index;
mod kernel;
mod reader;
mod shader;
mod types;
mod values;
mod words;

use std::fmt;

pub use kernel::{holds_kernels, read_kernels, specialize};
pub use shader::read_shader;

/// Why a module was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The instruction at fault and its offset in bytes, as `spirv-dis --offsets` shows it.
    pub place: Option<(spirv::Op, usize)>,
    pub cause: String,
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl From<String> for Error {
    fn from(cause: String) -> Self {
        Self { place: None, cause }
    }
}

impl From<&str> for Error {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.place.iter().try_for_each(|(op, offset)| write!(out, "Op{op:?} at byte {offset:#x}: "))?;
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
