//! The memory of a program's variables, constants and strings.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::OnceLock;
use std::{ptr, slice};

use cruller_ir::{Constant, GlobalId, Module, SecondaryMap, Space, Type};

use crate::memory::Allocation;
use crate::{Error, Result, cuda};

/// Every global of a module but the `local` ones, which belong to a group.
pub(crate) struct Globals {
    addresses: SecondaryMap<GlobalId, u64>,
    variables_size: usize,
    constants: Range<usize>,
    memory: Allocation,
    on_card: OnceLock<Result<cuda::Memory>>,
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
        within(Space::Global).chain(within(Space::Constant)).for_each(|(id, _)| addresses[id] += base as u64);
        let constants = base + variables_size..base + size;
        let globals = Globals { addresses, variables_size, constants, memory, on_card: OnceLock::new() };
        globals.initialize(module, bytes, base as u64);
        Ok(globals)
    }

    /// Writes the first contents of a copy that will lie at `start`, over zeros.
    pub fn initialize(&self, module: &Module, bytes: &mut [u8], start: u64) {
        for (id, global) in module.globals.iter().filter(|(_, global)| global.ty != Type::Ptr(Space::Local)) {
            let Some(Constant::Bytes { data, relocations }) = &global.initializer else { continue };
            let object = &mut bytes[self.offset_of(id) as usize..][..global.size as usize];
            object[..data.len()].copy_from_slice(data);
            for relocation in relocations {
                let word = &mut object[relocation.offset as usize..][..size_of::<u64>()];
                let address =
                    (start + self.offset_of(relocation.target)).wrapping_add(bytemuck::pod_read_unaligned(word));
                word.copy_from_slice(&address.to_ne_bytes());
            }
        }
    }

    /// Of them all, in bytes.
    pub fn size(&self) -> usize {
        self.constants.end - self.memory.address()
    }

    pub fn offset_of(&self, id: GlobalId) -> u64 {
        self.addresses[id] - self.memory.address() as u64
    }

    /// The GPU's copy.
    pub fn on_card(&self) -> &OnceLock<Result<cuda::Memory>> {
        &self.on_card
    }

    /// They stay the same for the life of the program. A `local` variable's is zero.
    pub fn addresses(&self) -> &SecondaryMap<GlobalId, u64> {
        &self.addresses
    }

    pub fn variables_size(&self) -> usize {
        self.variables_size
    }

    /// The string at an address, if that is among the constants, here or on the GPU.
    pub fn string_at(&self, address: u64) -> Option<&[u8]> {
        let offset_on_card = self.on_card.get().and_then(|copy| address.checked_sub(copy.as_ref().ok()?.address));
        let offset_on_card = offset_on_card.filter(|&offset| offset < self.size() as u64);
        let address = offset_on_card.map_or(address, |offset| self.memory.address() as u64 + offset);
        let address = usize::try_from(address).ok().filter(|address| self.constants.contains(address))?;
        // SAFETY: the bytes are inside the allocation, in the part that nothing writes to.
        let rest =
            unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), self.constants.end - address) };
        Some(CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes))
    }
}
