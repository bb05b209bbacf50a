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

use cruller_ir::{Module, Op};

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
    /// The op comes from a kernel, or from SPIR-V that says more than GLSL can.
    Unspellable(Op),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotAShader => out.write_str("only a shader can be written as GLSL"),
            Self::Unspellable(op) => write!(out, "GLSL has no way to say `{op}` of these operands"),
        }
    }
}

impl std::error::Error for Error {}

/// Writes a shader. The module keeps its meaning and its interface, but its functions and private names change.
pub fn write_shader(module: &mut Module, style: Style) -> Result<String, Error> {
    let dialect = Dialect::of(module.shader.as_deref().ok_or(Error::NotAShader)?);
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
