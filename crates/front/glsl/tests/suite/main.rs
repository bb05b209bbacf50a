//! The GLSL front end, from source to top IR or to errors.

mod files;
mod inputs;

use std::path::{Path, PathBuf};

use cruller_front_glsl::{Options, Output, compile};
use cruller_ir::shader::Stage;
use cruller_ir::{on_large_stack, verify};

/// The path and text of each file in a folder beside this one.
fn shaders(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let read = |path: PathBuf| std::fs::read_to_string(&path).map(|source| (path, source)).unwrap();
    let mut shaders: Vec<_> = entries.map(|entry| read(entry.unwrap().path())).collect();
    assert!(!shaders.is_empty());
    shaders.sort();
    shaders
}

/// The name gives the stage, and Vulkan's dialect if it starts with `vulkan`. Any IR that comes out is verified.
fn read(path: impl AsRef<Path>, source: &[u8]) -> Output {
    let path = path.as_ref();
    let stage = Stage::from_name(path.extension().unwrap().to_str().unwrap()).unwrap();
    let name = path.file_name().unwrap().to_str().unwrap();
    let options = Options { vulkan: name.starts_with("vulkan"), ..Options::default() };
    on_large_stack(|| {
        let output = compile(name, source, stage, &options);
        output.module.iter().for_each(|module| verify(module).unwrap());
        output
    })
}
