//! The machine code of a kernel, made when a launch first needs it.

use std::sync::Arc;

use cruller_ptx::{Gpu, Place, Specialization};
use parking_lot::Mutex;

use super::Memory;
use super::driver::{Code, Current};
use crate::globals::Globals;
use crate::{Error, Kernel, Result};

/// A kernel keeps the code of this many kinds of launch, the most recently made.
const VARIANT_LIMIT: usize = 64;
/// The driver would give private arrays the whole cache, to fit the most groups, and leave none for buffers.
const SHARED_PERCENTAGE: i32 = 50;

/// The code for one kind of launch.
pub(super) struct Variant {
    specialization: Specialization,
    pub code: Code,
    /// Without the `local` arguments.
    pub shared_bytes: u32,
    /// For each argument, whether the kernel may write to its memory.
    pub writes: Vec<bool>,
}

#[derive(Default)]
pub(crate) struct Variants(Mutex<Vec<Arc<Variant>>>);

impl Variants {
    pub(super) fn get(current: &Current, kernel: &Kernel, specialization: &Specialization) -> Result<Arc<Variant>> {
        let mut made = kernel.cuda_variants().0.lock();
        if let Some(variant) = made.iter().rfind(|variant| variant.specialization == *specialization) {
            return Ok(variant.clone());
        }
        let variant = Arc::new(compile(current, kernel, specialization)?);
        if made.len() == VARIANT_LIMIT {
            made.remove(0);
        }
        made.push(variant.clone());
        Ok(variant)
    }
}

fn compile(current: &Current, kernel: &Kernel, specialization: &Specialization) -> Result<Variant> {
    let (module, globals) = (kernel.module(), kernel.globals());
    let start = globals_on_card(current, kernel, globals)?;
    let address = |id| start + globals.offset_of(id);
    let compiled = cruller_kernel::guarded(|| {
        Ok(cruller_ptx::compile(module, kernel.function(), specialization, Some(&address)))
    })?
    .map_err(|cause| Error::Launch(cause.into()))?;
    let most_shared =
        (compiled.shared_bytes + specialization.local_argument_bytes).min(specialization.gpu.shared_memory);
    let code = current.load(Gpu::header() + &compiled.text, &compiled.entry, most_shared)?;
    if compiled.placements.iter().any(|placement| placement.place == Place::Local) {
        current.limit_shared_memory(&code, SHARED_PERCENTAGE)?;
    }
    let (shared_bytes, writes) = (compiled.shared_bytes, compiled.writes);
    Ok(Variant { specialization: specialization.clone(), code, shared_bytes, writes })
}

/// Each device has its own copy of a program's variables.
fn globals_on_card(current: &Current, kernel: &Kernel, globals: &Globals) -> Result<u64> {
    if globals.size() == 0 {
        return Ok(0);
    }
    let upload = || -> Result<Memory> {
        let (memory, mut bytes) = (current.allocate(globals.size())?, vec![0; globals.size()]);
        globals.initialize(kernel.module(), &mut bytes, memory.address);
        let start = bytes.as_ptr().expose_provenance();
        // SAFETY: these are the bytes of the vector.
        unsafe { current.upload(memory.address, start..start + bytes.len()) }.map(|()| memory)
    };
    globals.on_card().get_or_init(upload).as_ref().map(|memory| memory.address).map_err(Error::clone)
}
