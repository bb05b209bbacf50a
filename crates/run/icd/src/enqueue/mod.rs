//! The commands. Each validates its arguments, makes a [`runtime::Command`] and hands it to the queue.

pub mod buffer;
pub mod image;
pub mod launch;
pub mod map;
pub mod shared;

use runtime::{Layout, Pattern, Region};

use crate::boundary::*;

/// A pointer that the application lends to a command until that has finished. It is not null.
#[derive(Clone, Copy)]
pub struct Host<P>(P);

pub type HostSource = Host<*const c_void>;
pub type HostTarget = Host<*mut c_void>;

macro_rules! host_pointers {
    ($($pointer:ty),*) => {$(
        impl FromC for Host<$pointer> {
            type Raw = $pointer;

            unsafe fn from_c(pointer: $pointer) -> Result<Self> {
                require(!pointer.is_null(), CL_INVALID_VALUE).map(|()| Host(pointer))
            }
        }

        impl Host<$pointer> {
            /// `offset` and `layout` must be what the application said of the pointer.
            fn region(self, offset: usize, layout: Layout) -> Region {
                // SAFETY: the application lends what it describes for as long as the command needs it.
                unsafe { Region::from_raw(self.0.cast::<u8>().wrapping_add(offset), layout) }
            }
        }
    )*};
}

host_pointers!(*const c_void, *mut c_void);

impl HostSource {
    fn pattern(self, size: usize) -> Result<Pattern> {
        require(size <= Pattern::MAX_SIZE, CL_INVALID_VALUE)?;
        // SAFETY: the application gives a pattern of this size.
        Ok(Pattern::new(unsafe { std::slice::from_raw_parts(self.0.cast(), size) })?)
    }
}
