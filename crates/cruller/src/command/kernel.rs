//! Checks or compiles one program of kernels.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use cruller::kernel::cpu::{self, Code, Compilation, Isa, Specialization};
use cruller::kernel::{self, Compiled, Options, Source, guarded};
use cruller_ir::{FunctionId, Location, Module, text};

use crate::Failure;
use crate::request::{Product, Request, Target};

/// Stands in for the address of a program's variables, in code that is only shown.
const SOME_ADDRESS: u64 = 1 << 44;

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
    options.preprocessor.include_dirs.extend(request.values::<PathBuf>("include").cloned());
    let source = match file.extension().and_then(|extension| extension.to_str()) {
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
    let mut parts = Vec::new();
    match request.target() {
        None => {}
        Some(Target::Ir) if !request.optimizes() => parts.push(text::print(module)),
        Some(Target::Ir) => {
            for &kernel in &kernels {
                parts.push(guarded(|| Ok(text::print(&cpu::to_scalars(module, kernel))))?);
            }
        }
        Some(Target::X86_64 | Target::Spirv) => {}
        Some(Target::Ptx) => {
            let local = request.value::<Vec<usize>>("local").map(Vec::as_slice);
            let explanation = request.flag("explain").then_some(&mut messages);
            let code = crate::ptx::code(file, module, &kernels, local, explanation)?;
            return Ok(Product { code, messages, includes: program.files_read().to_vec(), reflection: None });
        }
        Some(target @ (Target::Gen9 | Target::Zebin)) => {
            let listing = request.flag("explain").then_some(&mut messages);
            let code = crate::gen9::code(file, module, &kernels, target == Target::Gen9, listing)?;
            return Ok(Product { code, messages, includes: program.files_read().to_vec(), reflection: None });
        }
        Some(Target::Llvm | Target::Amdgcn) => {
            let code = crate::llvm::code(request, file, module, &kernels, &mut messages)?;
            return Ok(Product { code, messages, includes: program.files_read().to_vec(), reflection: None });
        }
        Some(other) => {
            return Err(Failure::usage(format!("{}: `{}` is no target for a kernel", file.display(), other.name())));
        }
    }
    let (lists, explains) = (request.target() == Some(Target::X86_64), request.flag("explain"));
    if lists || explains {
        let (isa, lines) = (isa(lists), SourceLines::read(module));
        let size = |sizes: &[usize], axis| sizes.get(axis).map_or(1, |&size: &usize| size.min(4096) as u32);
        let local = request.value::<Vec<usize>>("local").map(|sizes| [0, 1, 2].map(|axis| size(sizes, axis)));
        for &kernel in &kernels {
            let specialization = Specialization::typical(module, kernel, isa, local);
            let compilation = guarded(|| Ok(cpu::compile(module, kernel, &specialization, &|_| SOME_ADDRESS)))?;
            let title = format!("kernel {}, for {}", module[kernel].name, isa.name());
            if let (true, Code::X86(code)) = (lists, &compilation.code) {
                let listing = code.listing_with(&compilation.vectorized.module, |at| lines.text(at));
                parts.push(format!("; {title}\n{listing}"));
            }
            if explains {
                let _ = write!(messages, "{title}\n{}", explanation(module, &compilation));
            }
        }
    }
    let is_spirv = request.target() == Some(Target::Spirv);
    let code = if is_spirv { kernel::spirv::write(module, &kernels)? } else { parts.join("\n").into() };
    Ok(Product { code, messages, includes: program.files_read().to_vec(), reflection: None })
}

/// Code that is only shown need not suit this processor. A listing is never of the portable back end's.
fn isa(lists: bool) -> Isa {
    let can_show = |&isa: &Isa| isa != Isa::Portable || !lists && isa.is_supported();
    Isa::asked().into_iter().chain(Isa::detect()).find(can_show).unwrap_or(Isa::Avx2)
}

/// The lines of a module's files. One that cannot be read has none.
struct SourceLines(Vec<Vec<String>>);

impl SourceLines {
    fn read(module: &Module) -> Self {
        let lines = |path| {
            // Reading a pipe again would wait for ever.
            let bytes = Path::new(path).is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
            String::from_utf8_lossy(&bytes).lines().map(|line| line.trim().chars().take(100).collect()).collect()
        };
        Self(module.files.iter().map(lines).collect())
    }

    fn text(&self, location: Location) -> Option<&str> {
        Some(self.0.get(location.file())?.get((location.line() as usize).checked_sub(1)?)?)
    }
}

/// A line for each source line of which there is something to say.
fn explanation(module: &Module, Compilation { vectorized, code }: &Compilation) -> String {
    let report = &vectorized.interface.report;
    let blocks = report.blocks.iter().map(|&(at, block)| match (block.lanes, block.rows, block.columns) {
        (1, 1, 1) => (at, "runs one item at a time".into()),
        (lanes, rows, columns) => (at, format!("runs {rows} x {columns} vectors of {lanes} items at a time")),
    });
    let remarks = report.remarks.iter().map(|&(at, remark)| (at, remark.name().into()));
    let spills = code.spills().iter().map(|&(at, count)| (at, format!("vector spills and reloads: {count}")));
    let mut notes = BTreeMap::<Location, Vec<String>>::new();
    blocks.chain(remarks).chain(spills).for_each(|(at, note)| notes.entry(at).or_default().push(note));
    let place = |at| module.describe(at).unwrap_or_else(|| "elsewhere".into());
    notes.into_iter().map(|(at, notes)| format!("  {}: {}\n", place(at), notes.join("; "))).collect()
}
