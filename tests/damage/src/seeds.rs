//! Inputs for each reader, made from the source files of the project's tests.

use std::path::{Path, PathBuf};

use cruller_ir::shader::Stage;
use cruller_ir::text;
use cruller_kernel::{Compiled, Options, Source};
use cruller_shader::Target;

use crate::check::{build, shader_options};

const FOLDERS: [&str; 6] =
    ["crates/cruller/tests", "crates/front", "crates/pipeline/shader/tests", "examples", "harness", "tests"];

/// The macro that the OpenCL C front end's test programs expect.
const CHECK: &str = "#define CHECK(...) (void)(__VA_ARGS__)";

/// The path and contents of each file with this extension, in order.
fn files(extension: &str) -> Vec<(PathBuf, String)> {
    files_in(&FOLDERS, extension)
}

fn files_in(folders: &[&str], extension: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut unvisited, mut found) = (Vec::from_iter(folders.iter().map(PathBuf::from)), Vec::new());
    while let Some(path) = unvisited.pop() {
        if let Ok(entries) = root.join(&path).read_dir() {
            unvisited.extend(entries.map(|entry| path.join(entry.unwrap().file_name())));
        } else if path.extension().is_some_and(|it| it == extension) {
            found.push((path.clone(), String::from_utf8_lossy(&std::fs::read(root.join(path)).unwrap()).into()));
        }
    }
    found.sort();
    found
}

/// The strings in the Rust of these folders, and all their OpenCL C.
pub fn vocabulary(folders: &[&str]) -> String {
    let strings = |(_, text): (PathBuf, String)| Vec::from_iter(text.split('"').skip(1).step_by(2)).join(" ");
    files_in(folders, "rs")
        .into_iter()
        .map(strings)
        .chain(files_in(folders, "cl").into_iter().map(|it| code(&it.1)))
        .collect()
}

/// Each line without its `//` comment, where damage would be wasted.
fn code(text: &str) -> String {
    text.lines().flat_map(|line| [line.split("//").next().unwrap_or_default(), "\n"]).collect()
}

pub fn preprocessor() -> Vec<Vec<u8>> {
    let with_macros = ["cl", "vert", "frag"].into_iter().flat_map(files).filter(|(_, text)| text.contains("#define"));
    let texts = files("h").into_iter().chain(with_macros).map(|(_, text)| text);
    texts.flat_map(|text| [format!("// glsl\n{text}").into(), text.into()]).collect()
}

pub fn opencl_c() -> Vec<Vec<u8>> {
    let seed = |(path, text): (PathBuf, String)| {
        let is_recent = path.to_string_lossy().ends_with("_3.cl") || path.starts_with("tests/spirv");
        let version = if is_recent || text.contains("-cl-std") { "-cl-std=CL3.0" } else { "" };
        format!("// {version}\n{CHECK}\n{}", code(&text)).into()
    };
    files("cl").into_iter().map(seed).collect()
}

pub fn glsl() -> Vec<Vec<u8>> {
    let seeds = |stage: &Stage| {
        let stage = stage.name();
        files(stage).into_iter().map(move |(path, text)| {
            let is_vulkan = path.to_string_lossy().contains("/vulkan") || path.starts_with("tests/spirv/compute");
            format!("// {stage} {}\n{}", if is_vulkan { "vulkan" } else { "" }, code(&text)).into()
        })
    };
    Stage::ALL.iter().flat_map(seeds).collect()
}

pub fn llvm() -> Vec<Vec<u8>> {
    files("ll").into_iter().map(|(_, text)| text.into()).collect()
}

fn programs() -> impl Iterator<Item = Compiled> {
    opencl_c().into_iter().filter_map(|source| build(Source::opencl_c(&source)).ok())
}

/// Each valid shader for a target, as the front end leaves it.
fn shaders(target: Target) -> impl Iterator<Item = Vec<u8>> {
    glsl().into_iter().filter_map(move |source| {
        let options = cruller_shader::Options { target, unoptimized: true, ..shader_options(&source) };
        Some(cruller_shader::compile("seed", source, &options).ok()?.code)
    })
}

pub fn spirv() -> Vec<Vec<u8>> {
    let write = |program: Compiled| {
        let first = Vec::from_iter(program.module().kernels().map(|(id, _)| id).take(1));
        cruller_kernel::spirv::write(program.module(), &first).ok()
    };
    programs().filter_map(write).chain(shaders(Target::Spirv)).collect()
}

pub fn ir() -> Vec<Vec<u8>> {
    let kept = files("ir").into_iter().map(|(_, text)| text.into());
    programs().map(|program| text::print(program.module()).into()).chain(shaders(Target::Ir)).chain(kept).collect()
}

/// A binary of each form, and of each language. The other readers see to what is inside.
pub fn binary() -> Vec<Vec<u8>> {
    let object = |source| Compiled::compile(source, &Options::parse("-cl-std=CL2.0 -Werror").unwrap()).unwrap();
    let caller = object(Source::opencl_c("extern int n; int f(int); kernel void k(global int *p) { *p = f(n); }"));
    let callee = object(Source::opencl_c("int n = 2; global int *constant m = &n; int f(int x) { return x * *m; }"));
    let link = |options| Compiled::link(&[&caller, &callee], &Options::parse(options).unwrap()).unwrap();
    let (library, executable) = (link("-create-library"), link(""));
    let first = programs().next().unwrap();
    let spirv = cruller_kernel::spirv::write(first.module(), &[first.module().kernels().next().unwrap().0]).unwrap();
    let others = [object(Source::spirv(&spirv)), build(Source::llvm(&llvm()[0])).unwrap()];
    [&caller, &library, &executable].into_iter().chain(&others).map(Compiled::binary).collect()
}
