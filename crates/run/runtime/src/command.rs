//! Commands: the units of work that a queue runs. One is checked when it is made.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::cuda::{Stream, Turn};
use crate::launch::{Arguments, Launch};
use crate::memory::transfer;
use crate::{Argument, Buffer, Context, Device, Error, Event, Kernel, NdRange, Pattern, Region, Result, cuda};

/// The driver takes an upload of up to this many bytes without waiting, and other copies this small are brief.
const SMALL_TRANSFER: usize = 64 << 10;

/// Work for a [`Queue`](crate::Queue). It keeps alive the kernel and the memory that it uses.
pub struct Command {
    action: Action,
    is_awaited: bool,
}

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
    fn of(action: Action) -> Command {
        Command { action, is_awaited: false }
    }

    /// Says whether the caller is about to wait for it. If so, and it runs at once, a GPU has finished it on return.
    pub fn awaited(self, is_awaited: bool) -> Command {
        Command { is_awaited, ..self }
    }

    pub(crate) fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    /// Takes its turn and does nothing, which is all that migrating needs.
    pub fn nothing() -> Command {
        Command::of(Action::Nothing)
    }

    /// Lets the host read and write a region at its [address](Region::address), until it is unmapped.
    pub fn map(region: Region) -> Command {
        Command::of(Action::Map(region))
    }

    /// Ends a mapping of the same region.
    pub fn unmap(region: Region) -> Command {
        Command::of(Action::Unmap(region))
    }

    /// Finishes when the events that it waits for have; given none, when all earlier commands have.
    pub fn marker() -> Command {
        Command::of(Action::Marker)
    }

    /// A marker that also holds back all later commands.
    pub fn barrier() -> Command {
        Command::of(Action::Barrier)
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
            Ok(Command::of(Action::Copy { source, target }))
        }
    }

    /// Repeats `pattern` along each row of `target`, which must hold it a whole number of times.
    pub fn fill(target: Region, pattern: Pattern) -> Result<Command> {
        let divides = target.layout().extent()[0].is_multiple_of(pattern.size());
        if divides { Ok(Command::of(Action::Fill { target, pattern })) } else { Err(Error::InvalidPattern) }
    }

    /// Runs a kernel over a range of work-items.
    #[inline]
    pub fn launch(kernel: &Arc<Kernel>, arguments: Arguments, range: NdRange) -> Result<Command> {
        let local_memory = kernel.check_arguments(&arguments)?;
        let range = kernel.check_range(range)?;
        if range.global.contains(&0) {
            return Ok(Command::nothing());
        }
        Ok(Command::of(Action::Launch { kernel: kernel.clone(), arguments, range, local_memory }))
    }

    /// Calls a function of the host's, once. It may use `buffers` at their addresses.
    pub fn call(buffers: Vec<Arc<Buffer>>, function: impl Fn() + Send + Sync + 'static) -> Command {
        Command::of(Action::Call { buffers, function: Box::new(function) })
    }

    /// Fails if it asks more than the device has.
    pub(crate) fn check_limits(&self, device: &Device) -> Result<()> {
        let Action::Launch { range, local_memory, .. } = &self.action else { return Ok(()) };
        let limits = device.limits();
        if range.local.is_some_and(|local| local.iter().product::<usize>() > limits.group_size) {
            return Err(Error::InvalidGroupSize);
        }
        if *local_memory <= limits.local_memory { Ok(()) } else { Err(Error::LocalMemoryExceeded) }
    }

    pub(crate) fn is_barrier(&self) -> bool {
        matches!(self.action, Action::Barrier)
    }

    pub(crate) fn waits_for_all(&self, after: &[Arc<Event>]) -> bool {
        matches!(self.action, Action::Marker | Action::Barrier) && after.is_empty()
    }

    pub(crate) fn placement(&self, stream: Option<&Stream>) -> Placement {
        let is_concurrent = |argument| matches!(argument, &Argument::Pointer { concurrent: true, .. });
        match &self.action {
            Action::Call { .. } => Placement::Unlocked,
            Action::Launch { arguments, .. } if arguments.iter().any(is_concurrent) => Placement::OwnThread,
            _ if !self.is_awaited && stream.is_some_and(|stream| self.holds_its_thread(stream)) => Placement::OwnThread,
            _ => Placement::Inline,
        }
    }

    /// Whether it is a transfer between the host and a GPU that the driver would not return from soon.
    fn holds_its_thread(&self, stream: &Stream) -> bool {
        let is_large = |region: &Region| region.layout().volume() > SMALL_TRANSFER;
        let is_on_card = |region: &Region| region.owner().is_some_and(Buffer::is_on_card);
        match &self.action {
            Action::Copy { source, target } if source.owner().is_none() => target.owner().is_some() && is_large(source),
            Action::Copy { source, target } if target.owner().is_none() => {
                is_on_card(source) && (is_large(source) || !stream.is_idle())
            }
            Action::Map(region) => is_on_card(region),
            _ => false,
        }
    }

    /// Never panics, since the commands that wait for this one must hear of its end.
    pub(crate) fn run(&self, context: &Context, device: &Device, turn: Option<&Turn>) -> Result<()> {
        panic::catch_unwind(AssertUnwindSafe(|| self.perform(context, device, turn)))
            .unwrap_or_else(|_| Err(Error::Launch("the command panicked".into())))
    }

    fn perform(&self, context: &Context, device: &Device, turn: Option<&Turn>) -> Result<()> {
        if let Some(turn) = turn.filter(|_| !matches!(self.action, Action::Launch { .. })) {
            turn.begin();
        }
        match &self.action {
            Action::Nothing | Action::Marker | Action::Barrier => {}
            Action::Copy { source, target } => {
                if !cuda::copy(source, target, turn)? {
                    source.move_to_host(false)?;
                    target.move_to_host(true)?;
                    transfer::copy(source, target);
                }
            }
            Action::Fill { target, pattern } => {
                if !cuda::fill(target, pattern, turn)? {
                    target.move_to_host(true)?;
                    transfer::fill(target, pattern);
                }
            }
            Action::Map(region) => cuda::map(region)?,
            Action::Unmap(region) => cuda::unmap(region, turn)?,
            Action::Launch { kernel, arguments, range, .. } => {
                Launch { context, kernel, arguments, range, printf_buffer: 0, turn }.run_on(device)?;
            }
            Action::Call { buffers, function } => {
                turn.map_or(Ok(()), |turn| turn.stream.wait())?;
                buffers.iter().try_for_each(|buffer| buffer.move_to_host(true))?;
                function();
            }
        }
        Ok(())
    }
}
