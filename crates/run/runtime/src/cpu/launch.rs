//! Runs a launch on the CPU: finds the code for its shape, gathers that code's inputs, and shares out the tiles.

mod inputs;
mod shape;

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;
use std::{ptr, slice};

use cruller_kernel::cpu::{SCRATCH_PADDING, Tiling};

use super::Pool;
use super::scratch::with_scratch;
use super::tiles::Grid;
use super::variant::{Variants, isa};
use crate::launch::Launch;
use crate::{Error, Result};
use inputs::Inputs;
use shape::{Geometry, Part};

/// Work of fewer cycles than this is not worth another thread's while.
const CYCLES_TO_SHARE: u64 = 20_000;

pub fn run(launch: &Launch) -> Result<()> {
    let isa = isa().ok_or_else(|| Error::Launch("the processor has neither AVX2 nor AVX-512".into()))?;
    let geometry = Geometry::new(launch, isa);
    geometry.for_each_part(launch, |part| run_part(launch, &geometry, part))
}

fn run_part(launch: &Launch, geometry: &Geometry, part: &Part) -> Result<()> {
    let variant = Variants::get(launch.kernel, &part.specialization)?;
    let (interface, inputs) = (&variant.interface, Inputs::new(launch, geometry, part, &variant.interface));
    let (cell, items) = match part.specialization.shape.tiling {
        Tiling::Groups(size) => ([1; 3], size),
        Tiling::Items { .. } => (interface.grain, interface.grain),
    };
    let grid = Grid::new(part.starts, part.ends, cell);
    let cycles = (interface.cycles * items.iter().product::<u32>() as f32) as u64;

    let padded = |bytes: u64| (bytes + SCRATCH_PADDING).next_multiple_of(128) as usize;
    let stack_bytes = variant.executable.stack_bytes().next_multiple_of(128);
    let shared_start = padded(stack_bytes as u64);
    let private_start = shared_start + padded(inputs.shared_bytes);
    let (lacks_memory, start) = (AtomicBool::new(false), geometry.is_brief.then(Instant::now));
    Pool::global().run(grid.cells(), (CYCLES_TO_SHARE / cycles.max(1)).max(1) as usize, |_, cells| {
        let outcome = with_scratch(private_start + padded(interface.private_bytes), |scratch| {
            grid.for_each_tile(cells, |tile| {
                let [inputs, tile] = [inputs.words.as_ptr(), tile.as_ptr()].map(|words| words.expose_provenance());
                let arguments = [inputs, scratch + shared_start, scratch + private_start, tile];
                // SAFETY: the scratch memory is this thread's, and as large as the code asked. The inputs are those
                // that it listed, and what the kernel does with its buffers is the application's to vouch for.
                unsafe {
                    let stack = ptr::with_exposed_provenance_mut::<MaybeUninit<u8>>(scratch);
                    variant
                        .executable
                        .call(arguments.map(|address| address as u64), slice::from_raw_parts_mut(stack, stack_bytes));
                }
            });
        });
        if outcome.is_err() {
            lacks_memory.store(true, Relaxed);
        }
    });
    if let Some(start) = start {
        launch.kernel.cpu_variants().count_brief_run(start.elapsed(), variant.compile_time);
    }
    if lacks_memory.into_inner() { Err(Error::OutOfMemory) } else { Ok(()) }
}
