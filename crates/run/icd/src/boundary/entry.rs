//! Makes C entry points of safe Rust functions.

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{env, ptr};

use opencl_sys::CL_OUT_OF_RESOURCES;

use super::{Code, Kind, Object, Result};

/// Gives each function `f` a twin `f::entry` for the dispatch table, which also checks the twin's signature.
///
/// Each parameter is made by [`FromC`](super::FromC), in order, from one C parameter or, for these, from several:
///
/// | Rust | C |
/// |---|---|
/// | `List<T>` | count, items |
/// | `Callback<F>` | function, user data |
/// | `Reply` | size of the value, value, size returned |
/// | `Results<T>` | number of entries, entries, number returned |
/// | `Order` | number of events to wait for, those events, event returned |
///
/// `Result<()>` becomes the returned code. Any other result becomes a returned pointer and a last parameter for the
/// code. Without a `Result`, a failure shows only as the type's null, and the call goes ahead even
/// without the [reserve](super::reserve).
macro_rules! api {
    ($($(#[$meta:meta])* fn $name:ident($($parameters:tt)*) -> $outer:ident $(<$inner:tt>)? $body:block)*) => {$(
        $(#[$meta])*
        pub fn $name($($parameters)*) -> $outer $(<$inner>)? $body

        pub mod $name {
            use super::*;
            twin!([$name $outer $($inner)?] [] [] $($parameters)*,);
        }
    )*};
}

/// Takes parameters off the end of its input, and collects the C parameters and the arguments made of them.
macro_rules! twin {
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: List<$item:ty>, $($rest:tt)*) => {
        twin!($head [$($c)* n: cl_uint, items: *const <$item as FromC>::Raw,] [$($rust)* (n, items),] $($rest)*);
    };
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: Callback<$function:ty>, $($rest:tt)*) => {
        twin!($head [$($c)* call: Option<$function>, data: *mut c_void,] [$($rust)* (call, data),] $($rest)*);
    };
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: Reply, $($rest:tt)*) => {
        twin!($head [$($c)* room: usize, to: *mut c_void, size: *mut usize,] [$($rust)* (room, to, size),] $($rest)*);
    };
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: Results<$item:ty>, $($rest:tt)*) => {
        twin!($head [$($c)* room: cl_uint, to: *mut $item, n: *mut cl_uint,] [$($rust)* (room, to, n),] $($rest)*);
    };
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: Order, $($rest:tt)*) => {
        twin!($head [$($c)* n: u32, list: *const cl_event, to: *mut cl_event,] [$($rust)* (n, list, to),] $($rest)*);
    };
    ($head:tt [$($c:tt)*] [$($rust:tt)*] $_:ident: $ty:ty, $($rest:tt)*) => {
        twin!($head [$($c)* raw: <$ty as FromC>::Raw,] [$($rust)* raw,] $($rest)*);
    };
    ([$name:ident Result ()] [$($c:tt)*] $rust:tt $(,)?) => {
        pub unsafe extern "C" fn entry($($c)*) -> cl_int {
            Code::of(&reserve::ensure().and_then(|()| twin!(@call $name $rust)?))
        }
    };
    ([$name:ident $_result:ident $_made:tt] [$($c:tt)*] $rust:tt $(,)?) => {
        pub unsafe extern "C" fn entry($($c)* code: *mut cl_int) -> *mut c_void {
            let outcome = reserve::ensure().and_then(|()| twin!(@call $name $rust)?).map(IntoC::into_c);
            if !code.is_null() {
                // SAFETY: the application gives a place for the code, or null.
                unsafe { code.write(outcome.map_or_else(|error| error.0, |(_, code)| code)) };
            }
            outcome.map_or(std::ptr::null_mut(), |(pointer, _)| pointer)
        }
    };
    ([$name:ident $result:ident] [$($c:tt)*] $rust:tt $(,)?) => {
        pub unsafe extern "C" fn entry($($c)*) -> $result {
            twin!(@call $name $rust).unwrap_or_default()
        }
    };
    (@call $name:ident [$($argument:expr,)*]) => {
        // SAFETY: the application passes what the specification says of each parameter.
        guard(|| Ok(super::$name($(unsafe { FromC::from_c($argument) }?),*)))
    };
}

/// Keeps a panic out of the application.
#[inline]
pub fn guard<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(Code(CL_OUT_OF_RESOURCES)))
}

/// Whether the user has asked to hear, on standard error, what goes wrong inside.
pub fn is_debugging() -> bool {
    env::var_os("CRULLER_DEBUG").is_some()
}

/// The driver has its own copy of the standard library, so this leaves a Rust application's panics alone.
pub fn silence_panics() {
    if !is_debugging() && !cfg!(test) {
        panic::set_hook(Box::new(|_| {}));
    }
}

/// What an entry point can give to the application.
pub trait IntoC {
    /// The pointer to return, and the code that goes with it.
    fn into_c(self) -> (*mut c_void, i32);
}

impl<T: Kind> IntoC for Arc<Object<T>> {
    fn into_c(self) -> (*mut c_void, i32) {
        (self.into_handle(), 0)
    }
}

/// An address in the host's memory.
impl IntoC for usize {
    fn into_c(self) -> (*mut c_void, i32) {
        (ptr::with_exposed_provenance_mut(self), 0)
    }
}

// [`api!`] takes only simple return types.

/// A new object.
pub type Created<T> = Result<Arc<T>>;
/// What the few entry points that give no code return.
pub type Address = *mut c_void;
pub type Nothing = ();
