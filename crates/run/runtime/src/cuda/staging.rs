//! Copies between the host's ordinary memory and the card.
//!
//! The card can reach only pinned memory, and the driver copies through that on one core. Large transfers go through
//! pinned memory of our own instead, which all cores fill or empty while the card works on the other half.

use std::ops::Range;
use std::ptr;

use parking_lot::Mutex;

use super::driver::{Current, Marker, Pinned};
use crate::memory::{Allocation, transfer};
use crate::{ALIGNMENT, Layout, Region, Result};

const LEAST_STAGED: usize = 2 << 20;
const HALF: usize = 4 << 20;
/// With this many stages in streams, a transfer waits for one rather than pin more.
const MOST_BUSY: usize = 4;

/// The oldest first.
static SPARE: Mutex<Vec<Stage>> = Mutex::new(Vec::new());

struct Stage {
    _pinned: Pinned,
    memory: Allocation,
    /// For each half, the end of the card's last use of it.
    uses: [Option<Marker>; 2],
}

impl Stage {
    fn with(current: &Current, work: impl FnOnce(&mut Stage) -> Result<()>) -> Result<()> {
        let mut spare = SPARE.lock();
        let idle = spare.iter().position(|stage| stage.uses.iter().flatten().all(|end| current.has_passed(end)));
        let found = idle.or((spare.len() >= MOST_BUSY).then_some(0)).map(|index| spare.remove(index));
        drop(spare);
        let mut stage = found.map_or_else(|| Stage::new(current), Ok)?;
        let outcome = work(&mut stage);
        SPARE.lock().push(stage);
        outcome
    }

    fn new(current: &Current) -> Result<Stage> {
        let memory = Allocation::new(2 * HALF, ALIGNMENT)?;
        // SAFETY: the fields are dropped in order.
        let pinned = unsafe { current.pin(memory.address()..memory.address() + 2 * HALF)? };
        Ok(Stage { _pinned: pinned, memory, uses: [None, None] })
    }

    /// The room for a piece of a transfer, once the card has finished with that.
    fn room(&mut self, current: &Current, piece: usize, size: usize) -> Result<Range<usize>> {
        self.uses[piece % 2].take().map_or(Ok(()), |end| current.wait_for(&end))?;
        let start = self.memory.address() + piece % 2 * HALF;
        Ok(start..start + size)
    }

    fn mark_use(&mut self, current: &Current, piece: usize) -> Result<()> {
        current.mark(false).map(|end| self.uses[piece % 2] = Some(end))
    }
}

fn pieces(bytes: &Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    bytes.clone().step_by(HALF).map(|start| start..bytes.end.min(start + HALF)).enumerate()
}

/// # Safety
/// Both must be valid, and as long as each other.
unsafe fn copy(from: Range<usize>, to: Range<usize>) {
    // SAFETY: as the caller promises.
    let [from, to] = [from, to]
        .map(|it| unsafe { Region::from_raw(ptr::with_exposed_provenance(it.start), Layout::linear(it.len())) });
    transfer::copy(&from, &to);
}

impl Current {
    /// The bytes have been read on return, but the card may not have them yet.
    ///
    /// # Safety
    /// The host's bytes must be valid for reading.
    pub unsafe fn upload(&self, to: u64, from: Range<usize>) -> Result<()> {
        if from.len() < LEAST_STAGED {
            // SAFETY: the driver sets the bytes aside at once unless they are pinned, and then we wait.
            unsafe { self.start_upload(to, from.clone())? };
            return if self.is_pinned(from.start) { self.synchronize() } else { Ok(()) };
        }
        Stage::with(self, |stage| {
            pieces(&from).try_for_each(|(piece, bytes)| {
                let room = stage.room(self, piece, bytes.len())?;
                // SAFETY: the room is ours until the card has passed the mark.
                unsafe {
                    copy(bytes, room.clone());
                    self.start_upload(to + (piece * HALF) as u64, room)?;
                }
                stage.mark_use(self, piece)
            })
        })
    }

    /// Waits for the stream, and for the copy.
    ///
    /// # Safety
    /// The host's bytes must be valid for writing.
    pub unsafe fn download(&self, to: Range<usize>, from: u64) -> Result<()> {
        if to.len() < LEAST_STAGED {
            // SAFETY: the copy is over on return.
            return unsafe { self.start_download(to, from) }.and_then(|()| self.synchronize());
        }
        Stage::with(self, |stage| {
            let mut arriving = None::<(usize, Range<usize>)>;
            for next in pieces(&to).map(Some).chain([None]) {
                if let Some((piece, bytes)) = &next {
                    // SAFETY: the room is ours until the card has passed the mark.
                    unsafe {
                        self.start_download(stage.room(self, *piece, bytes.len())?, from + (piece * HALF) as u64)?
                    };
                    stage.mark_use(self, *piece)?;
                }
                if let Some((piece, bytes)) = std::mem::replace(&mut arriving, next) {
                    // SAFETY: the card has filled the room.
                    unsafe { copy(stage.room(self, piece, bytes.len())?, bytes) };
                }
            }
            Ok(())
        })
    }
}
