//! A queue's stream on the card, and the markers that say how far it has got.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::driver::{Current, Driver, Marker, StreamHandle};
use crate::{Result, Times, now};

/// The driver gives intervals in single precision, which is fine enough for this many nanoseconds.
const ANCHOR_LIFE: u64 = 1_000_000_000;

/// Runs what it is given in order, behind the host and beside other streams.
pub(crate) struct Stream(StreamHandle);

impl Stream {
    pub fn new() -> Result<Stream> {
        Driver::enter()?.create_stream().map(Stream)
    }

    pub(super) fn enter(&self) -> Result<Current> {
        Ok(Driver::enter()?.on(&self.0))
    }

    /// Blocks until it has run all that it was given.
    pub fn wait(&self) -> Result<()> {
        self.enter()?.synchronize()
    }

    pub fn is_idle(&self) -> bool {
        self.enter().is_ok_and(|current| current.is_idle())
    }

    /// Holds back what it is given next until another stream has passed a fence.
    pub fn follow(&self, fence: &Fence) -> Result<()> {
        self.enter()?.follow(&fence.end)
    }

    /// A command that is timed has the time when it was `enqueued`.
    pub fn turn(&self, enqueued: Option<u64>) -> Turn<'_> {
        Turn { stream: self, enqueued, start: OnceLock::new() }
    }
}

/// One command's use of a stream.
pub(crate) struct Turn<'a> {
    pub stream: &'a Stream,
    enqueued: Option<u64>,
    start: OnceLock<Result<Start>>,
}

struct Start {
    anchor: Arc<Anchor>,
    marker: Marker,
}

impl Turn<'_> {
    /// Starts the command's time, unless that has started. Compiling and moving buffers come before.
    pub fn begin(&self) {
        if self.enqueued.is_some() {
            self.start
                .get_or_init(|| Ok(Start { anchor: Anchor::recent()?, marker: self.stream.enter()?.mark(true)? }));
        }
    }

    pub fn end(self) -> Result<Fence> {
        self.begin();
        let end = self.stream.enter()?.mark(self.enqueued.is_some())?;
        Ok(Fence { end, timing: self.enqueued.zip(self.start.into_inner().transpose()?) })
    }
}

/// The end of a command that is in a stream.
pub(crate) struct Fence {
    end: Marker,
    timing: Option<(u64, Start)>,
}

impl Fence {
    /// Whether [`Fence::wait`] would return at once.
    pub fn is_passed(&self) -> bool {
        Driver::enter().map_or(true, |current| current.has_passed(&self.end))
    }

    /// Gives the command's times, by the card's clock, if it was timed.
    pub fn wait(&self) -> Result<Option<Times>> {
        let current = Driver::enter()?;
        current.wait_for(&self.end)?;
        let Some((enqueued, Start { anchor, marker })) = &self.timing else { return Ok(None) };
        let started = (anchor.time + current.nanoseconds(&anchor.marker, marker)?).max(*enqueued);
        Ok(Some(Times { enqueued: *enqueued, started, ended: started + current.nanoseconds(marker, &self.end)? }))
    }
}

/// One moment on both the card's clock and the host's.
struct Anchor {
    marker: Marker,
    time: u64,
}

impl Anchor {
    fn recent() -> Result<Arc<Anchor>> {
        static LATEST: Mutex<Option<Arc<Anchor>>> = Mutex::new(None);
        let mut latest = LATEST.lock();
        if let Some(anchor) = latest.as_ref().filter(|anchor| now() - anchor.time < ANCHOR_LIFE) {
            return Ok(anchor.clone());
        }
        let current = Driver::enter()?;
        let marker = current.mark(true)?;
        current.wait_for(&marker)?;
        Ok(latest.insert(Arc::new(Anchor { marker, time: now() })).clone())
    }
}
