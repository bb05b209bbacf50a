//! Reads GLSL (desktop 1.10 to 4.60, ES 1.00 to 3.20, and Vulkan's dialect) and makes top IR.
//!
//! 1. The shared preprocessor runs, and `directive` settles the version and extensions.
//! 2. `parse` knows the grammar and hands each construct to `check`, which knows the rules. It resolves names and
//!    overloads, spells out conversions, and folds constants, leaving a `tree` whose operators are the IR's ops.
//! 3. `lower` turns the functions that `main` can reach into IR. By then every array has its length.
//!
//! Nothing is set up for a compilation: a keyword, or a function or variable from the `builtin` tables, is looked up
//! when a shader first names it.
//!
//! ```
//! use cruller_front_glsl::{Options, compile};
//! use cruller_ir::shader::Stage;
//!
//! let source = b"#version 330\nin vec2 uv; out vec4 color; void main() { color = uv.xyzw; }";
//! let output = compile("blur.frag", source, Stage::Fragment, &Options::default());
//! assert!(output.module.is_none());
//! assert!(output.log.contains("`vec2` has no component `z`") && output.log.contains("blur.frag:2"));
//! ```

#![forbid(unsafe_code)]

/// Reports an error through a checker, and gives up on the construct.
macro_rules! bail {
    ($checker:expr, $span:expr, $($message:tt)*) => {{
        let (span, message) = ($span, format!($($message)*));
        return Err($checker.error(span, message));
    }};
}

/// Bails out unless a condition holds.
macro_rules! ensure {
    ($checker:expr, $condition:expr, $($rest:tt)*) => {
        if !$condition {
            bail!($checker, $($rest)*)
        }
    };
}

mod builtin;
mod check;
mod directive;
mod language;
mod lower;
mod parse;
mod tree;
mod types;

use std::path::PathBuf;

use cruller_ir::Module;
use cruller_ir::shader::Stage;
use cruller_syntax::Context;
pub use cruller_syntax::Options as PreprocessorOptions;

/// A shader past one of these is refused. Compiling one that comes near them takes a stack of several megabytes.
pub mod limits {
    /// Statements, parentheses and initialiser lists inside each other. An `else if` does not nest.
    pub const NESTING: u32 = 256;
    /// Operations that each take the result of the one before, as in a long sum.
    pub const EXPRESSION_DEPTH: u16 = 10_000;
    /// Arrays and structures inside each other.
    pub const TYPE_DEPTH: u32 = 64;
    /// Scalars in one object.
    pub const COMPONENTS: u32 = 1 << 28;
    /// Members of a type, counted through its structures.
    pub const MEMBERS: u32 = 1 << 16;
    /// Scalars in all the arrays and structures that `==` compares.
    pub const COMPARED_COMPONENTS: u32 = 1 << 17;
    /// Scalars in all constant expressions together.
    pub const CONSTANT_COMPONENTS: usize = 1 << 24;
    /// Functions with one name.
    pub const OVERLOADS: usize = 1024;
    /// Operations in an array length that depends on specialisation constants.
    pub const FORMULA_OPERATIONS: u32 = 1024;
    /// Different array lengths that depend on specialisation constants.
    pub const FORMULAS: usize = 1024;
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Read the dialect of `GL_KHR_vulkan_glsl`.
    pub vulkan: bool,
    pub preprocessor: PreprocessorOptions,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if the shader is invalid. A shader without `main` is valid, and keeps all of its functions.
    pub module: Option<Module>,
    /// Whether globals have initialisers that are not constant, and no `main` to run them in. The module lacks them.
    pub lacks_initializers: bool,
    /// The errors and warnings, each with its source line.
    pub log: String,
    /// The files that `#include` read, each once.
    pub included: Vec<PathBuf>,
}

/// Compiles `source`, which the user knows as `path`.
pub fn compile(path: &str, source: &[u8], stage: Stage, options: &Options) -> Output {
    let mut context = Context::default();
    let mut header = directive::Header::new(stage, options.vulkan);
    let input = cruller_syntax::preprocess(&mut context, path, source, &options.preprocessor, &mut header);
    let (mut module, mut lacks_initializers) = (None, false);
    if !context.diagnostics.has_errors() {
        let checker = check::Checker::new(&mut context, header.language, header.shader);
        let program = parse::translation_unit(checker, &input, &header.changes);
        lacks_initializers = program.main.is_none() && !program.prologue.is_empty();
        module = (!context.diagnostics.has_errors()).then(|| lower::lower(program, &context));
    }
    Output { module, lacks_initializers, log: context.log(), included: input.files_read }
}
