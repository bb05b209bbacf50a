//! Chooses the front end for a source, and runs it.

use std::path::Path;

use cruller_ir::Module;

use crate::{Error, Options, Output, Stage};

/// The shader's IR, and an output that holds its warnings and includes.
pub fn read(name: &Path, _source: &[u8], options: &Options) -> Result<(Module, Output), Error> {
    let extension = name.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let Some(_stage) = options.stage.or(Stage::from_name(extension)) else {
        return Err(Error::about(name, "the name does not tell the shader's stage"));
    };
    Err(Error::about(name, "the GLSL front end is not built yet"))
}
