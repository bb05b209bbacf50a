//! What a handle points to. The application's references and the driver's own are counted together, in an `Arc`.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};

use super::{FromC, Result, require};
use crate::dispatch::DISPATCH;

/// A kind of object.
pub trait Kind: Send + Sync + 'static {
    /// The error for a handle that is not of this kind. It differs between kinds, and so also tells them apart.
    const INVALID: cl_int;
}

/// Exists only inside an `Arc`.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    state: T,
}

#[repr(C)]
struct Header {
    /// The loader reads this first word to find the driver.
    dispatch: &'static cl_icd_dispatch,
    kind: cl_int,
}

impl<T: Kind> Object<T> {
    pub fn new(state: T) -> Arc<Self> {
        Arc::new(Object { header: Header { dispatch: &DISPATCH, kind: T::INVALID }, state })
    }

    /// The handle, with no new reference.
    pub fn handle(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    /// Hands a reference to the application.
    pub fn into_handle(self: Arc<Self>) -> *mut c_void {
        Arc::into_raw(self).cast_mut().cast()
    }

    pub fn share(&self) -> Arc<Self> {
        // SAFETY: `new` makes every object in an `Arc`, and the borrow shows that this one is alive.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    pub fn reference_count(&self) -> cl_uint {
        Arc::strong_count(&self.share()) as cl_uint - 1
    }

    pub fn is(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }

    /// `clRetain...`
    pub unsafe extern "C" fn retain(handle: *mut c_void) -> cl_int {
        // SAFETY: the application passes null or a live handle.
        super::Code::of(&unsafe { <&Self>::from_c(handle) }.map(|object| object.share().into_handle()))
    }

    /// `clRelease...`
    pub unsafe extern "C" fn release(handle: *mut c_void) -> cl_int {
        // SAFETY: the application passes null or a live handle, and gives up a reference that it was handed.
        let release =
            || unsafe { <&Self>::from_c(handle).map(drop).map(|()| drop(Arc::<Self>::from_raw(handle.cast()))) };
        super::Code::of(&super::guard(release))
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl Drop for Header {
    /// Gives a handle that is used after its release a good chance of being refused.
    fn drop(&mut self) {
        // SAFETY: the field is ours to write. A plain store to dying memory would be optimised away.
        unsafe { ptr::write_volatile(&raw mut self.kind, 0) }
    }
}

impl<T: Kind> FromC for &Object<T> {
    type Raw = *mut c_void;

    #[inline]
    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        let header = handle.cast::<Header>();
        // SAFETY: a handle of any driver's starts with its table, and one with our table has our header.
        unsafe {
            let is_ours = !header.is_null() && ptr::eq((*header).dispatch, &DISPATCH);
            require(is_ours && (*header).kind == T::INVALID, T::INVALID).map(|()| &*handle.cast())
        }
    }
}

impl<T: Kind> FromC for Option<&Object<T>> {
    type Raw = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: the caller promises the same.
        (!handle.is_null()).then(|| unsafe { FromC::from_c(handle) }).transpose()
    }
}
