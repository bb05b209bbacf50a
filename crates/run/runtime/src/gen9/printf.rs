//! Gen9 kernels print in the layout of Intel's runtime. This turns that into the records that ours formats.

use cruller_gen9_isa::layout::printf::{FIRST_RECORD, KINDS, POINTER, SIZE, STRING};
use cruller_ir::kernel::printf::tag;
use cruller_ir::{Scalar, Type};

use crate::globals::Globals;

pub(super) fn new_buffer() -> Vec<u8> {
    let mut buffer = vec![0; SIZE as usize];
    buffer[..4].copy_from_slice(&FIRST_RECORD.to_le_bytes());
    buffer
}

/// Takes a number of four or eight bytes.
fn take(bytes: &mut &[u8], size: usize) -> Option<u64> {
    bytes.split_off(..size).map(crate::launch::word)
}

/// Intel's records have no length, so one ends where the address of the next format comes.
pub(super) fn records(buffer: &[u8], globals: &Globals) -> Vec<u64> {
    let end = take(&mut { buffer }, 4).map_or(0, |end| buffer.len().min(end as usize));
    let (mut rest, mut words) = (buffer.get(FIRST_RECORD as usize..end).unwrap_or_default(), Vec::new());
    let format = |mut bytes: &[u8]| take(&mut bytes, 8).filter(|&address| globals.string_at(address).is_some());
    while let Some(address) = format(rest) {
        let start = words.len();
        words.extend([0, address]);
        rest = &rest[8..];
        while format(rest).is_none() && argument(&mut rest, &mut words).is_some() {}
        words[start] = (words.len() - start) as u64;
    }
    words
}

fn argument(bytes: &mut &[u8], words: &mut Vec<u64>) -> Option<()> {
    let kind = take(bytes, 4)? as u32;
    let (scalar, lanes) = match KINDS.iter().find(|entry| kind == entry.1 || kind == entry.2) {
        Some(&(scalar, alone, _)) => (scalar, if kind == alone { 1 } else { take(bytes, 4)? as u8 }),
        None => matches!(kind, STRING | POINTER).then_some((Scalar::I64, 1))?,
    };
    words.push(tag(Type::Number(scalar, lanes)));
    for _ in 0..lanes {
        words.push(take(bytes, scalar.bytes().max(4) as usize)? & scalar.mask());
    }
    Some(())
}
