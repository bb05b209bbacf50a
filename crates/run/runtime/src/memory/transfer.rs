//! Copies and fills: large ones on all cores, and very large ones around the cache.

use std::ptr::{self, with_exposed_provenance, with_exposed_provenance_mut};

use super::Region;
use crate::cpu::Pool;
use crate::{Error, Result};

/// The least worth handing to another core. A multiple of every pattern's size.
const GRAIN: usize = 256 << 10;

/// A target this large would only push everything else out of the cache, so it is written with streaming stores,
/// which also spare the memory bus from reading what is about to be overwritten.
const STREAMED_SIZE: usize = 12 << 20;

const CACHE_LINE: usize = 64;
const MAX_PATTERN: usize = 128;

/// What a fill repeats.
#[derive(Clone)]
pub struct Pattern {
    /// The pattern over and over, so that a whole line can be read from any phase.
    repeated: [u8; MAX_PATTERN + CACHE_LINE],
    size: usize,
}

impl Pattern {
    /// The size of the widest type, `long16`.
    pub const MAX_SIZE: usize = MAX_PATTERN;

    /// The length must be a power of two up to [`Pattern::MAX_SIZE`].
    pub fn new(bytes: &[u8]) -> Result<Pattern> {
        let size = bytes.len();
        if !size.is_power_of_two() || size > MAX_PATTERN {
            return Err(Error::InvalidPattern);
        }
        Ok(Pattern { repeated: std::array::from_fn(|index| bytes[index & (size - 1)]), size })
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The four bytes that it repeats, if it is no longer than that.
    pub(crate) fn as_word(&self) -> Option<u32> {
        (self.size <= 4).then(|| bytemuck::pod_read_unaligned(&self.repeated[..4]))
    }
}

/// The regions have the same extent and do not overlap.
pub fn copy(source: &Region, target: &Region) {
    let streamed = target.layout().volume() >= STREAMED_SIZE;
    for_each_run(target, source.has_gaps() || target.has_gaps(), |row, offset, length| {
        let from = with_exposed_provenance::<u8>(source.row_address(row) + offset);
        let to = with_exposed_provenance_mut(target.row_address(row) + offset);
        // SAFETY: the run lies inside both regions, whose bytes are valid.
        unsafe {
            if streamed {
                write_lines::<true>(to, length, |offset| from.add(offset));
            } else {
                ptr::copy_nonoverlapping(from, to, length);
            }
        }
    });
}

/// The target's rows hold a whole number of patterns.
pub fn fill(target: &Region, pattern: &Pattern) {
    let streamed = target.layout().volume() >= STREAMED_SIZE;
    let is_one_byte = pattern.repeated[1..=pattern.size] == pattern.repeated[..pattern.size];
    for_each_run(target, target.has_gaps(), |row, offset, length| {
        let to: *mut u8 = with_exposed_provenance_mut(target.row_address(row) + offset);
        let from = |offset: usize| pattern.repeated[offset % MAX_PATTERN..].as_ptr();
        // SAFETY: the run lies inside the region, and a line can be read from any phase of the pattern.
        unsafe {
            if streamed {
                write_lines::<true>(to, length, from)
            } else if is_one_byte {
                to.write_bytes(pattern.repeated[0], length)
            } else {
                write_lines::<false>(to, length, from)
            }
        }
    });
}

/// Shares out the region's bytes as `work(row, offset in the row, length)`. Without gaps it is all one row.
fn for_each_run(region: &Region, has_gaps: bool, work: impl Fn(usize, usize, usize) + Sync) {
    let volume = region.layout().volume();
    let width = if has_gaps { region.layout().extent()[0] } else { volume };
    Pool::global().run(volume, GRAIN, |_, mut bytes| {
        while !bytes.is_empty() {
            let (row, offset) = (bytes.start / width, bytes.start % width);
            let length = bytes.len().min(width - offset);
            work(row, offset, length);
            bytes.start += length;
        }
    });
}

/// Writes `length` bytes a cache line at a time, taking the bytes for each offset from `source(offset)`.
///
/// # Safety
/// `target` must be valid for `length` bytes, and each `source(offset)` for a line or up to `length`.
unsafe fn write_lines<const STREAMED: bool>(target: *mut u8, length: usize, source: impl Fn(usize) -> *const u8) {
    let head = target.align_offset(CACHE_LINE).min(length);
    let tail = length - (length - head) % CACHE_LINE;
    // SAFETY: head, lines and tail divide up the `length` bytes, and the lines are aligned.
    unsafe {
        ptr::copy_nonoverlapping(source(0), target, head);
        for offset in (head..tail).step_by(CACHE_LINE) {
            if STREAMED {
                streaming::copy_line(source(offset), target.add(offset));
            } else {
                ptr::copy_nonoverlapping(source(offset), target.add(offset), CACHE_LINE);
            }
        }
        ptr::copy_nonoverlapping(source(tail), target.add(tail), length - tail);
    }
    if STREAMED {
        streaming::finish();
    }
}

#[cfg(target_arch = "x86_64")]
mod streaming {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    /// # Safety
    /// Both must be valid for a cache line, and `target` aligned to one.
    #[inline]
    pub unsafe fn copy_line(source: *const u8, target: *mut u8) {
        let (source, target) = (source.cast::<__m128i>(), target.cast::<__m128i>());
        for part in 0..super::CACHE_LINE / size_of::<__m128i>() {
            // SAFETY: the part lies inside the line.
            unsafe { _mm_stream_si128(target.add(part), _mm_loadu_si128(source.add(part))) }
        }
    }

    /// Orders the streaming stores before whatever tells another thread that they are done.
    pub fn finish() {
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_sfence() }
    }
}

/// Other processors notice a run of whole-line stores by themselves.
#[cfg(not(target_arch = "x86_64"))]
mod streaming {
    /// # Safety
    /// Both must be valid for a cache line.
    pub unsafe fn copy_line(source: *const u8, target: *mut u8) {
        // SAFETY: as the caller promises.
        unsafe { target.copy_from_nonoverlapping(source, super::CACHE_LINE) }
    }

    pub fn finish() {}
}
