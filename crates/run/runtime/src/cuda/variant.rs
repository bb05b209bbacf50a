//! The machine code of a kernel, made when a launch first needs it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cruller_ir::GlobalId;
use cruller_ptx::{Compiled, Gpu, Grid, Place, Specialization, Tuning};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::Memory;
use super::driver::{Code, Current, Driver};
use super::tuner::Tuner;
use crate::globals::Globals;
use crate::{Argument, Error, Kernel, Result};

/// A kernel keeps the code of this many kinds of launch, the most recently made.
const VARIANT_LIMIT: usize = 64;
/// It is tuned for this many grids, the most recently used.
const TUNER_LIMIT: usize = 32;
/// The driver would give private arrays the whole cache, to fit the most groups, and leave none for buffers.
const SHARED_PERCENTAGE: i32 = 50;

/// The code for one kind of launch.
pub(super) struct Variant {
    pub code: Code,
    /// Without the `local` arguments.
    pub shared_bytes: u32,
    /// For each argument, whether the kernel may write to its memory.
    pub writes: Vec<bool>,
    /// How many groups each block runs, along each axis.
    pub factors: [u32; 3],
    /// The indices of the arguments whose values are in the code.
    pub fixed_arguments: Vec<usize>,
    pub compile_time: Duration,
}

#[derive(Default)]
pub(crate) struct Variants {
    general: Mutex<Vec<(Specialization, Arc<Variant>)>>,
    tuners: Mutex<Vec<Tuner>>,
}

impl Variants {
    /// The code for any grid and any values of the arguments.
    pub(super) fn general(current: &Current, kernel: &Kernel, specialization: &Specialization) -> Result<Arc<Variant>> {
        let mut made = kernel.cuda_variants().general.lock();
        if let Some((_, variant)) = made.iter().rfind(|(known, _)| known == specialization) {
            return Ok(variant.clone());
        }
        let start = Instant::now();
        let compiled = to_ptx(kernel, |address| {
            cruller_ptx::compile(kernel.module(), kernel.function(), specialization, Some(address))
        })?;
        let variant = Arc::new(load(current, compiled, specialization.local_argument_bytes, start)?);
        if made.len() == VARIANT_LIMIT {
            made.remove(0);
        }
        made.push((specialization.clone(), variant.clone()));
        Ok(variant)
    }

    /// There is none past the last plan, or if the card refuses it.
    pub(super) fn tuned(
        current: &Current,
        kernel: &Kernel,
        specialization: &Specialization,
        tuning: &Tuning,
    ) -> Option<Variant> {
        let start = Instant::now();
        let compiled = to_ptx(kernel, |address| {
            cruller_ptx::tune(kernel.module(), kernel.function(), specialization, tuning, Some(address))
        });
        load(current, compiled.ok()??, tuning.grid.local_argument_bytes, start).ok()
    }

    pub(super) fn tuner<'a>(
        kernel: &'a Kernel,
        general: &Arc<Variant>,
        grid: Grid,
        arguments: &[Argument],
    ) -> MappedMutexGuard<'a, Tuner> {
        MutexGuard::map(kernel.cuda_variants().tuners.lock(), |tuners| {
            match tuners.iter().position(|tuner| tuner.serves(general, grid)) {
                Some(index) => tuners[..=index].rotate_right(1),
                None => {
                    tuners.truncate(TUNER_LIMIT - 1);
                    tuners.insert(0, Tuner::new(general, grid, arguments));
                }
            }
            &mut tuners[0]
        })
    }
}

/// Gives `compile` the addresses of the program's globals on the card.
fn to_ptx<T>(kernel: &Kernel, compile: impl FnOnce(&dyn Fn(GlobalId) -> u64) -> cruller_ptx::Result<T>) -> Result<T> {
    let globals = kernel.globals();
    let start = globals_on_card(kernel, globals)?;
    cruller_kernel::guarded(|| Ok(compile(&|id| start + globals.offset_of(id))))?
        .map_err(|cause| Error::Launch(cause.into()))
}

fn load(current: &Current, compiled: Compiled, local_argument_bytes: u32, start: Instant) -> Result<Variant> {
    let Compiled { entry, text, shared_bytes, writes, placements, factors, fixed_arguments } = compiled;
    let most_shared = shared_bytes + local_argument_bytes * factors.iter().product::<u32>();
    let code = current.load(Gpu::header() + &text, &entry, most_shared.min(current.driver.gpu.shared_memory))?;
    if placements.iter().any(|placement| placement.place == Place::Local) {
        current.limit_shared_memory(&code, SHARED_PERCENTAGE)?;
    }
    Ok(Variant { code, shared_bytes, writes, factors, fixed_arguments, compile_time: start.elapsed() })
}

/// Each device has its own copy of a program's variables.
fn globals_on_card(kernel: &Kernel, globals: &Globals) -> Result<u64> {
    if globals.size() == 0 {
        return Ok(0);
    }
    let upload = || -> Result<Memory> {
        let current = Driver::enter()?;
        let (memory, mut bytes) = (current.allocate(globals.size())?, vec![0; globals.size()]);
        globals.initialize(kernel.module(), &mut bytes, memory.address);
        let start = bytes.as_ptr().expose_provenance();
        // SAFETY: these are the bytes of the vector.
        unsafe { current.upload(memory.address, start..start + bytes.len())? };
        current.synchronize().map(|()| memory)
    };
    globals.on_card().get_or_init(upload).as_ref().map(|memory| memory.address).map_err(Error::clone)
}
