//! The threads that share out large launches, copies and fills.
//!
//! A job is a range of indices. Each thread starts on a share of its own, the same one from job to job so that its
//! cache stays warm, and takes from the others' shares when that runs out. The caller works too, and never waits for
//! a helper to wake: one that comes late finds the gate shut.

use std::any::Any;
use std::num::NonZero;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::{env, ptr, thread};

use parking_lot::Mutex;

use super::signal::Signal;
use crate::threads;

const MAX_THREADS: usize = 1024;

/// A thread takes this fraction of what is left of a share at a time, so pieces shrink as the end nears.
const PIECES: usize = 8;

// The gate holds the number of helpers inside, whether more may enter, and the job's serial number.
const INSIDE: u64 = OPEN - 1;
const OPEN: u64 = 1 << 16;
const SERIAL: u64 = OPEN << 1;

/// Null until it is needed. A pool is never freed.
static GLOBAL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// A set of helper threads, started when first needed.
pub struct Pool {
    shares: Box<[Share]>,
    started: Once,
    /// Held by the caller whose job the helpers are on.
    turn: Mutex<()>,
    job: AtomicPtr<()>,
    gate: AtomicU64,
    opened: Signal,
    emptied: Signal,
}

/// The grains of a job that one thread starts on. Aligned to keep each on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: AtomicUsize,
}

struct Job<'a> {
    shares: &'a [Share],
    work: &'a (dyn Fn(usize, Range<usize>) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// The process's pool: `CRULLER_THREADS` threads, or as many as its affinity mask and cgroup allow.
    #[inline]
    pub fn global() -> &'static Pool {
        // SAFETY: the pointer is null, or leads to a pool that is never freed.
        unsafe { GLOBAL.load(Acquire).as_ref() }.unwrap_or_else(Pool::make_global)
    }

    #[cold]
    fn make_global() -> &'static Pool {
        /// A forked child has none of its parent's helpers, and may be given other cores.
        extern "C" fn forget() {
            GLOBAL.store(ptr::null_mut(), Relaxed);
        }
        static WATCHES_FORKS: AtomicBool = AtomicBool::new(false);
        if !WATCHES_FORKS.swap(true, Relaxed) {
            // SAFETY: a store to an atomic is allowed after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(forget)) };
        }
        let chosen = env::var("CRULLER_THREADS").ok().and_then(|text| text.parse().ok());
        let threads = chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let pool = Box::into_raw(Box::new(Pool::new(threads)));
        if GLOBAL.compare_exchange(ptr::null_mut(), pool, AcqRel, Acquire).is_err() {
            // SAFETY: another thread's pool came first, so nothing else has seen this one.
            drop(unsafe { Box::from_raw(pool) });
        }
        Pool::global()
    }

    fn new(threads: usize) -> Pool {
        Pool {
            shares: (0..threads.min(MAX_THREADS)).map(|_| Share::default()).collect(),
            started: Once::new(),
            turn: Mutex::new(()),
            job: AtomicPtr::default(),
            gate: AtomicU64::new(0),
            opened: Signal::default(),
            emptied: Signal::default(),
        }
    }

    /// How many threads can work on one job, the caller included.
    pub fn threads(&self) -> usize {
        self.shares.len()
    }

    /// Calls `work(worker, range)` on disjoint ranges that cover `0..count`, and returns when all are done.
    ///
    /// Every range starts at a multiple of `grain`, the least work worth handing to another thread; a job of one
    /// grain is a plain call. `worker` is below [`Pool::threads`], and no two threads of one job have the same.
    #[inline]
    pub fn run(&'static self, count: usize, grain: usize, work: impl Fn(usize, Range<usize>) + Sync) {
        if count > grain && self.threads() > 1 {
            let grain = grain.max(1);
            self.run_grains(count.div_ceil(grain), &|worker, grains| {
                work(worker, grains.start * grain..count.min(grains.end.saturating_mul(grain)));
            });
        } else if count > 0 {
            work(0, 0..count);
        }
    }

    fn run_grains(&'static self, count: usize, work: &(dyn Fn(usize, Range<usize>) + Sync)) {
        self.started.call_once(|| self.start_helpers());
        let mut done = 0;
        while done < count {
            if let Some(_turn) = self.turn.try_lock() {
                return self.share_out(done..count, work);
            }
            // Another caller has the helpers: get on alone, and ask again.
            let end = done + (count - done).div_ceil(PIECES * self.threads());
            work(0, done..end);
            done = end;
        }
    }

    fn start_helpers(&'static self) {
        for worker in 1..self.threads() {
            // The others take the shares of helpers that the system refuses.
            if threads::spawn(move || self.help(worker)).is_err() {
                break;
            }
        }
    }

    fn share_out(&self, grains: Range<usize>, work: &(dyn Fn(usize, Range<usize>) + Sync)) {
        let shares = &self.shares[..self.threads().min(grains.len())];
        let (size, larger) = (grains.len() / shares.len(), grains.len() % shares.len());
        let boundary = |index: usize| grains.start + index * size + index.min(larger);
        for (index, share) in shares.iter().enumerate() {
            share.next.store(boundary(index), Relaxed);
            share.end.store(boundary(index + 1), Relaxed);
        }
        let job = Job { shares, work, panic: Mutex::new(None) };
        self.job.store(ptr::from_ref(&job).cast_mut().cast(), Relaxed);
        self.gate.fetch_add(SERIAL + OPEN, SeqCst);
        self.opened.notify();

        job.take_part(0);

        self.gate.fetch_sub(OPEN, SeqCst);
        self.emptied.wait_until(|| self.gate.load(SeqCst) & INSIDE == 0);
        if let Some(payload) = job.panic.into_inner() {
            panic::resume_unwind(payload);
        }
    }

    fn help(&self, worker: usize) {
        let mut last_serial = 0;
        loop {
            self.opened.wait_until(|| self.gate.load(SeqCst) / SERIAL != last_serial);
            let entry = self.gate.fetch_update(SeqCst, SeqCst, |gate| (gate & OPEN != 0).then_some(gate + 1));
            last_serial = entry.unwrap_or_else(|gate| gate) / SERIAL;
            if entry.is_ok() {
                // SAFETY: the caller keeps its job alive until it has shut the gate and seen nobody inside.
                unsafe { &*self.job.load(Relaxed).cast::<Job>() }.take_part(worker);
                self.gate.fetch_sub(1, SeqCst);
                self.emptied.notify();
            }
        }
    }
}

