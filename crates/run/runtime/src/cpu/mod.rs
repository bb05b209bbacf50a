//! The `cpu` device: kernels compiled to machine code, on all cores.

mod hardware;
mod launch;
mod pool;
mod signal;

pub use hardware::Hardware;
pub(crate) use launch::Variants;
pub(crate) use pool::Pool;

use crate::Result;
use crate::device::Backend;
use crate::launch::Launch;

pub(crate) struct Cpu;

impl Backend for Cpu {
    fn name(&self) -> String {
        format!("Cruller CPU ({})", Hardware::get().model)
    }

    fn sub_group_size(&self) -> usize {
        launch::sub_group_size()
    }

    fn reaches_all_memory(&self) -> bool {
        true
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        launch::run(launch)
    }
}
