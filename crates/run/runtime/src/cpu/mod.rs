//! The `cpu` device: kernels compiled to machine code, on all cores.

mod code;
mod hardware;
mod launch;
mod pace;
mod pool;
mod scratch;
mod search;
mod signal;
mod tiles;
mod tuner;
mod variant;

pub use hardware::Hardware;
pub(crate) use launch::shape::for_each_box;
pub(crate) use pool::Pool;
pub(crate) use variant::Variants;

use crate::Result;
use crate::device::Backend;
use crate::launch::Launch;

pub(crate) struct Cpu;

impl Backend for Cpu {
    fn name(&self) -> String {
        format!("Cruller CPU ({})", Hardware::get().model)
    }

    fn sub_group_size(&self) -> usize {
        variant::isa().map_or(8, |isa| isa.lanes().into())
    }

    fn reaches_all_memory(&self) -> bool {
        true
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        launch::run(launch)
    }
}
