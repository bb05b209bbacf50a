//! What GLSL declares for every shader. The tables are constants, and are read only for the names that a shader uses.

mod functions;
mod handles;
mod prototype;
pub mod variables;

use cruller_ir::{Op, Type, Types};
use smallvec::SmallVec;

use crate::language::Language;
use crate::language::feature::Feature;
use crate::tree::FunctionId;

/// One way to call a function, built in or not.
#[derive(Clone)]
pub struct Overload {
    pub params: SmallVec<[Param; 5]>,
    pub result: Type,
    pub meaning: Meaning,
}

pub type Overloads = SmallVec<[Overload; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub passing: Passing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    In,
    Out,
    InOut,
    /// A constant expression.
    Constant,
    /// The place that an atomic function changes.
    Memory,
    /// An input of a fragment shader.
    Interpolant,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Op(Op),
    /// The op takes the arguments last to first.
    Reversed(Op),
    /// `matrixCompMult`
    ColumnProducts,
    /// The noise functions, as GLSL 4.40 defines them.
    Zero,
    Function(FunctionId),
}

/// Why a built-in function cannot be called here.
#[derive(Clone, Copy)]
pub enum Absence {
    Unknown,
    Needs(Feature),
    WrongStage,
}

/// Adds the overloads of the built-in function `name` that have the shapes of `args`.
///
/// It succeeds if this language has such a function, whether or not any overload suits.
pub fn overloads(
    language: &Language,
    types: &mut Types,
    name: &str,
    args: &[Type],
    found: &mut Overloads,
) -> Result<(), Absence> {
    match functions::rows(name) {
        [] => handles::overloads(language, types, name, args, found),
        rows => functions::overloads(language, rows, name, args, found),
    }
}
