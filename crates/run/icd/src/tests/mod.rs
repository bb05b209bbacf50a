//! The driver, tested through its C interface. Each test releases what it makes, so that Valgrind can check them.

#[macro_use]
mod host;
#[macro_use]
mod process;
mod errors;
mod events;
mod exhaustion;
mod guest;
mod lifetimes;
mod memory;
mod programs;
mod threads;

use std::ptr::{null, null_mut};

use host::{Handle, Host, set_argument};
use opencl_sys::*;
use parking_lot::Mutex;

const INCREMENT: &str = "kernel void k(global int *x) { x[get_global_id(0)] += 1; }";

fn table() -> &'static cl_icd::cl_icd_dispatch {
    &crate::dispatch::DISPATCH
}

/// What callbacks have been told, in order.
#[derive(Default)]
struct Log(Mutex<Vec<isize>>);

impl Log {
    fn as_data(&self) -> Handle {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    fn take(&self) -> Vec<isize> {
        std::mem::take(&mut self.0.lock())
    }

    unsafe extern "C" fn status(_event: Handle, status: cl_int, log: Handle) {
        // SAFETY: the data is from `as_data`.
        unsafe { &*log.cast::<Log>() }.0.lock().push(status as isize);
    }

    unsafe extern "C" fn mark<const MARK: cl_int>(object: Handle, log: Handle) {
        // SAFETY: the caller promises the same.
        unsafe { Log::status(object, MARK, log) }
    }
}

fn status(event: Handle) -> cl_int {
    query!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS) as cl_int)[0]
}

/// `INCREMENT`, with its buffer set.
struct Counter {
    kernel: Handle,
    buffer: Handle,
}

impl Counter {
    fn new(host: &Host) -> Counter {
        let (kernel, buffer) = (host.kernel(INCREMENT, ""), host.buffer(&[0]));
        assert_eq!(set_argument(kernel, 0, buffer), CL_SUCCESS);
        Counter { kernel, buffer }
    }

    fn enqueue(&self, host: &Host, after: &[Handle]) -> Handle {
        let mut event = null_mut();
        assert_eq!(host.launch(self.kernel, 1, after, &mut event), CL_SUCCESS);
        event
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        ok!(clReleaseKernel(self.kernel));
        ok!(clReleaseMemObject(self.buffer));
    }
}

fn release_events(events: &[Handle]) {
    events.iter().for_each(|&event| ok!(clReleaseEvent(event)));
}
