//! Events: the progress of a command, and what happens when it gets there.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::{Error, Result, Times, backlog};

/// How far a command has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It waits for other events.
    Submitted,
    /// A thread is running it.
    Running,
    /// It has succeeded or failed.
    Finished,
}

/// The state of one command, or of something that the application does itself.
pub struct Event {
    state: Mutex<State>,
    finished: Condvar,
}

struct State {
    stage: Stage,
    outcome: Result<()>,
    times: Option<Times>,
    listeners: Vec<(Stage, Listener)>,
}

type Listener = Box<dyn FnOnce(Result<()>) + Send>;

impl Event {
    /// An event that stays pending until [`Event::finish`] is called on it.
    pub fn pending() -> Arc<Event> {
        Event::at(Stage::Submitted, None)
    }

    pub(crate) fn at(stage: Stage, times: Option<Times>) -> Arc<Event> {
        let state = State { stage, outcome: Ok(()), times, listeners: Vec::new() };
        Arc::new(Event { state: Mutex::new(state), finished: Condvar::new() })
    }

    /// The stage reached. A command that has failed is an error.
    pub fn status(&self) -> Result<Stage> {
        let state = self.state.lock();
        state.outcome.clone().map(|()| state.stage)
    }

    /// Whether it has succeeded or failed.
    pub fn is_finished(&self) -> bool {
        self.state.lock().stage == Stage::Finished
    }

    /// The times of a command that has succeeded on a queue with profiling.
    pub fn times(&self) -> Option<Times> {
        let state = self.state.lock();
        state.times.filter(|_| state.outcome.is_ok())
    }

    /// Blocks until the event has finished, and returns how.
    pub fn wait(&self) -> Result<()> {
        // Called from a listener, we may be waiting for work that this very thread has put off.
        while !self.is_finished() && backlog::run_next() {}
        let mut state = self.state.lock();
        self.finished.wait_while(&mut state, |state| state.stage != Stage::Finished);
        state.outcome.clone()
    }

    /// Calls `listener` once the event has reached `stage` or failed, on whichever thread gets it there.
    pub fn on(&self, stage: Stage, listener: impl FnOnce(Result<()>) + Send + 'static) {
        let mut state = self.state.lock();
        state.listeners.push((stage, Box::new(listener)));
        let due = state.take_due();
        drop(state);
        backlog::run(due);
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
        (state.stage, state.outcome, state.times) = (stage, outcome, times);
        let due = state.take_due();
        drop(state);
        self.finished.notify_all();
        backlog::run(due);
        Ok(())
    }
}

impl State {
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
