//! What only shaders need: stages, the interface, handles, and GLSL's built-in functions.
//!
//! A shader is a module with a [`Shader`] and a function named `main`. Its globals are references: `in` and `out` live
//! in [`Space::Input`](crate::Space::Input) and `Output`, `uniform` in `Constant` or `PushConstant`, `buffer` in
//! `Global`, `shared` in `Local`, and the rest in `Private`. Only a private global may be dropped when nothing uses
//! it. The initializer of a uniform is a default that the application may change, so it is never folded.

mod builtin;
mod exits;
mod fold;
mod intrinsic;
mod layout;
mod maths;
mod opaque;
mod qualifier;
mod set;
mod spelling;
mod stage;
mod texture;

pub use builtin::{BuiltIn, is_built_in};
pub use exits::{continue_block, lower_exits, switch_of};
pub use intrinsic::{Intrinsic, Param};
pub use layout::{Layout, MemberLayout, Packing, Rules, location_count};
pub use opaque::{Dimension, ImageShape, ImageTraits, Opaque, Texel};
pub use qualifier::{Qualifier, QualifierKind, Qualifiers};
pub use set::{Keyword, KeywordSet};
pub use spelling::{numeric_name, scalar_words, type_name};
pub use stage::{Behavior, Formula, Mode, Modes, Profile, Shader, Stage, Subroutine, SubroutineType};
pub use texture::{Operand, Read, TextureOp};

/// The most parts of arrays and structs that a writer spells out one by one, where its language cannot take them whole.
/// A few words of a shader can name any number.
pub const MOST_SPELLED_PARTS: usize = 1 << 20;
