//! The OpenCL 3.0 driver, as an installable client driver (ICD).
//!
//! `boundary` turns C arguments into Rust values, and errors and panics into codes. Each entry point then validates
//! what the specification asks, and calls `cruller_runtime`, which knows nothing of handles or error codes.
#![allow(non_snake_case, clippy::too_many_arguments, reason = "the names and signatures are OpenCL's")]

#[macro_use]
mod boundary;

mod absent;
mod context;
mod device;
mod dispatch;
mod enqueue;
mod event;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
#[cfg(test)]
mod tests;

use std::ffi::{c_char, c_void};

use opencl_sys::{cl_int, cl_platform_id, cl_platform_info, cl_uint};

/// How a loader finds the platform.
///
/// # Safety
/// As for `clGetPlatformIDs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    ids: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller promises the same.
    unsafe { platform::clGetPlatformIDs::entry(room, ids, count) }
}

/// Some loaders look this up by name before they use the dispatch table.
///
/// # Safety
/// As the OpenCL specification says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the caller promises the same.
    unsafe { platform::clGetPlatformInfo::entry(platform, name, room, value, size) }
}

/// How a loader finds [`clIcdGetPlatformIDsKHR`].
///
/// # Safety
/// `name` must be null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller promises the same.
    unsafe { dispatch::clGetExtensionFunctionAddress::entry(name) }
}
