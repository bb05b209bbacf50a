//! Checks or compiles one shader.

use std::path::Path;

use cruller::shader::{self, Options, Stage};

use crate::Failure;
use crate::request::{Product, Request, Target};

pub fn carry_out(request: &Request, file: &Path, source: &[u8]) -> Result<Product, Failure> {
    let target = match request.target() {
        None | Some(Target::Glsl) => shader::Target::Glsl,
        Some(Target::Spirv) => shader::Target::Spirv,
        Some(Target::Ir) => shader::Target::Ir,
        Some(other) => return Err(Failure::usage_at(file, format!("`{}` is no target for a shader", other.name()))),
    };
    let options = Options {
        target,
        stage: request.value::<String>("stage").and_then(|stage| Stage::from_name(stage)),
        vulkan: request.flag("vulkan"),
        defines: request.values::<String>("define").cloned().collect(),
        include_dirs: request.include_dirs(file).collect(),
        unoptimized: !request.optimizes(),
        minify: request.flag("minify"),
        reflect: request.flag("reflect"),
        stats: request.flag("stats"),
    };
    let run = if request.target().is_some() { shader::compile } else { shader::check };
    let output = run(file, source, &options).map_err(|error| Failure::Invalid(error.to_string()))?;
    let mut messages = output.warnings;
    messages.extend(output.stats.map(|stats| format!("{}: {stats}\n", file.display())));
    Ok(Product { code: output.code, messages, includes: output.includes, reflection: output.reflection })
}
