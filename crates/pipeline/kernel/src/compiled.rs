//! Programs that have been through the front end: building, compiling, linking and loading them.

use std::path::PathBuf;
use std::sync::Arc;

use cruller_ir::Module;

use crate::source::{Translation, Unit};
use crate::{Error, Flags, Options, Result, Source, binary, guarded, link};

/// What can be done with a program. The discriminants are stored in program binaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Its kernels can run.
    Executable = 0,
    /// One source, to be linked.
    Object = 1,
    /// Several objects, to be linked again.
    Library = 2,
}

/// A valid program, as top IR.
#[derive(Clone)]
pub struct Compiled {
    form: Form,
    module: Arc<Module>,
    units: Vec<Unit>,
    needs_uniform_groups: bool,
    log: String,
    files_read: Vec<PathBuf>,
}

impl Compiled {
    /// Makes an executable of one source.
    pub fn build(source: Source, options: &Options) -> Result<Self> {
        guarded(|| Self::translate(source, options, Form::Executable))
    }

    /// Makes an object, which may use what others define.
    pub fn compile(source: Source, options: &Options) -> Result<Self> {
        guarded(|| Self::translate(source, options, Form::Object))
    }

    /// Joins objects and libraries into an executable or, given `-create-library`, a library.
    pub fn link(parts: &[&Self], options: &Options) -> Result<Self> {
        let form = if options.flags.contains(Flags::CREATE_LIBRARY) { Form::Library } else { Form::Executable };
        guarded(|| Self::join(parts, form))
    }

    /// Loads what [`Self::binary`] gave, in this release or an earlier one.
    pub fn from_binary(bytes: &[u8]) -> Result<Self> {
        let (form, units) = binary::read(bytes)?;
        let translate = |unit: &Unit, form| {
            let mut options = Options::parse(&unit.options)?;
            // A warning that a later release adds must not turn into an error.
            options.flags |= Flags::IGNORE_WARNINGS;
            options.preprocessor.ignores_disk = true;
            Self::translate(Source { language: unit.language, ..Source::opencl_c(&unit.bytes) }, &options, form)
        };
        let load = || match &units[..] {
            [unit] => translate(unit, form),
            _ => {
                let objects = units.iter().map(|unit| translate(unit, Form::Object)).collect::<Result<Vec<_>>>()?;
                Self::join(&Vec::from_iter(&objects), form)
            }
        };
        match guarded(load) {
            Ok(loaded) => Ok(Self { units, ..loaded }),
            Err(Error::OutOfMemory) => Err(Error::OutOfMemory),
            Err(error) => Err(Error::Binary(format!("the binary's program is invalid\n{error}"))),
        }
    }

    fn translate(source: Source, options: &Options, form: Form) -> Result<Self> {
        let Translation { module, unit, needs_uniform_groups, log, files_read } =
            source.translate(options, form != Form::Executable)?;
        Ok(Self {
            form,
            module: within_limits(module, form)?,
            units: vec![unit],
            needs_uniform_groups,
            log,
            files_read,
        })
    }

    fn join(parts: &[&Self], form: Form) -> Result<Self> {
        let modules = Vec::from_iter(parts.iter().map(|part| &*part.module));
        let mut with_kernels = parts.iter().filter(|part| part.module.kernels().next().is_some());
        Ok(Self {
            form,
            module: within_limits(link::link(&modules, form == Form::Executable)?, form)?,
            units: parts.iter().flat_map(|part| part.units.iter().cloned()).collect(),
            needs_uniform_groups: with_kernels.any(|part| part.needs_uniform_groups),
            log: String::new(),
            files_read: Vec::new(),
        })
    }

    /// Bytes that every later release can load. They hold the options and the preprocessed sources, not the IR.
    pub fn binary(&self) -> Vec<u8> {
        binary::write(self.form, &self.units)
    }

    /// Whether it can run, or must be linked first.
    pub fn form(&self) -> Form {
        self.form
    }

    /// All its functions and variables.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// Whether every launch's local size must divide its global size.
    pub fn needs_uniform_groups(&self) -> bool {
        self.needs_uniform_groups
    }

    /// The warnings, each with its line and a caret.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The headers that were read from disk.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }
}

/// Inlining waits for the first launch, but only a build has a log in which to refuse it.
fn within_limits(module: Module, form: Form) -> Result<Arc<Module>> {
    if form == Form::Executable {
        cruller_opt::check_inlining(&module).map_err(|error| Error::Program(format!("error: {error}\n")))?;
    }
    Ok(Arc::new(module))
}
