//! Runs a launch on the CPU.

use crate::Result;
use crate::device::Backend;
use crate::launch::Launch;
use crate::reference::Reference;

/// The machine code made for one kernel so far.
#[derive(Default)]
pub struct Variants {}

pub fn sub_group_size() -> usize {
    16
}

pub fn run(launch: &Launch) -> Result<()> {
    let Variants {} = launch.kernel.cpu_variants();
    Reference.launch(launch)
}
