//! Works through many files on several threads, and reports on them in the order in which they were given.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use indicatif::ProgressBar;

use crate::{Failure, output};

/// Text for standard error and a result, or a failure.
type Outcome<T> = Result<(String, T), Failure>;

/// Gives the exit status, and the results of the items that succeeded.
pub fn run<I: Sync, T: Send>(
    items: &[I],
    threads: Option<NonZeroUsize>,
    work: impl Fn(&I) -> Outcome<T> + Sync,
) -> (u8, Vec<T>) {
    let progress = (items.len() > 1).then(|| ProgressBar::new(items.len() as u64));
    let report = Mutex::new(Report { progress, early: BTreeMap::new(), reported: 0, status: 0, results: Vec::new() });
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let outcome = work(item);
            report.lock().expect("reporting does not panic").add(index, outcome);
        }
    };
    // Each keeps one stack for all its items. Those that the system refuses a thread or a stack leave them to the rest.
    let worker = || drop(cruller_ir::try_on_large_stack(drain));
    if items.len() > 1 {
        let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        thread::scope(|scope| {
            (1..threads.min(items.len())).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, worker)));
            worker();
        });
    }
    drain();
    let report = report.into_inner().expect("reporting does not panic");
    report.progress.inspect(ProgressBar::finish_and_clear);
    (report.status, report.results)
}

struct Report<T> {
    /// Draws only on a terminal.
    progress: Option<ProgressBar>,
    /// Outcomes that wait for those of earlier items.
    early: BTreeMap<usize, Outcome<T>>,
    reported: usize,
    status: u8,
    results: Vec<T>,
}

impl<T> Report<T> {
    fn add(&mut self, index: usize, outcome: Outcome<T>) {
        self.early.insert(index, outcome);
        while let Some(outcome) = self.early.remove(&self.reported) {
            self.reported += 1;
            match outcome {
                Ok((messages, result)) => {
                    if !messages.is_empty() {
                        self.above_progress(|| output::tell(&messages));
                    }
                    self.results.push(result);
                }
                Err(failure) => self.status = self.status.max(self.above_progress(|| failure.report())),
            }
        }
        if let Some(progress) = &self.progress {
            progress.inc(1);
        }
    }

    fn above_progress<R>(&self, print: impl FnOnce() -> R) -> R {
        match &self.progress {
            Some(progress) => progress.suspend(print),
            None => print(),
        }
    }
}
