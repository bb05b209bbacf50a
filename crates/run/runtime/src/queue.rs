//! Queues: the order in which commands run.
//!
//! There is no scheduler thread. A command with nothing to wait for runs at once, inside the call that enqueues it.
//! Any other is left with the events that it waits for, and runs on the thread that finishes the last of them.
//! On a GPU, to run a command is to put it in the queue's stream, and the card waits for the events of its own.

use std::collections::VecDeque;
use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::{Mutex, MutexGuard};

use crate::clock::now;
use crate::command::Placement;
use crate::executor::{Executor, Progress};
use crate::{Argument, Buffer, Command, Context, Device, Error, Event, Kernel, Layout, NdRange, Region, Result};
use crate::{Stage, threads};

/// How a queue behaves. The default runs commands in order, and does not time them.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    /// Commands wait only for the events that they name, and for barriers.
    pub out_of_order: bool,
    /// Events record [`Times`](crate::Times).
    pub profiling: bool,
}

/// Runs commands on one device. Any number of threads may share it.
pub struct Queue {
    executor: Arc<Executor>,
    /// Held while a command runs at once, which orders it against other threads' commands at no further cost.
    waiting: Mutex<Waiting>,
}

/// The commands that could not run at once, less those known to have run since, and the rules for later ones.
#[derive(Default)]
struct Waiting {
    options: QueueOptions,
    /// The last that holds back all later commands. In an in-order queue every command does.
    barrier: Option<Arc<Event>>,
    others: VecDeque<Arc<Event>>,
}

impl Queue {
    /// A queue for one of the devices of `context`.
    pub fn new(context: &Arc<Context>, device: &'static Device, options: QueueOptions) -> Result<Queue> {
        if !context.has_device(device) {
            return Err(Error::ForeignDevice);
        }
        let executor = Arc::new(Executor::new(context, device)?);
        Ok(Queue { executor, waiting: Mutex::new(Waiting { options, ..Waiting::default() }) })
    }