impl Job<'_> {
    fn take_part(&self, worker: usize) {
        if worker >= self.shares.len() {
            return;
        }
        let (before, from_own) = self.shares.split_at(worker);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            for share in from_own.iter().chain(before) {
                while let Some(piece) = share.take_piece() {
                    (self.work)(worker, piece);
                }
            }
        }));
        if let Err(payload) = outcome {
            *self.panic.lock() = Some(payload);
        }
    }
}

impl Share {
    fn take_piece(&self) -> Option<Range<usize>> {
        let end = self.end.load(Relaxed);
        let piece_end = |start: usize| start + (end - start).div_ceil(PIECES);
        let start = self.next.fetch_update(Relaxed, Relaxed, |start| (start < end).then(|| piece_end(start))).ok()?;
        Some(start..piece_end(start))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn pool(threads: usize) -> &'static Pool {
        Box::leak(Box::new(Pool::new(threads)))
    }

    #[test]
    fn concurrent_callers_each_see_every_index_once() {
        let pool = pool(3);
        thread::scope(|scope| {
            for grain in [0, 1, 7, 64] {
                scope.spawn(move || {
                    for count in 0..300 {
                        let visits: Vec<_> = (0..count).map(|_| AtomicUsize::new(0)).collect();
                        pool.run(count, grain, |worker, range| {
                            assert!(worker < 3 && range.start % grain.max(1) == 0);
                            visits[range].iter().for_each(|visit| _ = visit.fetch_add(1, Relaxed));
                        });
                        assert!(visits.iter().all(|visit| visit.load(Relaxed) == 1));
                    }
                });
            }
        });
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_the_pool_lives_on() {
        let (pool, meeting) = (pool(2), Barrier::new(2));
        let job = AssertUnwindSafe(|| {
            pool.run(2, 1, |worker, _| {
                meeting.wait();
                assert_eq!(worker, 0);
            });
        });
        assert!(panic::catch_unwind(job).is_err());
        pool.run(2, 1, |_, _| _ = meeting.wait());
    }
}
