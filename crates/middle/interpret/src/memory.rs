//! Objects in host memory, and the only code that touches them. Every access is checked first.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use cruller_ir::Space;
use rustc_hash::FxHashMap;

/// A host address, and the object that it was derived from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    pub(crate) address: u64,
    /// Zero when unknown, as for a pointer made from an integer. It may then reach any one object.
    pub(crate) object: u64,
}

impl Pointer {
    pub const NULL: Self = Self::at(0);

    /// A pointer into whichever object holds the address that it is used at.
    pub const fn at(address: u64) -> Self {
        Self { address, object: 0 }
    }

    pub fn address(self) -> u64 {
        self.address
    }

    /// A pointer that still belongs to the same object.
    pub fn offset(self, bytes: u64) -> Self {
        Self { address: self.address.wrapping_add(bytes), ..self }
    }
}

struct Object {
    start: u64,
    size: u64,
    space: Space,
    /// Empty for a private variable.
    name: Box<str>,
}

impl Object {
    fn holds(&self, address: u64, size: u64) -> bool {
        address.wrapping_sub(self.start).checked_add(size).is_some_and(|end| end <= self.size)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
    /// A write that a constant object allows too.
    Initialize,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// Object `n` is at index `n - 1`.
    objects: Vec<Object>,
    /// Reached only through the objects' addresses, and kept as long as `self`.
    storage: Vec<Vec<u8>>,
    /// The objects in `storage`, by start.
    owned: BTreeMap<u64, u64>,
    /// The caller's objects, which may overlap.
    borrowed: Vec<u64>,
    /// The pointer last stored at each address, so that it keeps its object when it is loaded.
    stored_pointers: FxHashMap<u64, Pointer>,
}

impl Memory {
    /// A new object full of zeros.
    pub fn allocate(&mut self, name: &str, space: Space, size: u64, align: u32) -> Result<Pointer, String> {
        // The padding also keeps the end of one object from being the start of the next.
        let (mut bytes, align) = (Vec::new(), u64::from(align.max(1)));
        let padded = usize::try_from(size.saturating_add(align)).unwrap_or(usize::MAX);
        bytes.try_reserve_exact(padded).map_err(|_| format!("no memory for an object of {size} bytes"))?;
        bytes.resize(padded, 0u8);
        let start = (bytes.as_mut_ptr().expose_provenance() as u64).next_multiple_of(align);
        self.storage.push(bytes);
        let pointer = self.add(Object { start, size, space, name: name.into() });
        self.owned.insert(start, pointer.object);
        Ok(pointer)
    }

    /// # Safety
    /// As for [`Machine::borrow`](crate::Machine::borrow).
    pub unsafe fn borrow(&mut self, name: &str, space: Space, start: u64, size: u64) -> Pointer {
        let pointer = self.add(Object { start, size, space, name: name.into() });
        self.borrowed.push(pointer.object);
        pointer
    }

    fn add(&mut self, object: Object) -> Pointer {
        let address = object.start;
        self.objects.push(object);
        Pointer { address, object: self.objects.len() as u64 }
    }

    fn object(&self, id: u64) -> Option<&Object> {
        self.objects.get(id.checked_sub(1)? as usize)
    }

    /// Gives a pointer with no object the one that holds `size` bytes at its address, a writable one if possible.
    pub fn resolve(&self, pointer: Pointer, size: u64) -> Pointer {
        if pointer.object != 0 {
            return pointer;
        }
        let owned = self.owned.range(..=pointer.address).next_back().map(|(_, id)| id);
        let candidates = owned.into_iter().chain(&self.borrowed).filter_map(|&id| Some((id, self.object(id)?)));
        let holders = candidates.filter(|(_, object)| object.holds(pointer.address, size));
        let best = holders.max_by_key(|(_, object)| (!object.space.is_read_only(), object.size));
        Pointer { object: best.map_or(0, |(id, _)| id), ..pointer }
    }

    pub fn space(&self, pointer: Pointer) -> Option<Space> {
        self.object(self.resolve(pointer, 0).object).map(|object| object.space)
    }

    /// The bytes from a pointer to the end of its object.
    pub fn remaining(&self, pointer: Pointer) -> u64 {
        let object = self.object(self.resolve(pointer, 0).object);
        object.map_or(0, |object| (object.start + object.size).saturating_sub(pointer.address))
    }

    /// Gives an address at which `size` bytes may be used as asked.
    #[inline]
    fn check(&self, pointer: Pointer, size: u64, usage: Use) -> Result<*mut u8, String> {
        let object = self.object(pointer.object).or_else(|| self.object(self.resolve(pointer, size).object));
        match object {
            Some(it) if it.holds(pointer.address, size) && !(usage == Use::Write && it.space.is_read_only()) => {
                Ok(ptr::with_exposed_provenance_mut(pointer.address as usize))
            }
            _ => Err(complaint(object, pointer.address, size, usage)),
        }
    }

