//! What OpenCL C and GLSL share below the grammar: source files, diagnostics, tokens and the C preprocessor.
//!
//! A front end makes a [`Context`], calls [`preprocess`] with its [`Dialect`], and parses the tokens that come back.
//! Keywords are plain identifiers here; a parser classifies each [`Name`] once and keeps the answer in a [`NameMap`].

#![forbid(unsafe_code)]

mod diagnostic;
mod lexer;
pub mod literal;
mod names;
mod namespace;
mod preprocess;
mod source;
mod token;

pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use lexer::tokenize;
pub use names::{Name, NameMap, Names};
pub use namespace::Namespace;
pub use preprocess::{Dialect, Directive, Options, Preprocessed, Rules, limits, preprocess};
pub use source::{Location, Sources, Span};
pub use token::{Kind, Token};

/// The state of one compilation that outlives the preprocessor.
#[derive(Default)]
pub struct Context {
    pub sources: Sources,
    pub names: Names,
    pub diagnostics: Diagnostics,
}

impl Context {
    /// Every diagnostic so far, as a build log.
    pub fn log(&self) -> String {
        self.diagnostics.render(&self.sources)
    }
}
