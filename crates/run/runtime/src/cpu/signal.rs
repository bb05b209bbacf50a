//! Waiting that spins for a moment and then sleeps.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

/// Long enough to bridge the gap between the launches of an interpreted host program; waking costs tens of µs.
const SPIN_TIME: Duration = Duration::from_micros(200);
const SPINS_BETWEEN_YIELDS: usize = 128;

/// Tells waiting threads that a condition, which they read with `SeqCst` loads, may have come true.
#[derive(Default)]
pub struct Signal {
    sleepers: AtomicUsize,
    // Not `parking_lot`'s, whose table of sleepers would still list the parent's in a forked child.
    lock: Mutex<()>,
    wake: Condvar,
}

impl Signal {
    pub fn wait_until(&self, ready: impl Fn() -> bool) {
        let mut start = None;
        loop {
            for _ in 0..SPINS_BETWEEN_YIELDS {
                if ready() {
                    return;
                }
                hint::spin_loop();
            }
            if start.get_or_insert_with(Instant::now).elapsed() > SPIN_TIME {
                break;
            }
            // The thread that we wait for may need this very core.
            thread::yield_now();
        }
        self.sleepers.fetch_add(1, SeqCst);
        drop(self.wake.wait_while(self.lock.lock().unwrap_or_else(PoisonError::into_inner), |()| !ready()));
        self.sleepers.fetch_sub(1, SeqCst);
    }

    /// Costs one load unless somebody sleeps.
    pub fn notify(&self) {
        if self.sleepers.load(SeqCst) > 0 {
            // With the lock, a sleeper is either yet to test its condition or already waiting.
            let _lock = self.lock.lock();
            self.wake.notify_all();
        }
    }
}
