//! A buffer's copy on the card, and the moves between the two.
//!
//! Every buffer has its bytes on the host. The first kernel that needs it on the card makes a copy there, and from
//! then on it moves only when the other side needs what has changed. A sub-buffer moves with its parent.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, MutexGuard};

use super::Turn;
use super::driver::{Current, Driver, Memory, Pinned};
use crate::{Buffer, Pattern, Region, Result};

/// Real kernels stray a little past their buffers.
const SLACK: usize = 128;

#[derive(Default)]
pub(crate) struct Mirror {
    state: OnceLock<Box<Mutex<State>>>,
    /// The host has only the zeros that the buffer began with, which the card makes sooner than it copies them.
    is_blank: AtomicBool,
}

/// What the card does with a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    /// Writes every byte, and reads none.
    Replace,
}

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
    /// Shared virtual memory stays where it is, and is pinned once a kernel may reach it.
    is_shared: bool,
    pinned: Option<Pinned>,
}

impl Mirror {
    pub fn mark_blank(&self) {
        self.is_blank.store(true, Relaxed);
    }

    pub fn mark_shared(&self) {
        self.state().is_shared = true;
    }

    fn existing(&self) -> Option<MutexGuard<'_, State>> {
        self.state.get().map(|state| state.lock())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.get_or_init(Box::default).lock()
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
        if may_write {
            whole.mirror().is_blank.store(false, Relaxed);
        }
        let Some(mut state) = whole.mirror().existing() else { return Ok(()) };
        if state.holder == Holder::Card {
            Driver::enter()?.synchronize_all()?;
        } else if state.holder == Holder::Both && may_write {
            // No kernel may still be reading the card's copy when that is next replaced. After a fault, none is.
            let _ = Driver::enter()?.synchronize_all();
        }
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

    /// Brings the contents to the card, and says where they start there.
    pub(super) fn move_to_card(&self, access: Access) -> Result<u64> {
        let whole = self.whole();
        let mut state = whole.mirror().state();
        if state.is_shared {
            return Ok(self.addresses().start as u64);
        }
        let address = match &state.memory {
            Some(memory) => memory.address,
            None => state.memory.insert(Driver::enter()?.allocate(whole.size() + SLACK)?).address,
        };
        if state.holder == Holder::Host && access != Access::Replace {
            let current = Driver::enter()?;
            if whole.mirror().is_blank.load(Relaxed) {
                current.fill(address, 0, whole.size().div_ceil(4))?;
            } else {
                // SAFETY: the bytes are the buffer's own.
                unsafe { current.upload(address, whole.addresses())? };
            }
            current.synchronize()?;
            state.holder = Holder::Both;
        }
        if access != Access::Read {
            state.holder = Holder::Card;
            whole.mirror().is_blank.store(false, Relaxed);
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

    /// Whether the card has it up to date.
    pub(crate) fn is_on_card(&self) -> bool {
        self.whole().mirror().existing().is_some_and(|state| state.on_card().is_some())
    }

    fn is_shared(&self) -> bool {
        self.whole().mirror().existing().is_some_and(|state| state.is_shared)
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
pub(crate) fn unmap(region: &Region, turn: Option<&Turn>) -> Result<()> {
    let (Some(whole), range) = (region.owner().map(Buffer::whole), addresses(region)) else { return Ok(()) };
    let mut state = whole.mirror().state();
    if let Some(index) = state.mapped.iter().position(|mapped| *mapped == range) {
        state.mapped.swap_remove(index);
    }
    let Some(start) = state.on_card() else { return Ok(()) };
    let to = start + (range.start - whole.addresses().start) as u64;
    // SAFETY: a region's bytes are valid.
    transfer(turn, |current| unsafe { current.upload(to, range) })
}

/// A region's buffer, if the card has that up to date or `is_wanted` there, and the region is one run of bytes.
fn resident(region: &Region, is_wanted: bool) -> Option<&Buffer> {
    region.owner().filter(|buffer| (is_wanted && !buffer.is_shared() || buffer.is_on_card()) && !region.has_gaps())
}

fn address_on_card(buffer: &Buffer, region: &Region, is_target: bool) -> Result<u64> {
    let access = match is_target {
        true if addresses(region) == buffer.whole().addresses() => Access::Replace,
        true => Access::Write,
        false => Access::Read,
    };
    Ok(buffer.move_to_card(access)? + (region.address() - buffer.addresses().start) as u64)
}

fn addresses(region: &Region) -> Range<usize> {
    region.address()..region.address() + region.layout().span()
}

/// Puts work in the command's stream. That of another device has none, and waits for all that the card is doing.
fn transfer(turn: Option<&Turn>, work: impl FnOnce(&Current) -> Result<()>) -> Result<()> {
    let current = turn.map_or_else(Driver::enter, |turn| turn.stream.enter())?;
    if turn.is_none() {
        current.synchronize_all()?;
    }
    work(&current)?;
    if turn.is_none() { current.synchronize() } else { Ok(()) }
}

/// Makes a copy with the card, if that spares moving a buffer or is to a buffer on its queue. Returns whether it did.
#[inline]
pub(crate) fn copy(source: &Region, target: &Region, turn: Option<&Turn>) -> Result<bool> {
    let to = resident(target, turn.is_some()).filter(|_| !source.has_gaps());
    match (resident(source, to.is_some() && turn.is_some()), to) {
        (Some(from), Some(to)) => {
            let (from, to) = (address_on_card(from, source, false)?, address_on_card(to, target, true)?);
            transfer(turn, |current| current.copy(to, from, source.layout().span()))?;
        }
        (None, Some(to)) => {
            let to = address_on_card(to, target, true)?;
            // SAFETY: a region's bytes are valid.
            transfer(turn, |current| unsafe { current.upload(to, addresses(source)) })?;
        }
        (Some(from), None) if !target.has_gaps() => {
            let from = address_on_card(from, source, false)?;
            target.move_to_host(true)?;
            // SAFETY: a target's bytes are valid for writing.
            transfer(turn, |current| unsafe { current.download(addresses(target), from) })?;
        }
        (_, None) => return Ok(false),
    }
    Ok(true)
}

/// Fills a buffer on the card, if it is there or the queue is the card's, and the driver can. Returns whether it did.
#[inline]
pub(crate) fn fill(target: &Region, pattern: &Pattern, turn: Option<&Turn>) -> Result<bool> {
    let (Some(buffer), Some(word)) = (resident(target, turn.is_some()), pattern.as_word()) else { return Ok(false) };
    let (offset, size) = (target.address() - buffer.whole().addresses().start, target.layout().span());
    if !offset.is_multiple_of(4) || !size.is_multiple_of(4) {
        return Ok(false);
    }
    let address = address_on_card(buffer, target, true)?;
    transfer(turn, |current| current.fill(address, word, size / 4)).map(|()| true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_download_leaves_out_what_is_mapped() {
        assert_eq!(super::unmapped(10..100, &mut [50..70, 10..20, 55..60]), [20..50, 70..100]);
    }
}
