//! Why a program could not be built, the compiler's own faults included.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use cruller_opt::runner::tallied;

use crate::in_default_float_state;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// It displays as a log for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// An option is unknown or incomplete.
    Options(String),
    /// The program is invalid.
    Program(String),
    /// The bytes are not a whole program binary of this or an earlier release.
    Binary(String),
    /// The system refused the compiler's stack.
    OutOfMemory,
    /// The compiler panicked.
    Internal(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Program(log) => f.write_str(log),
            Self::Options(cause) | Self::Binary(cause) => writeln!(f, "error: {cause}"),
            Self::OutOfMemory => writeln!(f, "error: out of memory"),
            Self::Internal(cause) => writeln!(f, "error: a fault in Cruller itself: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

/// Runs part of the compiler with the stack and floating-point state that it needs, and turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let work = || tallied(|| cruller_ir::try_on_large_stack(work)).unwrap_or(Err(Error::OutOfMemory));
    panic::catch_unwind(AssertUnwindSafe(|| in_default_float_state(work))).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Err(Error::Internal(text.or(payload.downcast_ref().copied()).unwrap_or("no message").into()))
    })
}
