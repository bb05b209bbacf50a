//! Writes the IR as SPIR-V.
//!
//! One walk over each function that the entry point reaches writes its words. [`sections`] holds the module's other
//! parts, to which [`types`] and [`constants`] add each declaration when it is first needed. [`control`] turns regions
//! into blocks, [`values`] and [`composites`] write what all programs compute, and [`shader`] or [`kernel`]
//! the rest.
#![forbid(unsafe_code)]

mod body;
mod composites;
mod constants;
mod control;
mod kernel;
mod sections;
mod shader;
mod types;
mod values;
mod writer;

use std::fmt;

pub use kernel::{prepare_kernels, write_kernels};
pub use shader::write_shader;

/// Something in the program that SPIR-V cannot say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// As `file:line`, if it is known.
    pub place: Option<String>,
    pub cause: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(out, "{place}: "))?;
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
