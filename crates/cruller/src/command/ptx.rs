//! The target for NVIDIA's GPUs.

use std::fmt::Write;
use std::path::Path;

use cruller::kernel::{cpu, guarded};
use cruller::ptx::{self, Gpu, MAX_GROUP_SIZE, Specialization};
use cruller_ir::{FunctionId, Module};

use crate::Failure;

/// One file with all the kernels, each for one size of group. `explanation` gets where each private array went.
pub fn code(
    file: &Path,
    module: &Module,
    kernels: &[FunctionId],
    local: Option<&[usize]>,
    mut explanation: Option<&mut String>,
) -> Result<Vec<u8>, Failure> {
    let mut text = Gpu::header() + &ptx::variables(module);
    for &kernel in kernels {
        let (name, dimensions) = (&module[kernel].name, cpu::dimensions(module, kernel));
        let asked = local.map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size.min(4096) as u32)));
        let group_size = cpu::typical_group_size(module, kernel, asked);
        if !(1..=MAX_GROUP_SIZE).contains(&group_size.into_iter().fold(1, u32::saturating_mul)) {
            let file = file.display();
            return Err(Failure::usage(format!("{file}: a group of `{name}` must have 1 to {MAX_GROUP_SIZE} items")));
        }
        let specialization = Specialization::general(group_size, dimensions as u32);
        let compiled = guarded(|| Ok(ptx::compile(module, kernel, &specialization, None)))?
            .map_err(|cause| Failure::Invalid(format!("error: {}: {cause}\n", file.display())))?;
        let ([x, y, z], shared) = (group_size, compiled.shared_bytes);
        let launch = format!("groups of {x} x {y} x {z}, with {shared} bytes of dynamic shared memory");
        let _ = write!(text, "\n// {launch}\n{}", compiled.text);
        if let Some(explanation) = &mut explanation {
            let _ = writeln!(explanation, "kernel {name}, for {launch}");
            for placement in &compiled.placements {
                let _ = writeln!(explanation, "  {}", placement.explain(module));
            }
        }
    }
    Ok(text.into())
}
