//! Commands that a GPU has been given and may still be running.
//!
//! No thread waits for one unasked. Its event finishes when somebody looks at it or waits for it; only if it has
//! listeners does a watcher do the waiting.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::cuda::Fence;
use crate::{Context, Event, Result, Times, threads};

pub(crate) struct Flight {
    pub fence: Fence,
    pub context: Arc<Context>,
    pub watcher: Arc<Watcher>,
}

impl Flight {
    pub fn wait(&self) -> Result<Option<Times>> {
        self.fence.wait().inspect_err(|error| self.context.report(error))
    }
}

/// Waits for the events of one queue. It has a thread while it has any, and the first is the one in hand.
#[derive(Default)]
pub(crate) struct Watcher(Mutex<VecDeque<Arc<Event>>>);

impl Watcher {
    pub fn watch(self: &Arc<Self>, event: Arc<Event>) {
        let mut events = self.0.lock();
        events.push_back(event);
        let (is_first, watcher) = (events.len() == 1, self.clone());
        drop(events);
        if is_first && threads::spawn(move || watcher.work()).is_err() {
            self.work();
        }
    }

    fn work(&self) {
        let mut next = self.0.lock().front().cloned();
        while let Some(event) = next {
            // The listeners hear of a failure.
            let _ = event.wait();
            let mut events = self.0.lock();
            events.pop_front();
            next = events.front().cloned();
        }
    }
}
