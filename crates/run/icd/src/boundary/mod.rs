//! Where C meets Rust. Its glob is the prelude of every module with entry points.

#[macro_use]
mod entry;
mod arguments;
mod error;
mod object;
mod reply;
pub mod reserve;

pub use std::ffi::{CStr, c_char, c_void};
pub use std::sync::Arc;

pub use arguments::{Callback, FromC, List, Notify, Out, Properties, Triple, slice_from_c};
pub use cruller_runtime as runtime;
pub use entry::{Address, Created, IntoC, Nothing, guard, is_debugging, silence_panics};
pub use error::{Code, Result, require};
pub use object::{Kind, Object};
pub use opencl_sys::*;
pub use reply::{Reply, Results};
