//! Runs kernels from Rust. The OpenCL driver is a thin layer over this crate.
//!
//! ```
//! use cruller_runtime::{Argument, Buffer, Context, Device, NdRange, Program, Queue, QueueOptions};
//!
//! let device = Device::visible()[0];
//! let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default())?;
//! let program = Program::build("kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }", "")?;
//!
//! let mut data = [1.0_f32, 2.0, 3.0];
//! let buffer = Buffer::from_slice(&data)?;
//! queue.launch(&program.kernel("scale")?, &[(&buffer).into(), Argument::value(2.0_f32)], NdRange::new(&[3]))?;
//! queue.read(&buffer, 0, &mut data)?;
//! assert_eq!(data, [2.0, 4.0, 6.0]);
//! # Ok::<(), cruller_runtime::Error>(())
//! ```
//!
//! Every call checks its arguments and keeps alive what it uses. A kernel itself is C, and is trusted as C is: only
//! the `reference` device stops one that strays outside its buffers. Commands that no queue or event puts in order
//! may run at the same time, and must not write what another uses.

mod backlog;
mod cgroup;
mod clock;
mod command;
mod context;
mod cpu;
mod cuda;
mod device;
mod error;
mod event;
mod executor;
mod flight;
mod gen9;
mod globals;
mod hooks;
mod kernel;
mod launch;
mod memory;
mod printf;
mod program;
mod queue;
mod reference;
mod threads;

pub use clock::{Times, now};
pub use command::Command;
pub use context::{Context, Handler};
pub use cpu::Hardware;
pub use device::{Device, Limits};
pub use error::{Error, Result};
pub use event::{Event, Stage};
pub use hooks::DropHooks;
pub use kernel::Kernel;
pub use launch::{Argument, Arguments, NdRange};
pub use memory::{
    ALIGNMENT, Addressing, Buffer, ChannelOrder, ChannelType, Filter, Format, Image, ImageKind, Layout, Pattern,
    Region, Sampler,
};
pub use printf::PRINTF_BUFFER_SIZE;
pub use program::Program;
pub use queue::{Queue, QueueOptions};
