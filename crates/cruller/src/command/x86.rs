//! The CPU's code, for reading: its assembly, and what made it slow.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use cruller::kernel::cpu::{self, Code, Compilation, Isa, Specialization};
use cruller::kernel::guarded;
use cruller_ir::{FunctionId, Location, Module};

use crate::Failure;
use crate::request::{Request, Target};

/// Stands in for the address of a program's variables, in code that is only shown.
const SOME_ADDRESS: u64 = 1 << 44;

/// Each kernel's assembly, if that is the target. With `--explain`, `messages` gets how each was vectorised.
pub fn code(
    request: &Request,
    module: &Module,
    kernels: &[FunctionId],
    messages: &mut String,
) -> Result<Vec<u8>, Failure> {
    let lists = request.target() == Some(Target::X86_64);
    let (isa, lines, mut listings) = (isa(lists), SourceLines::read(module), Vec::new());
    let size = |sizes: &[usize], axis| sizes.get(axis).map_or(1, |&size: &usize| size.min(4096) as u32);
    let local = request.value::<Vec<usize>>("local").map(|sizes| [0, 1, 2].map(|axis| size(sizes, axis)));
    for &kernel in kernels {
        let specialization = Specialization::typical(module, kernel, isa, local);
        let compilation = guarded(|| Ok(cpu::compile(module, kernel, &specialization, &|_| SOME_ADDRESS)))?;
        let title = format!("kernel {}, for {}", module[kernel].name, isa.name());
        if let (true, Code::X86(code)) = (lists, &compilation.code) {
            let listing = code.listing_with(&compilation.vectorized.module, |at| lines.text(at));
            listings.push(format!("; {title}\n{listing}"));
        }
        if request.flag("explain") {
            let _ = write!(messages, "{title}\n{}", explanation(module, &compilation));
        }
    }
    Ok(listings.join("\n").into())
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
            let text = String::from_utf8_lossy(&bytes);
            text.trim_start_matches('\u{feff}').lines().map(|line| line.trim().chars().take(100).collect()).collect()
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
