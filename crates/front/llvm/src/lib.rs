//! Reads kernels in LLVM's text form, from LLVM 3.0 to today's, for the targets SPIR, NVPTX and AMDGCN.
//!
//! [`tokens`] splits the text into statements and [`index`] sorts them by name. Nothing else is parsed until a kernel
//! uses it, and there is no syntax tree: [`kernel`] starts from each entry point, and [`flow`] reads a function block
//! by block straight into the IR. Nothing is trusted: damaged text gives an [`Error`], at the latest from the verifier.
//!
//! It recurses as deeply as types and calls nest, so call it [on a large stack](cruller_ir::on_large_stack).
#![forbid(unsafe_code)]

/// Returns an error with a formatted cause.
macro_rules! refuse {
    ($($cause:tt)*) => { return Err($crate::Error::from(format!($($cause)*))) };
}

mod arithmetic;
mod body;
mod calls;
mod composites;
mod flow;
mod globals;
mod index;
mod intrinsics;
mod kernel;
mod mangling;
mod memory;
mod reader;
mod target;
mod tokens;
mod types;

use std::fmt;

use cruller_builtins::FindBuiltin;
use cruller_ir::Module;

/// Reads the kernels of the file at `path`, and what they use.
pub fn read_kernels(path: &str, bytes: &[u8], library: FindBuiltin) -> Result<Module> {
    if bytes.starts_with(b"BC\xc0\xde") {
        refuse!("bitcode is not supported; turn it into text with `llvm-dis`");
    }
    let text = String::from_utf8_lossy(bytes);
    let tokens = tokens::lex(text.trim_start_matches('\u{feff}'))?;
    let statements = tokens::statements(&tokens);
    let index = index::Index::new(&statements)?;
    let mut reader = reader::Reader::new(&index, target::Target::new(&index, &tokens)?, library);
    reader.module.files.push(path.into());
    for name in index.kernels(&tokens) {
        reader.kernel(name).map_err(|error| error.on(index.functions[name].header))?;
    }
    reader.initialize_globals()?;
    cruller_ir::verify(&reader.module).map_err(|error| format!("the module is not valid: {}", error.message))?;
    Ok(reader.module)
}

/// Why a file was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Counted from 1. A fault of the whole file has none.
    pub line: Option<u32>,
    /// What is wrong or unsupported.
    pub cause: String,
}

type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Blames this statement, unless one that it led to is blamed already.
    fn on(self, statement: tokens::Cursor) -> Self {
        Self { line: self.line.or(Some(statement.peek().line)), ..self }
    }
}

impl From<String> for Error {
    fn from(cause: String) -> Self {
        Self { line: None, cause }
    }
}

impl From<&str> for Error {
    fn from(cause: &str) -> Self {
        cause.to_owned().into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.line.iter().try_for_each(|line| write!(out, "line {line}: "))?;
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
