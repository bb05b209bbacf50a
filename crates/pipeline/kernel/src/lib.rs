//! The kernel pipeline, from source to a program of top IR.
//!
//! ```
//! use cruller_kernel::{Compiled, Options, Source};
//!
//! let source = Source::opencl_c("kernel void scale(global float *x) { x[get_global_id(0)] *= BY; }");
//! let program = Compiled::build(source, &Options::parse("-DBY=2")?)?;
//! let reloaded = Compiled::from_binary(&program.binary())?;
//! assert!(reloaded.module().find_function("scale").is_some());
//! # Ok::<(), cruller_kernel::Error>(())
//! ```
//!
//! Building runs only the front end. A device optimises a kernel and makes its code when it is first launched.
#![deny(unsafe_code)]

mod binary;
mod compiled;
pub mod cpu;
mod error;
mod float_state;
mod link;
mod options;
mod source;
pub mod spirv;

pub use compiled::{Compiled, Form};
pub use cruller_opencl_c::{EXTENSIONS, FEATURES, Version};
pub use error::{Error, Result, guarded};
pub use float_state::in_default_float_state;
pub use options::{Flags, Options};
pub use source::{Language, Source};
