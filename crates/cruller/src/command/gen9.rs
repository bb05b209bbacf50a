//! The targets for Intel's Gen9 GPUs.

use std::path::Path;

use cruller::gen9::{self, Compiled, Options};
use cruller::kernel::guarded;
use cruller_ir::{FunctionId, Module};

use crate::Failure;
use crate::kernel::names;

/// One kernel's raw code, or a zebin of all of them. `listing` gets the arrays' places and the assembly of each.
pub fn code(
    file: &Path,
    module: &Module,
    kernels: &[FunctionId],
    is_raw: bool,
    listing: Option<&mut String>,
) -> Result<Vec<u8>, Failure> {
    if is_raw && kernels.len() != 1 {
        let names = names(module);
        return Err(Failure::usage(format!(
            "{}: `gen9` takes one kernel, chosen with --kernel; it has {names}",
            file.display()
        )));
    }
    let invalid = |cause| Failure::Invalid(format!("error: {}: {cause}\n", file.display()));
    let compile = |&kernel: &FunctionId| gen9::compile(module, kernel, &Options::default());
    let mut compiled: Vec<Compiled> =
        guarded(|| Ok(kernels.iter().map(compile).collect::<Result<_, _>>()))?.map_err(invalid)?;
    if let Some(listing) = listing {
        for it @ Compiled { kernel, placements, .. } in &compiled {
            let (name, width, scratch) = (&kernel.name, kernel.width, kernel.scratch);
            *listing += &format!("// kernel {name}: SIMD{width}, {scratch} bytes of scratch space for each thread\n");
            listing.extend(placements.iter().map(|placement| format!("//   {}\n", placement.explain(module))));
            *listing += &it.listing();
        }
    }
    if is_raw { Ok(compiled.swap_remove(0).kernel.code) } else { gen9::zebin(module, compiled).map_err(invalid) }
}
