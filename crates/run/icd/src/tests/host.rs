//! A small application's view of the driver: every call goes through the dispatch table, as a loader's does.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;

pub type Handle = *mut c_void;

/// Calls an entry point of the table that `table()` gives.
macro_rules! cl {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass what the specification asks, or an invalid value that it says is refused.
        unsafe { table().$name.unwrap()($($argument),*) }
    };
}

/// Calls an entry point that makes something, and gives that or the code.
macro_rules! try_create {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 1;
        let made = cl!($name($($argument,)* &mut code));
        if code == CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

macro_rules! create {
    ($($call:tt)*) => { try_create!($($call)*).unwrap() };
}

macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(cl!($($call)*), CL_SUCCESS) };
}

/// Asks for a value's size and then for the value, as a `Vec`.
macro_rules! query {
    ($name:ident($($argument:expr),*) as $item:ty) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, null_mut(), &mut size));
        let mut items = vec![<$item>::default(); size / size_of::<$item>()];
        ok!($name($($argument,)* size, items.as_mut_ptr().cast(), null_mut()));
        items
    }};
}

use super::table;

/// A context on the first device, and a queue.
pub struct Host {
    pub device: Handle,
    pub context: Handle,
    pub queue: Handle,
}

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Sync for Host {}

impl Host {
    pub fn new() -> Host {
        Host::with_queue(0)
    }

    pub fn with_queue(properties: cl_command_queue_properties) -> Host {
        let context = create!(clCreateContextFromType(null(), CL_DEVICE_TYPE_DEFAULT, None, null_mut()));
        let device = query!(clGetContextInfo(context, CL_CONTEXT_DEVICES) as Handle)[0];
        Host { device, context, queue: create!(clCreateCommandQueue(context, device, properties)) }
    }

    pub fn buffer(&self, data: &[i32]) -> Handle {
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(data), data.as_ptr().cast_mut().cast()))
    }

    pub fn read(&self, buffer: Handle) -> Vec<i32> {
        let size = query!(clGetMemObjectInfo(buffer, CL_MEM_SIZE) as usize)[0];
        let mut data = vec![0; size / size_of::<i32>()];
        ok!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, size, data.as_mut_ptr().cast(), 0, null(), null_mut()));
        data
    }

    pub fn source(&self, text: &str) -> Handle {
        create!(clCreateProgramWithSource(self.context, 1, &mut text.as_ptr().cast(), &text.len()))
    }

    /// The kernel `k` of a program that nothing else refers to.
    pub fn kernel(&self, text: &str, options: &str) -> Handle {
        let (program, options) = (self.source(text), CString::new(options).unwrap());
        ok!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr()));
        ok!(clReleaseProgram(program));
        kernel
    }

    /// Enqueues a kernel after some events, and gives the code.
    pub fn launch(&self, kernel: Handle, items: usize, after: &[Handle], event: *mut Handle) -> cl_int {
        let events = if after.is_empty() { null() } else { after.as_ptr() };
        cl!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &items, null(), after.len() as u32, events, event))
    }

    /// Makes, builds, runs and releases a program with its own buffer and event, and checks the result.
    pub fn cycle(&self, seed: i32) {
        let kernel = self.kernel("kernel void k(global int *x) { x[get_global_id(0)] += N; }", &format!("-DN={seed}"));
        let (buffer, mut event) = (self.buffer(&[1, 2, 3]), null_mut());
        assert_eq!(set_argument(kernel, 0, buffer), CL_SUCCESS);
        assert_eq!(self.launch(kernel, 3, &[], &mut event), CL_SUCCESS);
        assert_eq!(self.read(buffer), [seed + 1, seed + 2, seed + 3]);
        ok!(clReleaseEvent(event));
        ok!(clReleaseKernel(kernel));
        ok!(clReleaseMemObject(buffer));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        ok!(clReleaseCommandQueue(self.queue));
        ok!(clReleaseContext(self.context));
    }
}

pub fn set_argument<T>(kernel: Handle, index: u32, value: T) -> cl_int {
    cl!(clSetKernelArg(kernel, index, size_of::<T>(), (&raw const value).cast()))
}
