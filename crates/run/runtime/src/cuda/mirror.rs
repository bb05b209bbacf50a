//! A buffer's copy on the card, and the moves between the two.
//!
//! Every buffer has its bytes on the host. The first kernel that needs it on the card makes a copy there, and from
//! then on it moves only when the other side needs what has changed. A sub-buffer moves with its parent.

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::{Mutex, MutexGuard};

use super::driver::{Current, Driver, Memory, Pinned};
use crate::{Buffer, Pattern, Region, Result};

/// Real kernels stray a little past their buffers.
const SLACK: usize = 128;

#[derive(Default)]
pub(crate) struct Mirror(OnceLock<Box<Mutex<State>>>);

/// Which side has the buffer's contents.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Holder {
    #[default]
    Host,
    Both,
    Card,
}

#[derive(Default)]
struct State {
    memory: Option<Memory>,
    holder: Holder,
    /// The host's addresses that are mapped. The host has those bytes, whoever holds the rest.
    mapped: Vec<Range<usize>>,
    /// Shared virtual memory stays where it is.
    pinned: Option<Pinned>,
}

impl Mirror {
    fn existing(&self) -> Option<MutexGuard<'_, State>> {
        self.0.get().map(|state| state.lock())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.get_or_init(Box::default).lock()
    }
}

impl State {
    /// Where the card has the first byte, if it is up to date.
    fn on_card(&self) -> Option<u64> {
        self.memory.as_ref().filter(|_| self.holder != Holder::Host).map(|memory| memory.address)
    }
}

impl Buffer {
    /// Brings the contents to the host, which `may_write` to them.
    #[inline]
    pub(crate) fn move_to_host(&self, may_write: bool) -> Result<()> {
        let whole = self.whole();
        let Some(mut state) = whole.mirror().existing() else { return Ok(()) };
        if let (Holder::Card, Some(address)) = (state.holder, state.on_card()) {
            for part in unmapped(whole.addresses(), &mut state.mapped) {
                // SAFETY: the bytes are the buffer's own.
                unsafe {
                    Driver::enter()?.download(part.clone(), address + (part.start - whole.addresses().start) as u64)?
                };
            }
            state.holder = Holder::Both;
        }
        if may_write {
            state.holder = Holder::Host;
        }
        Ok(())
    }

    /// Brings the contents to the card, which `may_write` to them, and says where they start there.
    pub(super) fn move_to_card(&self, current: &Current, may_write: bool) -> Result<u64> {
        let whole = self.whole();
        let mut state = whole.mirror().state();
        if state.pinned.is_some() {
            return Ok(self.addresses().start as u64);
        }
        let address = match &state.memory {
            Some(memory) => memory.address,
            None => state.memory.insert(current.allocate(whole.size() + SLACK)?).address,
        };
        if state.holder == Holder::Host {
            // SAFETY: the bytes are the buffer's own.
            unsafe { current.upload(address, whole.addresses())? };
            state.holder = Holder::Both;
        }
        if may_write {
            state.holder = Holder::Card;
        }
        Ok(address + self.offset_in_whole() as u64)
    }

    /// Lets kernels follow the host's pointers into it.
    pub(super) fn pin(&self, current: &Current) -> Result<()> {
        let mut state = self.mirror().state();
        if state.pinned.is_none() && self.size() > 0 {
            // SAFETY: a buffer drops its mirror before its bytes.
            state.pinned = Some(unsafe { current.pin(self.addresses())? });
        }
        Ok(())
    }

    fn offset_in_whole(&self) -> usize {
        self.addresses().start - self.whole().addresses().start
    }

    fn is_on_card(&self) -> bool {
        self.whole().mirror().existing().is_some_and(|state| state.on_card().is_some())
    }
}

