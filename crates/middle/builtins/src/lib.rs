//! The builtin functions of OpenCL C.
//!
//! Each is written once under `library/`, in OpenCL C over the IR's primitive ops; `library/README.md` explains the
//! notation. The build script lists every overload, so finding one is a binary search and a scan of its name's
//! signatures, and only the text of those that a program calls is ever made.
//!
//! ```
//! use cruller_builtins::{Body, Options, Scalar, Type, resolve};
//!
//! let (float4, int) = (Type::Number(Scalar::Float, 4), Type::Number(Scalar::Int, 1));
//! let clamp = resolve("clamp", &[float4, int, int], Options::default()).unwrap();
//! assert_eq!(clamp.to_string(), "float4 clamp(float4, float, float)");
//! assert!(matches!(clamp.body(), Body::Text(_)));
//! ```
//!
//! This crate does not know the front end. Of the IR it knows only the types.

#![forbid(unsafe_code)]

mod from_ir;
mod index;
mod overload;
mod template;
mod types;

use cruller_ir::{FunctionId, Module};
pub use index::{Body, Instance, exists, instances};
pub use overload::{Mismatch, Options, resolve};
pub use types::{Access, ImageKind, Pointee, Scalar, Space, Type};

/// Adds to a module the builtin that a call with this name and these types means, or says why there is none.
pub type FindBuiltin<'a> = &'a mut dyn FnMut(&mut Module, &str, &[Type]) -> Result<FunctionId, String>;
