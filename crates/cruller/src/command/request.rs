//! What the user asked to have done to each file, and which half of the compiler does it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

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

impl Target {
    /// The name on the command line, and what `--out-dir` adds to a file's name.
    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            Self::Glsl => ("glsl", ""),
            Self::Spirv => ("spirv", ".spv"),
            Self::X86_64 => ("x86-64", ".s"),
            Self::Ptx => ("ptx", ".ptx"),
            Self::Gen9 => ("gen9", ".krn"),
            Self::Zebin => ("zebin", ".zebin"),
            Self::Llvm => ("llvm", ".ll"),
            Self::Amdgcn => ("amdgcn", ".amdgcn.ll"),
            Self::Ir => ("ir", ".ir"),
        }
    }

    pub fn name(self) -> &'static str {
        self.spelling().0
    }

    pub fn suffix(self) -> &'static str {
        self.spelling().1
    }
}

impl ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Glsl, Self::Spirv, Self::X86_64, Self::Ptx, Self::Gen9, Self::Zebin, Self::Llvm, Self::Amdgcn, Self::Ir]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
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

    /// Checks or compiles one file.
    pub fn carry_out(&self, file: &Path) -> Result<Product, Failure> {
        let source = std::fs::read(file).map_err(|error| Failure::usage(format!("{}: {error}", file.display())))?;
        let stage = self.value::<String>("stage").map(String::as_str);
        match stage.or(file.extension().and_then(OsStr::to_str)) {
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
            _ => Err(Failure::usage(format!(
                "{}: the name does not end in that of a language this program reads; give a shader's with --stage",
                file.display()
            ))),
        }
    }
}
