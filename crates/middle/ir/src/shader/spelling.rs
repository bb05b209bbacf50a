//! How GLSL spells types.

use std::borrow::Cow;

use super::Opaque;
use crate::{Module, Scalar, Type};

/// The name of a scalar, and what goes before `vec` or `mat` for it.
pub fn scalar_words(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar {
        Scalar::Bool => ("bool", "b"),
        Scalar::I8 => ("int8_t", "i8"),
        Scalar::I16 => ("int16_t", "i16"),
        Scalar::I32 => ("int", "i"),
        Scalar::I64 => ("int64_t", "i64"),
        Scalar::U8 => ("uint8_t", "u8"),
        Scalar::U16 => ("uint16_t", "u16"),
        Scalar::U32 => ("uint", "u"),
        Scalar::U64 => ("uint64_t", "u64"),
        Scalar::F16 => ("float16_t", "f16"),
        Scalar::F32 => ("float", ""),
        Scalar::F64 => ("double", "d"),
    }
}

/// The name of a scalar, vector or matrix. Any other type is `void`.
pub fn numeric_name(ty: Type) -> Cow<'static, str> {
    match ty {
        Type::Number(scalar, 1) => scalar_words(scalar).0.into(),
        Type::Number(Scalar::F32, lanes @ 2..=4) => ["vec2", "vec3", "vec4"][usize::from(lanes) - 2].into(),
        Type::Number(scalar, lanes) => format!("{}vec{lanes}", scalar_words(scalar).1).into(),
        Type::Matrix { scalar, columns, rows } if columns == rows => {
            format!("{}mat{rows}", scalar_words(scalar).1).into()
        }
        Type::Matrix { scalar, columns, rows } => format!("{}mat{columns}x{rows}", scalar_words(scalar).1).into(),
        _ => "void".into(),
    }
}

/// The name of a type, without the lengths of any arrays around it.
pub fn type_name(module: &Module, ty: Type) -> Cow<'_, str> {
    match (module.types.innermost(ty), &module.shader) {
        (Type::Struct(id), _) => module.names[module.types[id].name].into(),
        (Type::Opaque(Opaque::Subroutine(index)), Some(shader)) => {
            (&shader.subroutine_types[usize::from(index)].name).into()
        }
        (Type::Opaque(opaque), _) => opaque.to_string().into(),
        (ty, _) => numeric_name(ty),
    }
}
