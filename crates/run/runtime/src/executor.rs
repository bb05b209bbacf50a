//! Runs the commands of one queue, once their turn has come, and notes in their events how far they got.

use std::sync::Arc;

use crate::clock::Stopwatch;
use crate::command::Placement;
use crate::cuda::Stream;
use crate::flight::{Flight, Watcher};
use crate::{Command, Context, Device, Event, Result, Stage, Times};

pub(crate) struct Executor {
    pub context: Arc<Context>,
    pub device: &'static Device,
    /// If the device runs behind the host.
    stream: Option<Stream>,
    watcher: Arc<Watcher>,
}

/// How far a command is when the host has done its part.
pub(crate) enum Progress {
    Finished(Option<Times>),
    InFlight(Flight),
}

impl Progress {
    pub fn into_event(self) -> Arc<Event> {
        match self {
            Progress::Finished(times) => Event::at(Stage::Finished, times),
            Progress::InFlight(flight) => {
                let event = Event::pending();
                event.take_flight(flight);
                event
            }
        }
    }
}

impl Executor {
    pub fn new(context: &Arc<Context>, device: &'static Device) -> Result<Executor> {
        Ok(Executor { context: context.clone(), device, stream: device.open_stream()?, watcher: Arc::default() })
    }

    pub fn placement(&self, command: &Command) -> Placement {
        command.placement(self.stream.as_ref())
    }

    /// The stage at which a command lets the next in its queue start. A stream keeps the order from there.
    pub fn handover(&self) -> Stage {
        if self.stream.is_some() { Stage::Running } else { Stage::Finished }
    }

    /// Whether a command that waits for the event can start: it has succeeded, or the card can do the waiting.
    pub fn can_follow(&self, event: &Event) -> bool {
        let (has_succeeded, flight) = event.progress();
        has_succeeded || flight.is_some() && self.stream.is_some()
    }

    /// Starts a command that has no event. It can follow all of `after`.
    pub fn start(&self, command: &Command, after: &[Arc<Event>]) -> Result<()> {
        let Some(stream) = &self.stream else { return command.run(&self.context, self.device, None) };
        self.follow(stream, after)?;
        command.run(&self.context, self.device, Some(&stream.turn(None)))
    }

    /// The same for one that has. If it is timed, it has the time when it was `enqueued`.
    pub fn start_tracked(&self, command: &Command, after: &[Arc<Event>], enqueued: Option<u64>) -> Result<Progress> {
        let Some(stream) = &self.stream else {
            let stopwatch = enqueued.map(Stopwatch::start);
            command.run(&self.context, self.device, None)?;
            return Ok(Progress::Finished(stopwatch.map(Stopwatch::stop)));
        };
        self.follow(stream, after)?;
        let turn = stream.turn(enqueued);
        command.run(&self.context, self.device, Some(&turn))?;
        Ok(Progress::InFlight(Flight {
            fence: turn.end()?,
            context: self.context.clone(),
            watcher: self.watcher.clone(),
        }))
    }

    /// Blocks until the device has run all that has been started.
    pub fn settle(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), Stream::wait).inspect_err(|error| self.context.report(error))
    }

    fn follow(&self, stream: &Stream, after: &[Arc<Event>]) -> Result<()> {
        let flights = after.iter().filter_map(|event| event.progress().1);
        flights
            .filter(|flight| !Arc::ptr_eq(&flight.watcher, &self.watcher))
            .try_for_each(|it| stream.follow(&it.fence))
    }
}
