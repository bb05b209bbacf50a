//! The machine code of a kernel, made when a launch first needs it.
//!
//! A small launch gets code that is quick to compile. Once the kernel has run in that for as long as compiling took,
//! it is hot, and gets the best.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use cruller_kernel::cpu::{self, GroupUse, Isa, Specialization};
use parking_lot::Mutex;

use super::search::Variant;
use crate::{Kernel, Result};

/// A kernel keeps the code of this many kinds of launch, the most recent ones.
const VARIANT_LIMIT: usize = 64;

/// The instruction set that `CRULLER_CPU` names if the processor has it, and otherwise its best.
pub fn isa() -> Option<Isa> {
    static ISA: LazyLock<Option<Isa>> =
        LazyLock::new(|| Isa::asked().filter(|isa| isa.is_supported() || cpu::is_interpreted()).or_else(Isa::detect));
    *ISA
}

#[derive(Default)]
pub struct Variants {
    group_use: OnceLock<GroupUse>,
    brief_nanoseconds: AtomicU64,
    is_hot: AtomicBool,
    /// The last one used is last.
    made: Mutex<Vec<Arc<Variant>>>,
}

impl Variants {
    pub fn group_use(kernel: &Kernel) -> GroupUse {
        *kernel.cpu_variants().group_use.get_or_init(|| GroupUse::of(kernel.module(), kernel.function()))
    }

    pub fn compile_time(&self) -> Duration {
        self.made.lock().iter().map(|variant| variant.compile_time()).sum()
    }

    pub fn is_hot(&self) -> bool {
        self.is_hot.load(Relaxed) || cpu::is_always_hot()
    }

    pub fn count_brief_run(&self, time: Duration, compile_time: Duration) {
        let earlier = self.brief_nanoseconds.fetch_add(time.as_nanos() as u64, Relaxed);
        if Duration::from_nanos(earlier) + time > compile_time {
            self.is_hot.store(true, Relaxed);
        }
    }

    /// Threads that want the same kernel's code wait for one of them to make it.
    pub fn get(kernel: &Kernel, specialization: &Specialization) -> Result<Arc<Variant>> {
        let mut made = kernel.cpu_variants().made.lock();
        let variant = match made.iter().rposition(|variant| variant.specialization == *specialization) {
            Some(index) if index == made.len() - 1 => return Ok(made[index].clone()),
            Some(index) => made.remove(index),
            None => Arc::new(Variant::new(kernel, specialization.clone())?),
        };
        if made.len() == VARIANT_LIMIT {
            made.remove(0);
        }
        made.push(variant.clone());
        Ok(variant)
    }
}
