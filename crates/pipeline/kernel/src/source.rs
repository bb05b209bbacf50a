//! Sources, and the front end that reads each kind.

use std::path::PathBuf;
use std::sync::Arc;

use cruller_ir::Module;

use crate::{Error, Flags, Options, Result};

/// The discriminants are stored in program binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Version 1.2, 2.0 or 3.0, as the options say.
    OpenClC = 0,
    SpirV = 1,
    /// LLVM's text form.
    Llvm = 2,
}

impl Language {
    pub(crate) const ALL: [Self; 3] = [Self::OpenClC, Self::SpirV, Self::Llvm];
}

/// The text or bytes of one translation unit.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// Which front end reads it.
    pub language: Language,
    /// What messages call it. Quoted includes are looked for beside it.
    pub path: &'a str,
    /// The contents, as a file would hold them.
    pub bytes: &'a [u8],
}

/// A source in a form that needs no file or macro, and so gives the same program later and elsewhere.
#[derive(Clone)]
pub(crate) struct Unit {
    pub language: Language,
    pub options: String,
    pub bytes: Arc<[u8]>,
}

/// What a front end makes of a valid source.
pub(crate) struct Translation {
    pub module: Module,
    pub unit: Unit,
    pub needs_uniform_groups: bool,
    pub log: String,
    pub files_read: Vec<PathBuf>,
}

impl<'a> Source<'a> {
    /// OpenCL C that comes from no file.
    pub fn opencl_c(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { language: Language::OpenClC, path: "program.cl", bytes: text.as_ref() }
    }

    /// A SPIR-V module that comes from no file.
    pub fn spirv(bytes: &'a [u8]) -> Self {
        Self { language: Language::SpirV, path: "program.spv", bytes }
    }

    /// LLVM IR text that comes from no file.
    pub fn llvm(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { language: Language::Llvm, path: "program.ll", bytes: text.as_ref() }
    }

    fn read_llvm(self, options: &Options) -> Result<Module> {
        let options = options.for_front_end(false);
        let mut library = cruller_opencl_c::Library::new(&options);
        let module = cruller_front_llvm::read_kernels(self.path, self.bytes, &mut |module, name, types| {
            library.find(module, name, types)
        });
        module.map_err(|error| {
            let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
            Error::Program(format!("error: {}{line}: {}\n", self.path, error.cause))
        })
    }

    /// A `linkable` module keeps all its functions, and may use others that it does not define.
    pub(crate) fn translate(self, options: &Options, linkable: bool) -> Result<Translation> {
        let mut translation = self.read(options, linkable)?;
        for kernel in translation.module.functions.values_mut().filter_map(|function| function.kernel.as_mut()) {
            kernel.flushes_denormals = options.flags.contains(Flags::FLUSH_DENORMALS);
        }
        Ok(translation)
    }

    fn read(self, options: &Options, linkable: bool) -> Result<Translation> {
        let unit = |bytes: &[u8]| Unit { language: self.language, options: options.to_string(), bytes: bytes.into() };
        match self.language {
            Language::OpenClC => {
                let output = cruller_opencl_c::compile(self.path, self.bytes, &options.for_front_end(linkable));
                let Some(module) = output.result else { return Err(Error::Program(output.log)) };
                Ok(Translation {
                    module,
                    unit: unit(output.preprocessed.as_bytes()),
                    needs_uniform_groups: options.needs_uniform_groups(),
                    log: output.log,
                    files_read: output.files_read,
                })
            }
            Language::SpirV | Language::Llvm => Ok(Translation {
                module: match self.language {
                    Language::Llvm => self.read_llvm(options)?,
                    _ => crate::spirv::read(self, options, linkable)?,
                },
                unit: unit(self.bytes),
                needs_uniform_groups: options.flags.contains(Flags::UNIFORM_GROUPS),
                log: String::new(),
                files_read: Vec::new(),
            }),
        }
    }
}
