//! Events: the progress of a command, and what happens when it gets there.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::flight::Flight;
use crate::{Error, Result, Times, backlog};

/// How far a command has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It waits for other events.
    Submitted,
    /// A thread is running it, or a GPU has it.
    Running,
    /// It has succeeded or failed.
    Finished,
}

/// The state of one command, or of something that the application does itself.
pub struct Event {
    state: Mutex<State>,
    /// Told when it finishes or takes flight.
    changed: Condvar,
}

struct State {
    stage: Stage,
    outcome: Result<()>,
    times: Option<Times>,
    listeners: Vec<(Stage, Listener)>,
    /// While a GPU has the command.
    flight: Option<Arc<Flight>>,
}

type Listener = Box<dyn FnOnce(Result<()>) + Send>;

impl Event {
    /// An event that stays pending until [`Event::finish`] is called on it.
    pub fn pending() -> Arc<Event> {
        Event::at(Stage::Submitted, None)
    }

    pub(crate) fn at(stage: Stage, times: Option<Times>) -> Arc<Event> {
        let state = State { stage, outcome: Ok(()), times, listeners: Vec::new(), flight: None };
        Arc::new(Event { state: Mutex::new(state), changed: Condvar::new() })
    }

    /// The stage reached. A command that has failed is an error.
    pub fn status(&self) -> Result<Stage> {
        let state = self.latest();
        state.outcome.clone().map(|()| state.stage)
    }

    /// Whether it has succeeded or failed.
    pub fn is_finished(&self) -> bool {
        self.latest().stage == Stage::Finished
    }

    /// The times of a command that has succeeded on a queue with profiling.
    pub fn times(&self) -> Option<Times> {
        let state = self.latest();
        state.times.filter(|_| state.outcome.is_ok())
    }

    /// Blocks until the event has finished, and returns how.
    pub fn wait(&self) -> Result<()> {
        // Called from a listener, we may be waiting for work that this very thread has put off.
        while !self.state.lock().has_left_host() && backlog::run_next() {}
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| !state.has_left_host());
        if let Some(flight) = state.flight.clone() {
            MutexGuard::unlocked(&mut state, || self.land(&flight));
        }
        state.outcome.clone()
    }

    /// Calls `listener` once the event has reached `stage` or failed, on whichever thread gets it there.
    pub fn on(self: &Arc<Self>, stage: Stage, listener: impl FnOnce(Result<()>) + Send + 'static) {
        let mut state = self.state.lock();
        state.listeners.push((stage, Box::new(listener)));
        let due = state.take_due();
        let unwatched = state.flight.clone().filter(|_| due.is_empty() && state.listeners.len() == 1);
        drop(state);
        if let Some(flight) = unwatched {
            flight.watcher.watch(self.clone());
        }
        backlog::run(due);
    }

    /// Whether it has finished, or a GPU has it. Unlike [`Event::status`], this never calls a listener.
    pub(crate) fn has_left_host(&self) -> bool {
        self.state.lock().has_left_host()
    }

    /// Whether it is known to have succeeded, or else its flight.
    pub(crate) fn progress(&self) -> (bool, Option<Arc<Flight>>) {
        let state = self.state.lock();
        (state.stage == Stage::Finished && state.outcome.is_ok(), state.flight.clone())
    }

    /// Leaves the rest of the command to a GPU.
    pub(crate) fn take_flight(self: &Arc<Self>, flight: Flight) {
        let (mut state, watcher) = (self.state.lock(), flight.watcher.clone());
        if state.stage == Stage::Finished {
            return;
        }
        (state.stage, state.flight) = (Stage::Running, Some(Arc::new(flight)));
        let (due, needs_watching) = (state.take_due(), !state.listeners.is_empty());
        drop(state);
        self.changed.notify_all();
        if needs_watching {
            watcher.watch(self.clone());
        }
        backlog::run(due);
    }

    fn land(&self, flight: &Flight) {
        let times = flight.wait();
        // Another thread may have got there first.
        let _ = self.advance(Stage::Finished, times.clone().map(drop), times.ok().flatten());
    }

    /// The state, once the GPU has been asked how far it is.
    fn latest(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if let Some(flight) = state.flight.clone().filter(|flight| flight.fence.is_passed()) {
            MutexGuard::unlocked(&mut state, || self.land(&flight));
        }
        state
    }

    /// Finishes the event, and runs the commands that waited only for it. An error makes them fail instead.
    pub fn finish(&self, outcome: Result<()>) -> Result<()> {
        self.advance(Stage::Finished, outcome, None)
    }

    pub(crate) fn advance(&self, stage: Stage, outcome: Result<()>, times: Option<Times>) -> Result<()> {
        let mut state = self.state.lock();
        if state.stage == Stage::Finished {
            return Err(Error::AlreadyFinished);
        }
        (state.stage, state.outcome, state.times, state.flight) = (stage, outcome, times, None);
        let due = state.take_due();
        drop(state);
        self.changed.notify_all();
        backlog::run(due);
        Ok(())
    }
}

impl State {
    fn has_left_host(&self) -> bool {
        self.stage == Stage::Finished || self.flight.is_some()
    }

    fn take_due(&mut self) -> Vec<backlog::Item> {
        let due = self.listeners.extract_if(.., |(stage, _)| *stage <= self.stage);
        let bind = |(_, listener): (Stage, Listener)| -> backlog::Item {
            let outcome = self.outcome.clone();
            Box::new(move || listener(outcome))
        };
        due.map(bind).collect()
    }
}

impl Drop for Event {
    /// Nobody can finish it now, so what waits for it fails rather than hangs.
    fn drop(&mut self) {
        if !self.state.get_mut().listeners.is_empty() {
            let _ = self.finish(Err(Error::DependencyFailed));
        }
    }
}
