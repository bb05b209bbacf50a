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
//! This crate knows neither the IR nor the front end.

#![forbid(unsafe_code)]

mod index;
mod overload;
mod template;
mod types;

pub use index::{Body, Instance, exists, instances};
pub use overload::{Mismatch, Options, resolve};
pub use types::{Access, ImageKind, Pointee, Scalar, Space, Type};

impl From<cruller_ir::Scalar> for Scalar {
    /// The IR's `I` types count as signed.
    fn from(scalar: cruller_ir::Scalar) -> Self {
        match scalar {
            cruller_ir::Scalar::Bool => Self::Bool,
            cruller_ir::Scalar::I8 => Self::Char,
            cruller_ir::Scalar::U8 => Self::Uchar,
            cruller_ir::Scalar::I16 => Self::Short,
            cruller_ir::Scalar::U16 => Self::Ushort,
            cruller_ir::Scalar::I32 => Self::Int,
            cruller_ir::Scalar::U32 => Self::Uint,
            cruller_ir::Scalar::I64 => Self::Long,
            cruller_ir::Scalar::U64 => Self::Ulong,
            cruller_ir::Scalar::F16 => Self::Half,
            cruller_ir::Scalar::F32 => Self::Float,
            cruller_ir::Scalar::F64 => Self::Double,
        }
    }
}
