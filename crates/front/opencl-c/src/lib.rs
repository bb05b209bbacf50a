//! The front end for OpenCL C 1.2, 2.0 and 3.0.
//!
//! ```
//! let source = b"kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }";
//! let output = cruller_opencl_c::compile("twice.cl", source, &Default::default());
//! assert_eq!(output.log, "");
//! assert_eq!(output.result.unwrap().kernels().count(), 1);
//! ```
//!
//! `parse` follows the grammar, and has `check` build each expression as it goes, so one pass over the tokens gives a
//! typed `tree` with every conversion spelled out and constants folded. `lower` then turns into IR only what kernels
//! can reach, and the text of a builtin is parsed only when lowering meets a call to it.
//!
//! Both recurse as deeply as [`limits`] lets a program nest, so call them [on a large stack](cruller_ir::on_large_stack).

#![forbid(unsafe_code)]

mod check;
mod constant;
mod lower;
mod options;
mod parse;
mod predefined;
mod tree;
mod types;

use std::path::PathBuf;

pub use cruller_builtins as builtins;
use cruller_builtins::Instance;
use cruller_ir::{FunctionId, Module};
use cruller_syntax::{Context, Preprocessed};

use crate::lower::Lowering;
pub use crate::options::{EXTENSIONS, FEATURES, Options, Version, limits};
use crate::parse::Parser;

/// What a compilation gives.
pub struct Output<T> {
    /// None if there were errors.
    pub result: Option<T>,
    /// Errors and warnings, each with its line and a caret.
    pub log: String,
    /// The headers that were read from disk.
    pub files_read: Vec<PathBuf>,
    /// From [`compile`], the text that [`preprocess`] gives: the headers may be gone by the time that it is wanted.
    pub preprocessed: String,
}

impl<T> Output<T> {
    fn new(result: T, context: &Context, files_read: Vec<PathBuf>) -> Self {
        let result = (!context.diagnostics.has_errors()).then_some(result);
        Self { result, log: context.log(), files_read, preprocessed: String::new() }
    }
}

/// Translates `source`, which the user knows as `path`, to top IR.
pub fn compile(path: &str, source: &[u8], options: &Options) -> Output<Module> {
    let (context, preprocessed) = tokenize(path, source, options);
    let (text, Preprocessed { tokens, directives, files_read }) = (preprocessed.print(&context), preprocessed);
    let mut parser = Parser::new(context, options, tokens, &directives);
    let mut module = Module::default();
    if !parser.context.diagnostics.has_errors() {
        parser.translation_unit();
    }
    if !parser.context.diagnostics.has_errors() {
        Lowering::default().program(&mut parser, &mut module);
    }
    Output { preprocessed: text, ..Output::new(module, &parser.context, files_read) }
}

/// Gives text that needs no header or macro, and that compiles to the same module under the same options.
pub fn preprocess(path: &str, source: &[u8], options: &Options) -> Output<String> {
    let (context, preprocessed) = tokenize(path, source, options);
    Output::new(preprocessed.print(&context), &context, preprocessed.files_read)
}

fn tokenize(path: &str, source: &[u8], options: &Options) -> (Context, Preprocessed) {
    let mut context = Context::default();
    context.diagnostics.ignore_warnings = options.ignore_warnings;
    context.diagnostics.warnings_are_errors = options.warnings_are_errors;
    let dialect = &mut predefined::OpenClC(options);
    let preprocessed = cruller_syntax::preprocess(&mut context, path, source, &options.preprocessor, dialect);
    (context, preprocessed)
}

/// Adds builtins to a module that another front end is making. Use one for each module.
pub struct Library<'a> {
    parser: Parser<'a>,
    lowering: Lowering,
}

impl<'a> Library<'a> {
    /// Of the options, only those for fast maths matter.
    pub fn new(options: &'a Options) -> Self {
        Self { parser: Parser::new(Context::default(), options, Vec::new(), &[]), lowering: Lowering::default() }
    }

    /// The function that a call of `name` with arguments of these types means, as [`Self::define`] gives it. The caller
    /// converts any argument whose type is not that of its parameter. An error says why no overload fits.
    pub fn find(
        &mut self,
        module: &mut Module,
        name: &str,
        arguments: &[builtins::Type],
    ) -> Result<FunctionId, String> {
        let instance = builtins::resolve(name, arguments, self.parser.options.for_builtins());
        self.define(module, instance.map_err(|mismatch| mismatch.message)?)
    }

    /// The function for `instance`, which is added with everything that it calls the first time. An image is a
    /// constant pointer, and a sampler or event is an `i32`. An error is a fault in the library, given as a log.
    pub fn define(&mut self, module: &mut Module, instance: Instance) -> Result<FunctionId, String> {
        let function = self.parser.builtin(instance);
        let id = self.lowering.with_callees(&mut self.parser, module, function);
        if self.parser.context.diagnostics.has_errors() { Err(self.parser.context.log()) } else { Ok(id) }
    }
}
