//! What the user asked to have done to each file, and which half of the compiler does it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::builder::PossibleValue;
use clap::{ArgMatches, ValueEnum};

use crate::Failure;

pub const STAGES: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Glsl,
    Spirv,
    X86_64,
    Ptx,
    Gen9,
    Zebin,
    Llvm,
    Amdgcn,
    Ir,
}

/// In the order of the variants: the name on the command line, what `--out-dir` adds to a file's name, and the help.
const TARGETS: [(Target, &str, &str, &str); 9] = [
    (Target::Glsl, "glsl", "", "A shader, in the source's version"),
    (Target::Spirv, "spirv", ".spv", "A shader for OpenGL or Vulkan, or kernels for any OpenCL driver"),
    (Target::X86_64, "x86-64", ".s", "Kernels as assembly, for reading"),
    (Target::Ptx, "ptx", ".ptx", "Kernels for NVIDIA GPUs"),
    (Target::Gen9, "gen9", ".krn", "One kernel's machine code for Intel Gen9 GPUs"),
    (Target::Zebin, "zebin", ".zebin", "Kernels for Intel Gen9 GPUs, in Intel's container"),
    (Target::Llvm, "llvm", ".ll", "Kernels as LLVM IR for AMD GPUs, with private arrays left to LLVM"),
    (Target::Amdgcn, "amdgcn", ".amdgcn.ll", "The same, with private arrays placed"),
    (Target::Ir, "ir", ".ir", "Cruller's IR: with -O0, as the front end gives it"),
];

impl Target {
    pub fn name(self) -> &'static str {
        TARGETS[self as usize].1
    }

    pub fn suffix(self) -> &'static str {
        TARGETS[self as usize].2
    }
}

impl ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Target>> = LazyLock::new(|| TARGETS.iter().map(|row| row.0).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()).help(TARGETS[*self as usize].3))
    }
}

/// The flags of `check` or `compile`.
pub struct Request<'a> {
    arguments: &'a ArgMatches,
}

/// What came of one valid file.
#[derive(Default)]
pub struct Product {
    pub code: Vec<u8>,
    /// Warnings and statistics, for standard error.
    pub messages: String,
    pub includes: Vec<PathBuf>,
    pub reflection: Option<String>,
}

impl<'a> Request<'a> {
    pub fn new(arguments: &'a ArgMatches) -> Self {
        Self { arguments }
    }

    /// The value of an option. One that this subcommand lacks has none.
    pub fn value<T: Clone + Send + Sync + 'static>(&self, name: &str) -> Option<&'a T> {
        self.arguments.try_get_one(name).ok().flatten()
    }

    pub fn values<T: Clone + Send + Sync + 'static>(&self, name: &str) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.arguments.get_many(name).into_iter().flatten()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.value(name) == Some(&true)
    }

    /// There is none when only checking.
    pub fn target(&self) -> Option<Target> {
        self.value("target").copied()
    }

    pub fn optimizes(&self) -> bool {
        self.value::<String>("level").is_none_or(|level| level != "0")
    }

    /// Those of `-I`. The front ends find a file's own folder from its name, but only if that is UTF-8.
    pub fn include_dirs(&self, file: &Path) -> impl Iterator<Item = PathBuf> {
        let own = file.to_str().is_none().then(|| file.with_file_name(""));
        own.into_iter().chain(self.values::<PathBuf>("include").cloned())
    }

    /// Checks or compiles one file.
    pub fn carry_out(&self, file: &Path) -> Result<Product, Failure> {
        let source = read_source(file)?;
        let stage = self.value::<String>("stage").map(String::as_str);
        match stage.or(extension(file).as_deref()) {
            #[cfg(feature = "kernels")]
            Some("spv") if cruller::kernel::spirv::holds_kernels(&source) => {
                crate::kernel::carry_out(self, file, &source)
            }
            #[cfg(feature = "kernels")]
            Some("cl" | "ll") => crate::kernel::carry_out(self, file, &source),
            #[cfg(feature = "shaders")]
            Some(extension) if extension == "spv" || STAGES.contains(&extension) => {
                crate::shader::carry_out(self, file, &source)
            }
            _ => Err(Failure::usage_at(
                file,
                "the name must end in .cl, .ll, .spv or a shader's stage, such as .frag; or give the stage with --stage",
            )),
        }
    }
}

/// In small letters.
pub fn extension(file: &Path) -> Option<String> {
    Some(file.extension()?.to_str()?.to_ascii_lowercase())
}

pub fn read_source(file: &Path) -> Result<Vec<u8>, Failure> {
    std::fs::read(file).map_err(|error| Failure::usage_at(file, error))
}
