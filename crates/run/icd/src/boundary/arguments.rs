//! Rust's view of the C parameters that go in.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_int, cl_uint};
use smallvec::SmallVec;

use super::{Code, Result, require};

/// A parameter of an entry point.
pub trait FromC: Sized {
    type Raw: Copy;

    /// # Safety
    /// Pointers must be null, or lead to what the specification says for as long as it says.
    unsafe fn from_c(raw: Self::Raw) -> Result<Self>;
}

macro_rules! unchanged {
    ($([$($parameter:ident)?] $ty:ty),*) => {$(
        impl<$($parameter)?> FromC for $ty {
            type Raw = Self;

            unsafe fn from_c(raw: Self) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}

unchanged! { [] i32, [] u32, [] u64, [] usize, [T] *const T, [T] *mut T }

impl FromC for bool {
    type Raw = cl_bool;

    unsafe fn from_c(raw: cl_bool) -> Result<bool> {
        Ok(raw != 0)
    }
}

impl FromC for Option<&CStr> {
    type Raw = *const c_char;

    unsafe fn from_c(raw: *const c_char) -> Result<Self> {
        // SAFETY: it is a C string.
        Ok((!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }))
    }
}

/// An origin or a region, which must be given.
pub type Triple = [usize; 3];

impl FromC for Triple {
    type Raw = *const usize;

    unsafe fn from_c(raw: *const usize) -> Result<Triple> {
        // SAFETY: it leads to three sizes.
        unsafe { raw.cast::<Triple>().as_ref() }.copied().ok_or(Code(CL_INVALID_VALUE))
    }
}

/// An array whose length is another parameter; none if it is null.
///
/// # Safety
/// `items` must be null or lead to `count` items, which outlive the result.
pub unsafe fn slice_from_c<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: as the caller promises.
    (!items.is_null()).then(|| unsafe { slice::from_raw_parts(items, count) })
}

/// An array, which is null exactly when it is empty.
pub type List<T> = SmallVec<[T; 4]>;

impl<T: FromC> FromC for List<T> {
    type Raw = (cl_uint, *const T::Raw);

    #[inline]
    unsafe fn from_c((count, items): Self::Raw) -> Result<Self> {
        require((count == 0) == items.is_null(), CL_INVALID_VALUE)?;
        let mut list = List::new();
        // SAFETY: there are `count` items, each valid in its own way.
        unsafe {
            for &item in slice_from_c(items, count as usize).unwrap_or_default() {
                list.push(T::from_c(item)?);
            }
        }
        Ok(list)
    }
}

/// Pairs of name and value up to a zero name, which is kept for the queries that give the list back.
#[derive(Clone, Default)]
pub struct Properties<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Properties<T> {
    /// Empty if the application gave no list.
    pub fn as_given(&self) -> &[T] {
        &self.0
    }

    /// The values of `names`. Any other name, or one that comes twice, is the error `invalid`.
    pub fn values<const N: usize>(&self, names: [T; N], invalid: cl_int) -> Result<[Option<T>; N]> {
        let mut values = [None; N];
        for [name, value] in self.0.as_chunks().0 {
            let index = names.iter().position(|known| known == name).ok_or(Code(invalid))?;
            require(values[index].replace(*value).is_none(), invalid)?;
        }
        Ok(values)
    }
}

impl<T: Copy + Default + PartialEq> FromC for Properties<T> {
    type Raw = *const T;

    unsafe fn from_c(list: *const T) -> Result<Self> {
        // SAFETY: the list goes on up to its zero.
        unsafe {
            let ends_at = |index: usize| list.is_null() || *list.add(index) == T::default();
            let length = (0..).step_by(2).find(|&index| ends_at(index)).unwrap_or(0) + 1;
            Ok(Properties(slice_from_c(list, length).unwrap_or_default().to_vec()))
        }
    }
}

/// A place for a result, which the application may not want.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const UNWANTED: Self = Out(ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: `from_c` was promised a place for a `T`.
            unsafe { self.0.write_unaligned(value) }
        }
    }
}

impl<T> FromC for Out<T> {
    type Raw = *mut T;

    unsafe fn from_c(place: *mut T) -> Result<Self> {
        Ok(Out(place))
    }
}

/// A function of the application's, if it gave one, and the word to pass to it.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    function: Option<F>,
    data: usize,
}

impl<F: Copy> Callback<F> {
    pub fn is_given(&self) -> bool {
        self.function.is_some()
    }

    /// Fails unless there is a function.
    pub fn required(self) -> Result<Self> {
        require(self.is_given(), CL_INVALID_VALUE).map(|()| self)
    }

    /// Fails if there is data but no function.
    pub fn optional(self) -> Result<Self> {
        require(self.is_given() || self.data == 0, CL_INVALID_VALUE).map(|()| self)
    }

    pub fn parts(self) -> Option<(F, *mut c_void)> {
        Some((self.function?, ptr::with_exposed_provenance_mut(self.data)))
    }

    /// Gives `call` the function and its data, if there is a function.
    pub fn with(self, call: impl FnOnce(F, *mut c_void)) {
        if let Some((function, data)) = self.parts() {
            call(function, data);
        }
    }
}

/// Told of one object: a program that has been built, or something that has been destroyed.
pub type Notify = unsafe extern "C" fn(*mut c_void, *mut c_void);

impl Callback<Notify> {
    /// The call, ready to be made later and on any thread.
    pub fn about(self, handle: *mut c_void) -> impl FnOnce() + Send + 'static {
        let handle = handle.expose_provenance();
        // SAFETY: the application gave this function for this very purpose.
        move || self.with(|notify, data| unsafe { notify(ptr::with_exposed_provenance_mut(handle), data) })
    }
}

impl<F: Copy> FromC for Callback<F> {
    type Raw = (Option<F>, *mut c_void);

    unsafe fn from_c((function, data): Self::Raw) -> Result<Self> {
        Ok(Callback { function, data: data.expose_provenance() })
    }
}
