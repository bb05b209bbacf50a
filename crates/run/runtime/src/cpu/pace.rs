//! How long a kernel's work takes, which decides how finely it is shared out.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Work of fewer nanoseconds than this is not worth another thread's while.
pub const WORTH_SHARING: f32 = 6000.0;
const NANOSECONDS_IN_CYCLE: f32 = 0.3;

/// The nanoseconds that one thread takes for an item, or for a group where the work is tiled by groups.
pub struct Pace {
    bits: AtomicU32,
    is_guess: AtomicBool,
}

impl Pace {
    pub fn guess(cycles: f32) -> Pace {
        Pace { bits: AtomicU32::new((cycles * NANOSECONDS_IN_CYCLE).to_bits()), is_guess: AtomicBool::new(true) }
    }

    pub fn get(&self) -> f32 {
        f32::from_bits(self.bits.load(Relaxed))
    }

    pub fn is_guess(&self) -> bool {
        self.is_guess.load(Relaxed)
    }

    /// Takes the time that so many items or groups took. One quick launch does not stop the next from being shared.
    pub fn set(&self, time: Duration, volume: f32) {
        let least = if self.is_guess() { 0.0 } else { self.get() / 2.0 };
        self.bits.store((time.as_secs_f32() * 1e9 / volume).max(least).to_bits(), Relaxed);
        self.is_guess.store(false, Relaxed);
    }
}
