//! The IR's types as OpenCL C's, for readers of languages that call builtins but lack its types.

use cruller_ir as ir;

use crate::{Scalar, Space};

impl From<ir::Scalar> for Scalar {
    /// The IR's `I` types count as signed.
    fn from(scalar: ir::Scalar) -> Self {
        match scalar {
            ir::Scalar::Bool => Self::Bool,
            ir::Scalar::I8 => Self::Char,
            ir::Scalar::U8 => Self::Uchar,
            ir::Scalar::I16 => Self::Short,
            ir::Scalar::U16 => Self::Ushort,
            ir::Scalar::I32 => Self::Int,
            ir::Scalar::U32 => Self::Uint,
            ir::Scalar::I64 => Self::Long,
            ir::Scalar::U64 => Self::Ulong,
            ir::Scalar::F16 => Self::Half,
            ir::Scalar::F32 => Self::Float,
            ir::Scalar::F64 => Self::Double,
        }
    }
}

impl From<ir::Space> for Space {
    fn from(space: ir::Space) -> Self {
        match space {
            ir::Space::Private => Self::Private,
            ir::Space::Global => Self::Global,
            ir::Space::Local => Self::Local,
            ir::Space::Constant => Self::Constant,
            _ => Self::Generic,
        }
    }
}