/// The parts of a range that none of some others covers.
fn unmapped(whole: Range<usize>, mapped: &mut [Range<usize>]) -> Vec<Range<usize>> {
    mapped.sort_by_key(|range| range.start);
    let (mut parts, mut next) = (Vec::new(), whole.start);
    for range in mapped.iter().chain([&(whole.end..whole.end)]) {
        parts.extend((next < range.start).then_some(next..range.start));
        next = next.max(range.end);
    }
    parts
}

/// Gives a region to the host. Kernels may go on using other parts of its buffer.
pub(crate) fn map(region: &Region) -> Result<()> {
    region.move_to_host(true)?;
    if let Some(buffer) = region.owner() {
        buffer.whole().mirror().state().mapped.push(addresses(region));
    }
    Ok(())
}

/// Takes a region back, with what the host wrote to it.
pub(crate) fn unmap(region: &Region) -> Result<()> {
    let (Some(whole), range) = (region.owner().map(Buffer::whole), addresses(region)) else { return Ok(()) };
    let mut state = whole.mirror().state();
    if let Some(index) = state.mapped.iter().position(|mapped| *mapped == range) {
        state.mapped.swap_remove(index);
    }
    let Some(start) = state.on_card() else { return Ok(()) };
    // SAFETY: a region's bytes are valid.
    unsafe { Driver::enter()?.upload(start + (range.start - whole.addresses().start) as u64, range) }
}

/// A region's buffer, if the card has that up to date or `is_wanted` there, and the region is one run of bytes.
fn resident(region: &Region, is_wanted: bool) -> Option<&Buffer> {
    region.owner().filter(|buffer| (is_wanted || buffer.is_on_card()) && !region.has_gaps())
}

fn address_on_card(current: &Current, buffer: &Buffer, region: &Region, may_write: bool) -> Result<u64> {
    Ok(buffer.move_to_card(current, may_write)? + (region.address() - buffer.addresses().start) as u64)
}

fn addresses(region: &Region) -> Range<usize> {
    region.address()..region.address() + region.layout().span()
}

/// Makes a copy with the card, if that spares moving a buffer or is between buffers on its queue. Returns whether it did.
#[inline]
pub(crate) fn copy(source: &Region, target: &Region, is_own_queue: bool) -> Result<bool> {
    let (from, to) = (resident(source, false), resident(target, is_own_queue && source.owner().is_some()));
    if from.is_none() && to.is_none() || source.has_gaps() || target.has_gaps() {
        return Ok(false);
    }
    let current = &Driver::enter()?;
    match (source.owner(), to) {
        (Some(from), Some(to)) => {
            let from = address_on_card(current, from, source, false)?;
            current.copy(address_on_card(current, to, target, true)?, from, source.layout().span())?;
        }
        // SAFETY: a region's bytes are valid.
        (None, Some(to)) => unsafe { current.upload(address_on_card(current, to, target, true)?, addresses(source))? },
        (Some(from), None) => {
            target.move_to_host(true)?;
            // SAFETY: a target's bytes are valid for writing.
            unsafe { current.download(addresses(target), address_on_card(current, from, source, false)?)? }
        }
        (None, None) => return Ok(false),
    }
    current.synchronize().map(|()| true)
}

/// Fills a buffer on the card, if it is there or the queue is the card's, and the driver can. Returns whether it did.
#[inline]
pub(crate) fn fill(target: &Region, pattern: &Pattern, is_own_queue: bool) -> Result<bool> {
    let (Some(buffer), Some(word)) = (resident(target, is_own_queue), pattern.as_word()) else { return Ok(false) };
    let (current, size) = (&Driver::enter()?, target.layout().span());
    let address = address_on_card(current, buffer, target, true)?;
    if !address.is_multiple_of(4) || !size.is_multiple_of(4) {
        return Ok(false);
    }
    current.fill(address, word, size / 4)?;
    current.synchronize().map(|()| true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_download_leaves_out_what_is_mapped() {
        assert_eq!(super::unmapped(10..100, &mut [50..70, 10..20, 55..60]), [20..50, 70..100]);
    }
}