    /// Where its kernels run.
    pub fn device(&self) -> &'static Device {
        self.executor.device
    }

    /// Those that later commands will run with.
    pub fn options(&self) -> QueueOptions {
        self.waiting.lock().options
    }

    /// Waits for the commands so far, and runs later ones with other options.
    pub fn set_options(&self, options: QueueOptions) {
        // A fault has reached the handler, and will fail later commands too.
        let _ = self.finish();
        self.waiting.lock().options = options;
    }

    /// Runs `command` once the events in `after` have finished, and fails it if one of them has failed.
    ///
    /// The error of a command that runs at once is returned here, and that of any other through its event.
    pub fn enqueue(&self, command: Command, after: &[Arc<Event>]) -> Result<Arc<Event>> {
        command.check_limits(self.device())?;
        let waiting = self.waiting();
        if !self.lets_run(&waiting, &command, after) {
            return Ok(self.defer(waiting, command, after));
        }
        let outcome = self.executor.start_tracked(&command, after, waiting.options.profiling.then(now));
        self.conclude(waiting, &command, outcome).map(Progress::into_event)
    }

    /// Like [`Queue::enqueue`], but makes an event only if the command has to wait.
    ///
    /// A GPU may still be running it on return, ahead of the queue's later commands and of the host's use of its buffers.
    pub fn submit(&self, command: Command, after: &[Arc<Event>]) -> Result<Option<Arc<Event>>> {
        command.check_limits(self.device())?;
        let waiting = self.waiting();
        if !self.lets_run(&waiting, &command, after) {
            return Ok(Some(self.defer(waiting, command, after)));
        }
        let outcome = self.executor.start(&command, after);
        self.conclude(waiting, &command, outcome).map(|()| None)
    }

    /// Blocks until every command enqueued so far has finished. Fails if a kernel has brought the device down.
    pub fn finish(&self) -> Result<()> {
        let waiting = self.waiting();
        let unfinished: Vec<_> = waiting.barrier.iter().chain(&waiting.others).cloned().collect();
        drop(waiting);
        for event in unfinished {
            // Failures belong to the events, and to the context's handler.
            let _ = event.wait();
        }
        self.executor.settle()
    }

    /// Runs a kernel and waits for it.
    pub fn launch(&self, kernel: &Arc<Kernel>, arguments: &[Argument], range: NdRange) -> Result<()> {
        self.run(Command::launch(kernel, arguments.iter().cloned().collect(), range)?)
    }

    /// Fills `data` from the buffer, starting `offset` bytes in.
    pub fn read<T: Pod>(&self, buffer: &Arc<Buffer>, offset: usize, data: &mut [T]) -> Result<()> {
        let size = size_of_val(data);
        // SAFETY: the command has finished by the time `run` returns, and any bytes make a valid `T`.
        let target = unsafe { Region::from_raw(data.as_mut_ptr().cast(), Layout::linear(size)) };
        self.run(Command::copy(buffer.range(offset, size)?, target)?)
    }

    /// Copies `data` into the buffer, starting `offset` bytes in.
    pub fn write<T: Pod>(&self, buffer: &Arc<Buffer>, offset: usize, data: &[T]) -> Result<()> {
        let size = size_of_val(data);
        // SAFETY: the command only reads it, and has finished by the time `run` returns.
        let source = unsafe { Region::from_raw(data.as_ptr().cast(), Layout::linear(size)) };
        self.run(Command::copy(source, buffer.range(offset, size)?)?)
    }

    /// Runs a command and waits for it.
    pub fn run(&self, command: Command) -> Result<()> {
        self.submit(command.awaited(true), &[])?.map_or(Ok(()), |event| event.wait())
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        let mut waiting = self.waiting.lock();
        waiting.barrier.take_if(|barrier| barrier.has_left_host());
        while waiting.others.pop_front_if(|event| event.has_left_host()).is_some() {}
        waiting
    }

    fn lets_run(&self, waiting: &Waiting, command: &Command, after: &[Arc<Event>]) -> bool {
        waiting.barrier.is_none()
            && (waiting.others.is_empty() || !command.waits_for_all(after))
            && after.iter().all(|event| self.executor.can_follow(event))
            && self.executor.placement(command) == Placement::Inline
    }

    /// Follows a command that has run at once.
    fn conclude<T>(&self, waiting: MutexGuard<Waiting>, command: &Command, outcome: Result<T>) -> Result<T> {
        // The handler may well use this queue.
        drop(waiting);
        let value = outcome.inspect_err(|error| self.executor.context.report(error))?;
        if command.is_awaited() { self.executor.settle().map(|()| value) } else { Ok(value) }
    }

    #[cold]
    fn defer(&self, mut waiting: MutexGuard<Waiting>, command: Command, after: &[Arc<Event>]) -> Arc<Event> {
        let (event, enqueued) = (Event::pending(), waiting.options.profiling.then(now));
        let mut earlier = Vec::from_iter(waiting.barrier.clone());
        if command.waits_for_all(after) {
            earlier.extend(waiting.others.iter().cloned());
        }
        if command.is_barrier() || !waiting.options.out_of_order {
            waiting.barrier = Some(event.clone());
        } else {
            waiting.others.push_back(event.clone());
        }
        drop(waiting);

        let task = Arc::new(Task {
            command,
            event: event.clone(),
            executor: self.executor.clone(),
            enqueued,
            doomed: Mutex::new(false),
        });
        // A failure spreads along the events that the application named, but not down the queue.
        for (dependencies, stage, spreads) in
            [(after, Stage::Finished, true), (&earlier, self.executor.handover(), false)]
        {
            for dependency in dependencies {
                let task = task.clone();
                dependency.on(stage, move |outcome| {
                    *task.doomed.lock() |= spreads && outcome.is_err();
                    task.release();
                });
            }
        }
        task.release();
        event
    }
}

/// A command that waits. Each event that it waits for holds one reference, and the last to let go starts it.
struct Task {
    command: Command,
    event: Arc<Event>,
    executor: Arc<Executor>,
    /// Known only when profiling.
    enqueued: Option<u64>,
    doomed: Mutex<bool>,
}

impl Task {
    fn release(self: Arc<Task>) {
        let Some(task) = Arc::into_inner(self) else { return };
        if task.executor.placement(&task.command) != Placement::OwnThread {
            return task.run();
        }
        let event = task.event.clone();
        if threads::spawn(|| task.run()).is_err() {
            let _ = event.finish(Err(Error::OutOfMemory));
        }
    }

    fn run(self) {
        let Task { command, event, executor, enqueued, doomed } = self;
        let started = match executor.handover() {
            _ if doomed.into_inner() => Err(Error::DependencyFailed),
            Stage::Finished => event.advance(Stage::Running, Ok(()), None),
            _ => Ok(()),
        };
        let progress = started.and_then(|()| {
            executor.start_tracked(&command, &[], enqueued).inspect_err(|error| executor.context.report(error))
        });
        // Whoever sees the event finish may count on the command having let go of its memory.
        drop(command);
        match progress {
            Ok(Progress::InFlight(flight)) => event.take_flight(flight),
            Ok(Progress::Finished(times)) => _ = event.advance(Stage::Finished, Ok(()), times),
            Err(error) => _ = event.finish(Err(error)),
        }
    }
}
