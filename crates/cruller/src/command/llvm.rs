//! The targets that are LLVM IR, for AMD's GPUs.

use std::fmt::Write;
use std::path::Path;

use cruller::kernel::guarded;
use cruller::llvm::{self, Options, Report};
use cruller_ir::{FunctionId, Module};

use crate::Failure;
use crate::request::{Request, Target};

/// One module with all the kernels. With `--explain`, `messages` gets where each private array went.
pub fn code(
    request: &Request,
    file: &Path,
    module: &Module,
    kernels: &[FunctionId],
    messages: &mut String,
) -> Result<Vec<u8>, Failure> {
    let mut options = Options { places_arrays: request.target() == Some(Target::Amdgcn), ..Options::default() };
    if let Some(sizes) = request.value::<Vec<usize>>("local") {
        options.group_size = sizes.iter().copied().fold(1, usize::saturating_mul).try_into().unwrap_or(u32::MAX);
    }
    let compiled = guarded(|| Ok(llvm::compile(module, kernels, &options)))?
        .map_err(|cause| Failure::invalid(format!("{}: {cause}", file.display())))?;
    if request.flag("explain") {
        for (&kernel, Report { group_size, local_bytes, placements }) in kernels.iter().zip(&compiled.reports) {
            let name = &module[kernel].name;
            let _ = writeln!(
                messages,
                "kernel {name}, for groups of up to {group_size} items, with {local_bytes} bytes of local memory"
            );
            for placement in placements {
                let _ = writeln!(messages, "  {}", placement.explain(module));
            }
        }
    }
    Ok(compiled.text.into())
}
