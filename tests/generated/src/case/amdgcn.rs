//! Runs the LLVM IR that is written for AMD's GPUs, without one.

use std::fs;
use std::process::Command;

use cruller_kernel::{Compiled, Options, Source};

use super::{BUFFERS, Case, Memory, Result};

const RUNNER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../harness/targets/amdgcn-run");

impl Case {
    fn amdgcn(&self) -> Result<String> {
        let kernels: Vec<_> = self.compiled.module().kernels().map(|(id, _)| id).collect();
        let options = cruller_back_llvm::Options { places_arrays: self.rng.clone().u8(..4) > 0, ..Default::default() };
        Ok(cruller_back_llvm::compile(self.compiled.module(), &kernels, &options)?.text)
    }

    /// Interprets what our reader makes of the text, once the records of the launch are constants in it.
    pub fn through_amdgcn(&self) -> Result<Memory> {
        let (mut text, range) = (self.amdgcn()?, self.range());
        let fields = |ty: &str, values: [u64; 3]| values.map(|value| format!("{ty} {value}")).join(", ");
        let packet = format!("i32 0, {}, i16 0, {}", fields("i16", range.local_size), fields("i32", range.global_size));
        let hidden = format!(
            "{0}, {0}, i32 0, i32 0, i32 0, i32 0, {1}, i16 {2}",
            fields("i32", [0; 3]),
            fields("i64", range.offset),
            range.dimensions
        );
        for (name, record) in [("dispatch", packet), ("implicitarg", hidden)] {
            let types = Vec::from_iter(record.split(", ").filter_map(|field| field.split(' ').next())).join(", ");
            let function = format!("ptr addrspace(4) @llvm.amdgcn.{name}.ptr()");
            let constant = format!("@{name} = addrspace(4) constant <{{ {types} }}> <{{ {record} }}>, align 8");
            let definition = format!("{constant}\ndefine {function} {{\n  ret ptr addrspace(4) @{name}\n}}");
            text = text.replace(&format!("declare {function}"), &definition);
        }
        let again = Compiled::build(Source::llvm(&text), &Options::default())?;
        self.interpret(again.module(), again.module().kernels().next().ok_or("there is no kernel")?.1)
    }

    /// Leaves the meaning of the text to LLVM.
    pub fn with_clang(&self) -> Result<Memory> {
        let (folder, range) = (tempfile::tempdir()?, self.range());
        let files = BUFFERS.iter().copied().zip(&self.memory).chain([("record", &self.values[2])]);
        files.into_iter().try_for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes))?;
        fs::write(folder.path().join("kernel.ll"), self.amdgcn()?)?;
        let sizes = [("local", range.local_size), ("global", range.global_size), ("offset", range.offset)];
        let list = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join(",");
        let word = |bytes: &Vec<u8>| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)).to_string();
        let output = Command::new(RUNNER)
            .current_dir(&folder)
            .args(sizes.map(|(name, sizes)| format!("--{name}={}", list(&sizes[..range.dimensions as usize]))))
            .args(["--optimize", "kernel.ll", "run"])
            .args((0..BUFFERS.len()).map(|parameter| format!("@{}", BUFFERS[self.buffer_of(parameter)])))
            .args(self.values[..2].iter().map(word))
            .arg("@record")
            .output()?;
        if !output.status.success() {
            return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(BUFFERS.iter().map(|name| fs::read(folder.path().join(name))).collect::<std::io::Result<_>>()?)
    }
}
