//! The `cuda` device: the first NVIDIA GPU, through the CUDA driver alone.
//!
//! Each queue has a stream, and a command returns once it is in that. A buffer's moves between the host and the card
//! belong to no queue, and are over when they return.

mod driver;
mod launch;
mod mirror;
mod staging;
mod stream;
mod tuner;
mod variant;

use cruller_ptx::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use driver::Driver;
pub(crate) use driver::Memory;
pub(crate) use mirror::{Mirror, copy, fill, map, unmap};
pub(crate) use stream::{Fence, Stream, Turn};
pub(crate) use variant::Variants;

use crate::device::{Backend, Limits};
use crate::launch::Launch;
use crate::{Hardware, Result};

/// What a kernel may use itself. The rest of a multiprocessor's shared memory is for its private arrays.
const LOCAL_MEMORY: usize = 48 << 10;

pub(crate) struct Cuda;

impl Backend for Cuda {
    fn is_present(&self) -> bool {
        Driver::get().is_ok()
    }

    fn name(&self) -> String {
        format!("Cruller CUDA ({})", self.hardware().model)
    }

    fn limits(&self) -> Limits {
        Limits { is_gpu: true, group_size: MAX_GROUP_SIZE as usize, local_memory: LOCAL_MEMORY, has_own_memory: true }
    }

    fn compute_units(&self) -> usize {
        Driver::get().map_or(0, |driver| driver.multiprocessors)
    }

    fn hardware(&self) -> &'static Hardware {
        Driver::get().map_or_else(|_| Hardware::get(), |driver| &driver.hardware)
    }

    fn memory_size(&self) -> u64 {
        Driver::get().map_or(0, |driver| driver.memory_size).min(Hardware::memory_size())
    }

    fn sub_group_size(&self) -> usize {
        SUB_GROUP_SIZE as usize
    }

    fn reaches_all_memory(&self) -> bool {
        false
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        launch::run(launch)
    }

    fn open_stream(&self) -> Result<Option<Stream>> {
        Stream::new().map(Some)
    }
}
