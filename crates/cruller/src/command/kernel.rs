//! Checks or compiles one program of kernels.

use std::path::Path;

use cruller::kernel::{self, Compiled, Options, Source, cpu, guarded};
use cruller_ir::{FunctionId, Module, text};

use crate::request::{Product, Request, Target, extension};
use crate::{Failure, gen9, llvm, ptx, x86};

impl From<kernel::Error> for Failure {
    fn from(error: kernel::Error) -> Self {
        match error {
            kernel::Error::Options(_) => Self::Usage(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

/// Runs the front end, with the request's options.
pub fn build(request: &Request, file: &Path, bytes: &[u8]) -> Result<Compiled, Failure> {
    let mut options = Options::parse(request.value::<String>("options").map_or("", String::as_str))?;
    options.preprocessor.defines.extend(request.values::<String>("define").cloned());
    options.preprocessor.include_dirs.extend(request.include_dirs(file));
    let source = match extension(file).as_deref() {
        Some("spv") => Source::spirv(bytes),
        Some("ll") => Source::llvm(bytes),
        _ => Source::opencl_c(bytes),
    };
    Ok(Compiled::build(Source { path: &file.to_string_lossy(), ..source }, &options)?)
}

/// The kernel that `--kernel` names, or else all of them.
pub fn chosen(request: &Request, file: &Path, module: &Module) -> Result<Vec<FunctionId>, Failure> {
    let wanted = request.value::<String>("kernel");
    let matching = module.kernels().filter(|(_, function)| wanted.is_none_or(|name| function.name == *name));
    match (matching.map(|(id, _)| id).collect::<Vec<_>>(), wanted) {
        (none, Some(name)) if none.is_empty() => {
            Err(Failure::usage(format!("{} has no kernel `{name}`; it has {}", file.display(), names(module))))
        }
        (kernels, _) => Ok(kernels),
    }
}

/// A program's kernels, for a message.
pub fn names(module: &Module) -> String {
    let names: Vec<String> = module.kernels().map(|(_, function)| format!("`{}`", function.name)).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

pub fn carry_out(request: &Request, file: &Path, source: &[u8]) -> Result<Product, Failure> {
    let program = build(request, file, source)?;
    let module = program.module();
    let kernels = chosen(request, file, module)?;
    let mut messages = program.log().to_owned();
    let explanation = request.flag("explain").then_some(&mut messages);
    let code = match request.target() {
        None => Vec::new(),
        Some(Target::Ir) if !request.optimizes() => text::print(module).into(),
        Some(Target::Ir) => {
            let print = |&kernel: &FunctionId| text::print(&cpu::to_scalars(module, kernel));
            guarded(|| Ok(Vec::from_iter(kernels.iter().map(print)).join("\n")))?.into()
        }
        Some(Target::Spirv) => kernel::spirv::write(module, &kernels)?,
        Some(Target::X86_64) => x86::code(request, module, &kernels, &mut messages)?,
        Some(Target::Ptx) => {
            let local = request.value::<Vec<usize>>("local").map(Vec::as_slice);
            ptx::code(file, module, &kernels, local, explanation)?
        }
        Some(target @ (Target::Gen9 | Target::Zebin)) => {
            gen9::code(file, module, &kernels, target == Target::Gen9, explanation)?
        }
        Some(Target::Llvm | Target::Amdgcn) => llvm::code(request, file, module, &kernels, &mut messages)?,
        Some(Target::Glsl) => return Err(Failure::usage_at(file, "`glsl` is no target for a kernel")),
    };
    // These two have nothing of their own to explain.
    if request.flag("explain") && matches!(request.target(), Some(Target::Ir | Target::Spirv)) {
        x86::code(request, module, &kernels, &mut messages)?;
    }
    Ok(Product { code, messages, includes: program.files_read().to_vec(), reflection: None })
}
