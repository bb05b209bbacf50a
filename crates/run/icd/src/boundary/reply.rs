//! The two ways in which a query gives its answer.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl_sys::*;

use super::{Code, FromC, Kind, Object, Out, Result, require, slice_from_c};

/// Where a `clGet...Info` call wants its value and that value's size. Each method is named for the C type.
pub struct Reply {
    room: usize,
    value: *mut c_void,
    size: Out<usize>,
}

impl FromC for Reply {
    type Raw = (usize, *mut c_void, *mut usize);

    unsafe fn from_c((room, value, size): Self::Raw) -> Result<Reply> {
        // SAFETY: the caller promises the same.
        Ok(Reply { room, value, size: unsafe { Out::from_c(size) }? })
    }
}

impl Reply {
    /// For a name that the call does not know.
    pub const UNKNOWN: Result<()> = Err(Code(CL_INVALID_VALUE));

    pub fn array<T: Copy>(self, items: &[T]) -> Result<()> {
        self.announce(size_of_val(items))?;
        if !self.value.is_null() {
            // SAFETY: `announce` found room there for this many bytes.
            unsafe { ptr::copy_nonoverlapping(items.as_ptr().cast(), self.value.cast::<u8>(), size_of_val(items)) };
        }
        Ok(())
    }

    /// Copies `bytes` to each of the `count` places that the value points to.
    ///
    /// # Safety
    /// Each place must be null or have room for them.
    pub unsafe fn scatter(self, count: usize, bytes: &[u8]) -> Result<()> {
        self.announce(count * size_of::<*mut u8>())?;
        // SAFETY: `announce` found room for this many places, and the caller vouches for each.
        unsafe {
            let places = slice_from_c(self.value.cast::<*mut u8>(), count).unwrap_or_default();
            for place in places.iter().filter(|place| !place.is_null()) {
                place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
        }
        Ok(())
    }

    fn announce(&self, size: usize) -> Result<()> {
        require(self.value.is_null() || size <= self.room, CL_INVALID_VALUE).map(|()| self.size.set(size))
    }

    /// How many sizes fit.
    pub fn room_in_sizes(&self) -> usize {
        self.room / size_of::<usize>()
    }

    pub fn int(self, value: cl_int) -> Result<()> {
        self.array(&[value])
    }

    pub fn uint(self, value: cl_uint) -> Result<()> {
        self.array(&[value])
    }

    /// Bit fields are `ulong` too.
    pub fn ulong(self, value: cl_ulong) -> Result<()> {
        self.array(&[value])
    }

    pub fn size(self, value: usize) -> Result<()> {
        self.array(&[value])
    }

    pub fn bool(self, value: bool) -> Result<()> {
        self.uint(value.into())
    }

    pub fn handle<T: Kind>(self, object: &Object<T>) -> Result<()> {
        self.array(&[object.handle()])
    }

    pub fn handles<T: Kind>(self, objects: &[Arc<Object<T>>]) -> Result<()> {
        self.array(&Vec::from_iter(objects.iter().map(|object| object.handle())))
    }

    pub fn optional_handle<T: Kind>(self, object: Option<&Object<T>>) -> Result<()> {
        self.array(&[object.map_or(ptr::null_mut(), Object::handle)])
    }

    pub fn string(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.array(&[text.as_ref(), b"\0"].concat())
    }

    pub fn versioned_names<'a>(self, names: impl IntoIterator<Item = (&'a str, cl_version)>) -> Result<()> {
        let padded = |name: &str| std::array::from_fn(|index| name.as_bytes().get(index).copied().unwrap_or(0));
        let entry = |(name, version)| cl_name_version { version, name: padded(name) };
        self.array(&Vec::from_iter(names.into_iter().map(entry)))
    }
}

/// Where a call that lists things wants as many of them as fit, and their number.
pub struct Results<T> {
    room: usize,
    entries: *mut T,
    count: Out<cl_uint>,
}

impl<T> FromC for Results<T> {
    type Raw = (cl_uint, *mut T, *mut cl_uint);

    unsafe fn from_c((room, entries, count): Self::Raw) -> Result<Self> {
        require(room > 0 || entries.is_null(), CL_INVALID_VALUE)?;
        let room = if entries.is_null() { 0 } else { room as usize };
        // SAFETY: the caller promises the same.
        Ok(Results { room, entries, count: unsafe { Out::from_c(count) }? })
    }
}

impl<T> Results<T> {
    pub fn is_wanted(&self) -> bool {
        self.room > 0 || self.count.is_wanted()
    }

    /// Whether some entries are wanted, but fewer than `count`.
    pub fn cuts_short(&self, count: usize) -> bool {
        (1..count).contains(&self.room)
    }

    /// Makes only the entries that fit.
    pub fn set(self, entries: impl ExactSizeIterator<Item = T>) {
        self.count.set(entries.len() as cl_uint);
        for (index, entry) in entries.take(self.room).enumerate() {
            // SAFETY: `from_c` was promised this much room.
            unsafe { self.entries.add(index).write(entry) };
        }
    }
}
