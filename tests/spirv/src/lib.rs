//! The sample programs, and the ways through SPIR-V that the tests take.
//!
//! Each shader in `compute/` and kernel in `kernels/` reads and writes one buffer of [`WORDS`] words, and states in a
//! `// starts:` comment the words that the buffer must start with afterwards. A shader in `stages/` is for Vulkan if
//! its name starts with `vulkan`.

use std::path::{Path, PathBuf};

use cruller_kernel::{Compiled, Options, Source};
use cruller_runtime::{Buffer, Context, Device, NdRange, Program, Queue, QueueOptions};
use cruller_shader::Target;

pub const WORDS: usize = 1024;
/// Every sample runs as one group of this many items.
pub const ITEMS: usize = 32;

pub struct Sample {
    pub path: PathBuf,
    pub text: String,
}

/// The files of one of this package's folders, in order.
pub fn samples(folder: &str) -> Vec<Sample> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| Sample { text: std::fs::read_to_string(&path).unwrap(), path }).collect()
}

/// What the buffer holds before a sample runs: each word's index.
pub fn input() -> Vec<u32> {
    (0..WORDS as u32).collect()
}

impl Sample {
    pub fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    pub fn is_vulkan(&self) -> bool {
        self.name().starts_with("vulkan") || self.path.parent().unwrap().ends_with("compute")
    }

    /// Checks a run's result against the comment.
    pub fn check_start(&self, result: &[u32]) {
        let line = self.text.lines().find_map(|line| line.strip_prefix("// starts:")).unwrap();
        let expected: Vec<u32> = line.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!(result[..expected.len()], expected, "{}", self.name());
    }

    /// Compiles this shader, or with `.spv` for an extension a module made from it.
    pub fn compile(&self, extension: &str, source: &[u8], target: Target, optimizes: bool) -> Vec<u8> {
        let options =
            cruller_shader::Options { target, vulkan: self.is_vulkan(), unoptimized: !optimizes, ..Default::default() };
        cruller_shader::compile(format!("{}{extension}", self.name()), source, &options).unwrap().code
    }

    pub fn to_spirv(&self, optimizes: bool) -> Vec<u8> {
        self.compile("", self.text.as_bytes(), Target::Spirv, optimizes)
    }

    pub fn build(&self) -> Compiled {
        Compiled::build(Source::opencl_c(&self.text), &Options::parse("-cl-std=CL2.0").unwrap()).unwrap()
    }
}

pub fn kernels_to_spirv(program: &Compiled) -> Vec<u8> {
    let kernels: Vec<_> = program.module().kernels().map(|(id, _)| id).collect();
    cruller_kernel::spirv::write(program.module(), &kernels).unwrap()
}

pub fn kernels_from_spirv(module: &[u8]) -> cruller_kernel::Result<Compiled> {
    Compiled::build(Source::spirv(module), &Options::parse("")?)
}

/// Runs the kernel `run` on one of Cruller's devices.
pub fn run_kernel(program: &Compiled, device: &str) -> Vec<u32> {
    let (device, mut words) = (Device::find(device).unwrap(), input());
    let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default()).unwrap();
    let (buffer, kernel) =
        (Buffer::from_slice(&words).unwrap(), Program::load(program).unwrap().kernel("run").unwrap());
    queue.launch(&kernel, &[(&buffer).into()], NdRange::new(&[ITEMS]).with_local(&[ITEMS])).unwrap();
    queue.read(&buffer, 0, &mut words).unwrap();
    words
}
