//! A kernel's machine code for one shape of launch and one plan.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::time::{Duration, Instant};
use std::{ptr, slice};

use cruller_kernel::cpu::{self, Executable, Interface, SCRATCH_PADDING, Specialization, Tactics};
use cruller_kernel::guarded;

use super::scratch::with_scratch;
use super::tiles::Grid;
use crate::{Error, Kernel, Result, clock};

pub struct Code {
    executable: Executable,
    pub interface: Interface,
    pub compile_time: Duration,
}

impl Code {
    pub fn new(kernel: &Kernel, specialization: &Specialization) -> Result<Code> {
        let (addresses, start) = (kernel.globals().addresses(), Instant::now());
        let (code, interface) = guarded(|| {
            let compilation = cpu::compile(kernel.module(), kernel.function(), specialization, &|id| addresses[id]);
            Ok((compilation.code, compilation.vectorized.interface))
        })
        .map_err(|error| Error::Launch(error.to_string().into()))?;
        let executable = Executable::new(&code).map_err(|error| Error::Launch(error.to_string().into()))?;
        let compile_time = start.elapsed();
        clock::count_compiling(compile_time);
        Ok(Code { executable, interface, compile_time })
    }

    /// Whether one thread must run the whole launch.
    pub fn is_serial(&self) -> bool {
        self.interface.plan.tactics.contains(Tactics::SERIAL)
    }

    /// Runs some cells of a grid on this thread.
    ///
    /// # Safety
    /// The launch must have the shape that the code was made for, `inputs` must be those that it lists, and the grid's
    /// cells must be multiples of its grain. The kernel must stay inside its buffers.
    #[inline]
    pub unsafe fn run(&self, inputs: &[u64], shared_bytes: u64, grid: &Grid, cells: Range<usize>) -> Result<()> {
        let padded = |bytes: u64| (bytes + SCRATCH_PADDING).next_multiple_of(128) as usize;
        let stack_bytes = self.executable.stack_bytes().next_multiple_of(128);
        let shared_start = padded(0);
        let private_start = shared_start + padded(shared_bytes);
        with_scratch(stack_bytes, private_start + padded(self.interface.private_bytes), |scratch| {
            grid.for_each_tile(cells, |tile| {
                let [inputs, tile] = [inputs.as_ptr(), tile.as_ptr()].map(|words| words.expose_provenance());
                let arguments = [inputs, scratch + shared_start, scratch + private_start, tile];
                // SAFETY: the scratch memory is this thread's, and as large as the code asked. The caller vouches for
                // the rest.
                unsafe {
                    let stack = slice::from_raw_parts_mut(
                        ptr::with_exposed_provenance_mut::<MaybeUninit<u8>>(scratch - stack_bytes),
                        stack_bytes,
                    );
                    self.executable.call(arguments.map(|address| address as u64), stack);
                }
            });
        })
    }
}
