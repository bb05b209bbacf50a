//! Tests of the OpenCL C front end.

mod diagnostics;
mod files;
mod interface;
mod library;
mod programs;

use std::path::{Path, PathBuf};

use cruller_ir::{Module, on_large_stack, verify};
use cruller_opencl_c::{Options, Output, Version, compile};

/// Compiles, and verifies what comes out.
fn build(source: impl AsRef<[u8]> + Sync, options: &Options) -> Output<Module> {
    on_large_stack(|| {
        let output = compile("test.cl", source.as_ref(), options);
        if let Some(Err(error)) = output.result.as_ref().map(verify) {
            panic!("{error}");
        }
        output
    })
}

/// Each file in a folder of `tests`, with its text and its options. A name that ends in `_3` asks for OpenCL C 3.0.
fn files_in(folder: &str) -> Vec<(PathBuf, String, Options)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    let load = |path: PathBuf| {
        let version = if path.to_string_lossy().ends_with("_3.cl") { Version::V3_0 } else { Version::V1_2 };
        (path.clone(), std::fs::read_to_string(path).unwrap(), Options { version, ..Options::default() })
    };
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| load(entry.unwrap().path())).collect();
    assert!(!files.is_empty());
    files
}
