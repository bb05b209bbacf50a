//! What each version of GLSL can say.

use cruller_ir::shader::Shader;
use cruller_ir::{Type, Types};

/// The features that decide how something is spelled.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// GLSL 1.30 or ES 3.00: `in` and `out`, `texture`, `mix` by a `bool`, and functions of integers.
    pub is_modern: bool,
    /// Loops must be `for` loops, and most indices must be made of constants and those loops' counters.
    pub is_es_100: bool,
    /// Arrays can be constructed and assigned.
    pub has_array_values: bool,
    /// `mix` picks between integers or `bool`s.
    pub has_integer_mix: bool,
    /// `uintBitsToFloat`
    pub has_float_bits: bool,
    /// Precision qualifiers mean something.
    pub has_precision: bool,
}

impl Dialect {
    pub fn of(shader: &Shader) -> Self {
        Self {
            is_modern: shader.since(130, 300),
            is_es_100: shader.is_es() && shader.version == 100,
            has_array_values: shader.since(120, 300),
            has_integer_mix: shader.since(450, 310) || shader.enables("GL_EXT_shader_integer_mix"),
            has_float_bits: shader.since(330, 300),
            has_precision: shader.is_es() || shader.is_vulkan,
        }
    }

    /// Whether a value of this type has to be copied one part at a time.
    pub fn copies_by_part(self, types: &Types, ty: Type) -> bool {
        match ty {
            _ if self.has_array_values => false,
            Type::Array(_) => true,
            Type::Struct(id) => types[id].members.iter().any(|member| self.copies_by_part(types, member.ty)),
            _ => false,
        }
    }
}
