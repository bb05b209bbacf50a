//! Chooses the front end for a source, and runs it.

use std::path::Path;

use cruller_front_glsl as glsl;
use cruller_ir::Module;

use crate::{Error, Options, Output, Stage};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Compile,
}

/// The shader's IR, and an output that holds its warnings and includes.
pub fn read(name: &Path, source: &[u8], options: &Options, purpose: Purpose) -> Result<(Module, Output), Error> {
    let extension = name.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let extension = &*extension.to_ascii_lowercase();
    if extension == "spv" {
        let module = cruller_front_spirv::read_shader(source, options.stage, options.vulkan);
        return Ok((module.map_err(|cause| Error::about(name, cause))?, Output::default()));
    }
    let Some(stage) = options.stage.or(Stage::from_name(extension)) else {
        return Err(Error::about(name, "the name does not tell the shader's stage"));
    };
    let preprocessor = glsl::PreprocessorOptions {
        defines: options.defines.clone(),
        include_dirs: options.include_dirs.clone(),
        ..Default::default()
    };
    let options = glsl::Options { vulkan: options.vulkan, preprocessor };
    let glsl::Output { module, lacks_initializers, log, included } =
        glsl::compile(&name.to_string_lossy(), source, stage, &options);
    match module {
        Some(_) if lacks_initializers && purpose == Purpose::Compile => {
            Err(Error::about(name, "a global whose initialiser is not constant must be in the file that has `main`"))
        }
        Some(module) => Ok((module, Output { warnings: log, includes: included, ..Output::default() })),
        None => Err(Error { log }),
    }
}
