//! Writes a shader's IR as GLSL that a person could keep, in the version and profile that it came in.
//!
//! Each function goes through these phases:
//!
//! 1. `prepare` edits the IR until each node and jump has a spelling in this version of GLSL.
//! 2. `precision` works out what precision GLSL ES would give each value, and makes up for any that optimising lost.
//! 3. `plan` decides which values nest inside the expression that uses them, and which share a variable. That is what
//!    turns SSA back into `sum += x` and `for (int i = 0; i < n; i++)`.
//! 4. `write` spells it all out, naming variables as it declares them.
//!
//! `minify` then squeezes the text, if asked.

#![forbid(unsafe_code)]

mod dialect;
mod minify;
mod names;
mod plan;
mod precision;
mod prepare;
mod usage;
mod write;

use std::fmt;

use cruller_ir::shader::{MOST_SPELLED_PARTS, Mode, Qualifier};
use cruller_ir::{Module, Op, Type};

use crate::dialect::Dialect;
use crate::precision::Precisions;
use crate::usage::Usage;

/// Who will read the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// People: it is laid out in lines, and keeps the source's names.
    #[default]
    Readable,
    /// Only a driver: it is as short as can be, and keeps only the names that the application sees.
    Minified,
}

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    NotAShader,
    /// See [`Mode::SplitTessellation`].
    SplitTessellation,
    /// The op comes from a kernel, or from SPIR-V that says more than GLSL can.
    Unspellable(Op),
    /// See [`MOST_SPELLED_PARTS`]. This function goes past it.
    TooManyParts(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotAShader => out.write_str("only a shader can be written as GLSL"),
            Self::SplitTessellation => out.write_str("GLSL cannot leave the tessellation modes to the control stage"),
            Self::Unspellable(op) => write!(out, "GLSL has no way to say `{op}` of these operands"),
            Self::TooManyParts(function) => {
                write!(out, "`{function}` copies arrays by their elements, over the limit of {MOST_SPELLED_PARTS}")
            }
        }
    }
}

impl std::error::Error for Error {}

/// Writes a shader. The module keeps its meaning and its interface, but its functions and private names change.
pub fn write_shader(module: &mut Module, style: Style) -> Result<String, Error> {
    let shader = module.shader.as_deref().ok_or(Error::NotAShader)?;
    if shader.modes.has(Mode::SplitTessellation) {
        return Err(Error::SplitTessellation);
    }
    let dialect = Dialect::of(shader);
    // SPIR-V may give a binding to a struct of samplers, which GLSL cannot.
    for global in module.globals.values_mut().filter(|global| !global.qualifiers.has(Qualifier::Block)) {
        if let Some(Type::Struct(_)) = module.types.pointee(global.ty).map(|ty| module.types.innermost(ty)) {
            global.qualifiers.remove(Qualifier::Binding);
        }
    }
    let usage = Usage::of(module);
    let mut precisions = Vec::with_capacity(usage.functions.len());
    for &id in &usage.functions {
        let mut function = std::mem::take(&mut module[id]);
        prepare::prepare(&mut function, &module.types, dialect);
        precisions.push(Precisions::settle(&mut function, module, dialect));
        module[id] = function;
    }
    let scope = names::name_globals(module, &usage, style);
    let text = write::write(module, &usage, &precisions, scope, style)?;
    Ok(if style == Style::Minified { minify::squeeze(&text) } else { text })
}
