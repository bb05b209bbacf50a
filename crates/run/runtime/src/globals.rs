//! The memory of a program's variables, constants and strings.

use std::ffi::CStr;
use std::ops::Range;
use std::{ptr, slice};

use cruller_ir::{Constant, GlobalId, Module, SecondaryMap, Space, Type};

use crate::memory::Allocation;
use crate::{Error, Result};

/// Every global of a module but the `local` ones, which belong to a group.
pub(crate) struct Globals {
    addresses: SecondaryMap<GlobalId, u64>,
    variables_size: usize,
    constants: Range<usize>,
    _memory: Allocation,
}

impl Globals {
    pub fn new(module: &Module) -> Result<Globals> {
        let within = |space| module.globals.iter().filter(move |(_, global)| global.ty == Type::Ptr(space));
        let mut addresses = SecondaryMap::new();
        let (mut size, mut alignment) = (0_u64, 1);
        let mut lay_out = |space| {
            for (id, global) in within(space) {
                alignment = alignment.max(global.align);
                addresses[id] = size.checked_next_multiple_of(global.align.max(1).into())?;
                size = addresses[id].checked_add(global.size)?;
            }
            usize::try_from(size).ok()
        };
        let variables_size = lay_out(Space::Global).ok_or(Error::OutOfMemory)?;
        let size = lay_out(Space::Constant).ok_or(Error::OutOfMemory)?;

        let memory = Allocation::new(size, alignment as usize)?;
        let base = memory.address();
        // SAFETY: the allocation is new, and nothing else has its address yet.
        let bytes = unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut::<u8>(base), size) };
        let placed = || within(Space::Global).chain(within(Space::Constant));
        placed().for_each(|(id, _)| addresses[id] += base as u64);
        for (id, global) in placed() {
            let Some(Constant::Bytes { data, relocations }) = &global.initializer else { continue };
            let object = &mut bytes[addresses[id] as usize - base..][..global.size as usize];
            object[..data.len()].copy_from_slice(data);
            for relocation in relocations {
                let word = &mut object[relocation.offset as usize..][..size_of::<u64>()];
                let address = addresses[relocation.target].wrapping_add(bytemuck::pod_read_unaligned(word));
                word.copy_from_slice(&address.to_ne_bytes());
            }
        }
        Ok(Globals { addresses, variables_size, constants: base + variables_size..base + size, _memory: memory })
    }

    /// They stay the same for the life of the program. A `local` variable's is zero.
    pub fn addresses(&self) -> &SecondaryMap<GlobalId, u64> {
        &self.addresses
    }

    pub fn variables_size(&self) -> usize {
        self.variables_size
    }

    /// The string at an address, if that is among the constants.
    pub fn string_at(&self, address: u64) -> Option<&[u8]> {
        let address = usize::try_from(address).ok().filter(|address| self.constants.contains(address))?;
        // SAFETY: the bytes are inside the allocation, in the part that nothing writes to.
        let rest =
            unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), self.constants.end - address) };
        Some(CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes))
    }
}
