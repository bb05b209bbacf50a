//! The clock that profiling uses.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

thread_local! {
    /// The nanoseconds that this thread has spent compiling inside commands.
    static COMPILING: Cell<u64> = const { Cell::new(0) };
}

/// Nanoseconds on the clock that profiling uses, which all devices share with the host.
pub fn now() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_nanos() as u64
}

/// When a command was enqueued, started and ended, by [`now`].
///
/// Compiling at launch counts as time before the start, since applications tune themselves by what follows it.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    pub enqueued: u64,
    pub started: u64,
    pub ended: u64,
}

/// Leaves time that the running command has spent compiling out of its [`Times`].
pub(crate) fn count_compiling(time: Duration) {
    COMPILING.set(COMPILING.get() + time.as_nanos() as u64);
}

/// Times a command that runs on this thread.
pub(crate) struct Stopwatch {
    enqueued: u64,
    started: u64,
    compiling: u64,
}

impl Stopwatch {
    pub fn start(enqueued: u64) -> Stopwatch {
        Stopwatch { enqueued, started: now(), compiling: COMPILING.get() }
    }

    pub fn stop(self) -> Times {
        Times { enqueued: self.enqueued, started: self.started + (COMPILING.get() - self.compiling), ended: now() }
    }
}