    #[inline]
    pub fn read(&self, pointer: Pointer, bytes: &mut [u8]) -> Result<(), String> {
        let from = self.check(pointer, bytes.len() as u64, Use::Read)?;
        // SAFETY: `check` found the range inside a live object, which no Rust reference points into.
        unsafe { ptr::copy_nonoverlapping(from, bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    #[inline]
    fn put(&mut self, pointer: Pointer, bytes: &[u8], usage: Use) -> Result<(), String> {
        let to = self.check(pointer, bytes.len() as u64, usage)?;
        // SAFETY: as in `read`. Only objects that `self` owns are initialised, and they are all writable.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to, bytes.len()) };
        Ok(())
    }

    #[inline]
    pub fn write(&mut self, pointer: Pointer, bytes: &[u8]) -> Result<(), String> {
        self.put(pointer, bytes, Use::Write)
    }

    /// Writes into an object from [`Self::allocate`], even a constant one.
    pub fn initialize(&mut self, pointer: Pointer, bytes: &[u8]) -> Result<(), String> {
        self.put(pointer, bytes, Use::Initialize)
    }

    /// Reads an integer of up to eight bytes.
    #[inline]
    pub fn read_bits(&self, pointer: Pointer, size: u32) -> Result<u64, String> {
        let mut bytes = [0; 8];
        self.read(pointer, &mut bytes[..size as usize])?;
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline]
    pub fn write_bits(&mut self, pointer: Pointer, size: u32, bits: u64) -> Result<(), String> {
        self.write(pointer, &bits.to_le_bytes()[..size as usize])
    }

    pub fn read_pointer(&self, pointer: Pointer) -> Result<Pointer, String> {
        let address = self.read_bits(pointer, 8)?;
        let stored = self.stored_pointers.get(&pointer.address).filter(|stored| stored.address == address);
        Ok(stored.copied().unwrap_or(Pointer::at(address)))
    }

    pub fn write_pointer(&mut self, pointer: Pointer, value: Pointer) -> Result<(), String> {
        self.stored_pointers.insert(pointer.address, value);
        self.write_bits(pointer, 8, value.address)
    }

    pub fn copy(&mut self, to: Pointer, from: Pointer, size: u32) -> Result<(), String> {
        let (from, to) = (self.check(from, size.into(), Use::Read)?, self.check(to, size.into(), Use::Write)?);
        // SAFETY: `check` found both ranges inside live objects, the second a writable one.
        unsafe { ptr::copy(from, to, size as usize) };
        Ok(())
    }

    pub fn clear(&mut self, to: Pointer, size: u32) -> Result<(), String> {
        let to = self.check(to, size.into(), Use::Write)?;
        // SAFETY: `check` found the range inside a live, writable object.
        unsafe { ptr::write_bytes(to, 0, size as usize) };
        Ok(())
    }

    /// Replaces four or eight bytes at once, as seen from other threads too, and gives the old ones.
    pub fn update(&mut self, pointer: Pointer, size: u32, new: impl Fn(u64) -> Option<u64>) -> Result<u64, String> {
        let address = self.check(pointer, size.into(), Use::Write)?;
        if !matches!(size, 4 | 8) || !pointer.address.is_multiple_of(size.into()) {
            return Err(format!("atomic access of {size} bytes at {:#x} is misaligned", pointer.address));
        }
        let (Ok(old) | Err(old)) = if size == 4 {
            // SAFETY: the address is aligned, and `check` found the range inside a live, writable object.
            let cell = unsafe { AtomicU32::from_ptr(address.cast()) };
            let old = cell.fetch_update(SeqCst, SeqCst, |old| new(old.into()).map(|new| new as u32));
            old.map(u64::from).map_err(u64::from)
        } else {
            // SAFETY: as above.
            unsafe { AtomicU64::from_ptr(address.cast()) }.fetch_update(SeqCst, SeqCst, new)
        };
        Ok(old)
    }
}

#[cold]
fn complaint(object: Option<&Object>, address: u64, size: u64, usage: Use) -> String {
    let verb = if usage == Use::Read { "read" } else { "write" };
    let Some(object) = object else {
        return format!("{verb} of {size} bytes at address {address:#x} is out of bounds of every object");
    };
    let name = match &*object.name {
        "" => format!("a {} variable", object.space),
        name => format!("`{name}`"),
    };
    if object.holds(address, size) {
        return format!("write to {name}, which is constant");
    }
    let offset = address.wrapping_sub(object.start) as i64;
    format!("{verb} of {size} bytes at offset {offset} is out of bounds of {name}, which has {} bytes", object.size)
}
