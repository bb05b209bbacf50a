//! Commands: the units of work that a queue runs. One is checked when it is made.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::launch::{Arguments, Launch};
use crate::memory::transfer;
use crate::{Argument, Buffer, Context, Device, Error, Event, Kernel, NdRange, Pattern, Region, Result, cuda};

/// Work for a [`Queue`](crate::Queue). It keeps alive the kernel and the memory that it uses.
pub struct Command(Action);

// Most commands never leave the stack, where a box would cost more than the size does.
#[expect(clippy::large_enum_variant)]
enum Action {
    Nothing,
    Marker,
    Barrier,
    Copy { source: Region, target: Region },
    Fill { target: Region, pattern: Pattern },
    Launch { kernel: Arc<Kernel>, arguments: Arguments, range: NdRange, local_memory: usize },
    Map(Region),
    Unmap(Region),
    Call { buffers: Vec<Arc<Buffer>>, function: Box<dyn Fn() + Send + Sync> },
}

/// Where a command may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// On any thread, even one that holds the queue.
    Inline,
    /// On any thread that does not hold the queue.
    Unlocked,
    /// Not on the application's threads, which it may wait for.
    OwnThread,
}

impl Command {
    /// Takes its turn and does nothing, which is all that migrating needs.
    pub fn nothing() -> Command {
        Command(Action::Nothing)
    }

    /// Lets the host read and write a region at its [address](Region::address), until it is unmapped.
    pub fn map(region: Region) -> Command {
        Command(Action::Map(region))
    }

    /// Ends a mapping of the same region.
    pub fn unmap(region: Region) -> Command {
        Command(Action::Unmap(region))
    }

    /// Finishes when the events that it waits for have; given none, when all earlier commands have.
    pub fn marker() -> Command {
        Command(Action::Marker)
    }

    /// A marker that also holds back all later commands.
    pub fn barrier() -> Command {
        Command(Action::Barrier)
    }

    /// Copies between two regions of the same extent. Copying a region onto itself does nothing.
    pub fn copy(source: Region, target: Region) -> Result<Command> {
        if source.layout().extent() != target.layout().extent() {
            Err(Error::InvalidLayout)
        } else if (source.address(), source.layout()) == (target.address(), target.layout()) {
            Ok(Command::nothing())
        } else if source.overlaps(&target) {
            Err(Error::Overlap)
        } else {
            Ok(Command(Action::Copy { source, target }))
        }
    }

    /// Repeats `pattern` along each row of `target`, which must hold it a whole number of times.
    pub fn fill(target: Region, pattern: Pattern) -> Result<Command> {
        let divides = target.layout().extent()[0].is_multiple_of(pattern.size());
        if divides { Ok(Command(Action::Fill { target, pattern })) } else { Err(Error::InvalidPattern) }
    }

    /// Runs a kernel over a range of work-items.
    #[inline]
    pub fn launch(kernel: &Arc<Kernel>, arguments: Arguments, range: NdRange) -> Result<Command> {
        let local_memory = kernel.check_arguments(&arguments)?;
        let range = kernel.check_range(range)?;
        if range.global.contains(&0) {
            return Ok(Command::nothing());
        }
        Ok(Command(Action::Launch { kernel: kernel.clone(), arguments, range, local_memory }))
    }

    /// Calls a function of the host's, once. It may use `buffers` at their addresses.
    pub fn call(buffers: Vec<Arc<Buffer>>, function: impl Fn() + Send + Sync + 'static) -> Command {
        Command(Action::Call { buffers, function: Box::new(function) })
    }

    /// Fails if it asks more than the device has.
    pub(crate) fn check_limits(&self, device: &Device) -> Result<()> {
        let Action::Launch { range, local_memory, .. } = &self.0 else { return Ok(()) };
        let limits = device.limits();
        if range.local.is_some_and(|local| local.iter().product::<usize>() > limits.group_size) {
            return Err(Error::InvalidGroupSize);
        }
        if *local_memory <= limits.local_memory { Ok(()) } else { Err(Error::LocalMemoryExceeded) }
    }

    pub(crate) fn is_barrier(&self) -> bool {
        matches!(self.0, Action::Barrier)
    }

    pub(crate) fn waits_for_all(&self, after: &[Arc<Event>]) -> bool {
        matches!(self.0, Action::Marker | Action::Barrier) && after.is_empty()
    }

    pub(crate) fn placement(&self) -> Placement {
        let is_concurrent = |argument| matches!(argument, &Argument::Pointer { concurrent: true, .. });
        match &self.0 {
            Action::Call { .. } => Placement::Unlocked,
            Action::Launch { arguments, .. } if arguments.iter().any(is_concurrent) => Placement::OwnThread,
            _ => Placement::Inline,
        }
    }

    /// Never panics, since the commands that wait for this one must hear of its end.
    pub(crate) fn run(&self, context: &Context, device: &Device) -> Result<()> {
        panic::catch_unwind(AssertUnwindSafe(|| self.perform(context, device)))
            .unwrap_or_else(|_| Err(Error::Launch("the command panicked".into())))
    }

    fn perform(&self, context: &Context, device: &Device) -> Result<()> {
        match &self.0 {
            Action::Nothing | Action::Marker | Action::Barrier => {}
            Action::Copy { source, target } => {
                if !cuda::copy(source, target, device.limits().has_own_memory)? {
                    source.move_to_host(false)?;
                    target.move_to_host(true)?;
                    transfer::copy(source, target);
                }
            }
            Action::Fill { target, pattern } => {
                if !cuda::fill(target, pattern, device.limits().has_own_memory)? {
                    target.move_to_host(true)?;
                    transfer::fill(target, pattern);
                }
            }
            Action::Map(region) => cuda::map(region)?,
            Action::Unmap(region) => cuda::unmap(region)?,
            Action::Launch { kernel, arguments, range, .. } => {
                Launch { context, kernel, arguments, range, printf_buffer: 0 }.run_on(device)?;
            }
            Action::Call { buffers, function } => {
                buffers.iter().try_for_each(|buffer| buffer.move_to_host(true))?;
                function();
            }
        }
        Ok(())
    }
}
