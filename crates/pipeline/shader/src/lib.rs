//! Checks and optimises shaders: GLSL or SPIR-V in, GLSL or SPIR-V out.
//!
//! It needs no driver and no OpenCL runtime, so it suits a build script:
//!
//! ```no_run
//! use cruller_shader::{Options, Target, compile_file};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let options = Options { target: Target::Spirv, vulkan: true, ..Options::default() };
//! let output = compile_file("shaders/blur.frag", &options)?;
//! std::fs::write(std::env::var("OUT_DIR")? + "/blur.frag.spv", &output.code)?;
//! println!("cargo::rerun-if-changed=shaders/blur.frag");
//! for include in &output.includes {
//!     println!("cargo::rerun-if-changed={}", include.display());
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The same input and options always give the same bytes.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod read;
mod reflect;
mod stats;

use std::fmt;
use std::panic::{UnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use cruller_back_glsl::Style;
pub use cruller_ir::shader::Stage;
use cruller_ir::{Module, try_on_large_stack};
pub use stats::{Counts, Stats};

/// What to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// GLSL, in the source's version and profile.
    #[default]
    Glsl,
    /// SPIR-V, as little-endian words: for OpenGL 4.5, or with [`Options::vulkan`] for Vulkan 1.2.
    Spirv,
    /// Cruller's IR, as text.
    Ir,
}

/// How to read and compile a shader. The default optimises OpenGL's GLSL to GLSL.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to write.
    pub target: Target,
    /// By default it comes from the name: `.vert`, `.tesc`, `.tese`, `.geom`, `.frag` or `.comp`.
    pub stage: Option<Stage>,
    /// The source is Vulkan GLSL, and SPIR-V is for Vulkan.
    pub vulkan: bool,
    /// Macros, each as `NAME` or `NAME=text`.
    pub defines: Vec<String>,
    /// Where to look for `#include` files, after the including file's own folder.
    pub include_dirs: Vec<PathBuf>,
    /// Translate without optimising.
    pub unoptimized: bool,
    /// Write the shortest GLSL, with private names shortened.
    pub minify: bool,
    /// Fill in [`Output::reflection`].
    pub reflect: bool,
    /// Fill in [`Output::stats`].
    pub stats: bool,
}

/// What came of a valid shader.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The compiled shader; empty after [`check`].
    pub code: Vec<u8>,
    /// Ready to print, and empty if there are none.
    pub warnings: String,
    /// The files that `#include` read.
    pub includes: Vec<PathBuf>,
    /// The shader's inputs, outputs, uniforms and blocks, as JSON.
    pub reflection: Option<String>,
    /// How much work the shader did before and after optimisation.
    pub stats: Option<Stats>,
}

/// Why a shader was refused. It displays as a compiler's log, with the file, line and cause of each mistake.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    log: String,
}

impl Error {
    fn about(name: &Path, cause: impl fmt::Display) -> Self {
        Self { log: format!("error: {}: {cause}\n", name.display()) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.log)
    }
}

/// The same as `Display`, so that `unwrap` and `?` in a build script show the log as it is.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.log)
    }
}

impl std::error::Error for Error {}

/// Reads a shader and compiles nothing. `name` is used as in [`compile`].
pub fn check(name: impl AsRef<Path>, source: impl AsRef<[u8]>, options: &Options) -> Result<Output, Error> {
    let (name, source) = (name.as_ref(), source.as_ref());
    guarded(name, || read::read(name, source, options, read::Purpose::Check).map(|(_, output)| output))
}

/// Compiles the shader in a file.
pub fn compile_file(path: impl AsRef<Path>, options: &Options) -> Result<Output, Error> {
    let source = std::fs::read(&path).map_err(|error| Error::about(path.as_ref(), error))?;
    compile(path, source, options)
}

/// Compiles a shader in memory.
///
/// `name` appears in messages, says where `#include` starts looking, and gives the stage. If it ends in `.spv`, the
/// source is SPIR-V.
pub fn compile(name: impl AsRef<Path>, source: impl AsRef<[u8]>, options: &Options) -> Result<Output, Error> {
    let (name, source) = (name.as_ref(), source.as_ref());
    guarded(name, || {
        let (mut module, mut output) = read::read(name, source, options, read::Purpose::Compile)?;
        let before = options.stats.then(|| Counts::of(&module));
        optimize(&mut module, options).map_err(|cause| Error::about(name, cause))?;
        output.stats = before.map(|before| Stats { before, after: Counts::of(&module) });
        output.code = write(&mut module, options).map_err(|cause| Error::about(name, cause))?;
        output.reflection = options.reflect.then(|| reflect::reflect(&module));
        Ok(output)
    })
}

/// Gives room for recursion, and keeps a fault of the compiler's own from stopping the rest of a build.
fn guarded(name: &Path, work: impl FnOnce() -> Result<Output, Error> + UnwindSafe) -> Result<Output, Error> {
    let outcome = try_on_large_stack(|| catch_unwind(work)).map_err(|_| Error::about(name, "out of memory"))?;
    outcome.unwrap_or_else(|_| Err(Error::about(name, "internal error in the compiler")))
}

fn optimize(module: &mut Module, options: &Options) -> Result<(), cruller_opt::TooMuchInlining> {
    if !options.unoptimized {
        cruller_opt::check_inlining(module)?;
        cruller_opt::optimize_shader(module);
    } else if options.target == Target::Glsl {
        // The writer finds expressions and `for` loops in values, not in memory.
        for id in module.functions.keys() {
            let mut function = std::mem::take(&mut module[id]);
            cruller_opt::promote(module, &mut function);
            cruller_opt::remove_dead_code(&mut function);
            module[id] = function;
        }
    }
    Ok(())
}

fn write(module: &mut Module, options: &Options) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let style = if options.minify { Style::Minified } else { Style::Readable };
    Ok(match options.target {
        Target::Glsl => cruller_back_glsl::write_shader(module, style)?.into_bytes(),
        Target::Spirv => cruller_back_spirv::write_shader(module)?,
        Target::Ir => cruller_ir::text::print(module).into_bytes(),
    })
}
