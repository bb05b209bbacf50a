//! Contexts.

use std::ffi::CString;
use std::io::{self, Write};
use std::ptr;

use runtime::{DropHooks, Error};

use crate::boundary::*;
use crate::device::Device;
use crate::platform::Platform;

pub type Context = Object<ContextState>;

pub struct ContextState {
    pub inner: Arc<runtime::Context>,
    pub devices: Vec<Arc<Device>>,
    properties: Properties<cl_context_properties>,
    hooks: DropHooks,
}

impl Kind for ContextState {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    fn create(
        properties: Properties<cl_context_properties>,
        listed: &[&Device],
        notify: Callback<ReportError>,
    ) -> Created<Context> {
        let devices = without_repeats(listed);
        let inner = Vec::from_iter(devices.iter().map(|device| device.0));
        let inner = runtime::Context::with_handler(&inner, Reporter(notify.optional()?));
        Ok(Object::new(ContextState { inner, devices, properties, hooks: DropHooks::default() }))
    }

    /// Fails unless an object of `other` may be used with one of this context.
    #[inline]
    pub fn check_same(&self, other: &Context) -> Result<()> {
        require(self.is(other), CL_INVALID_CONTEXT)
    }

    pub fn can_allocate(&self, size: usize) -> bool {
        size > 0 && self.devices.iter().all(|device| size as u64 <= device.max_allocation())
    }
}

pub fn without_repeats(devices: &[&Device]) -> Vec<Arc<Device>> {
    let firsts =
        devices.iter().enumerate().filter(|&(index, it)| !devices[..index].iter().any(|earlier| earlier.is(it)));
    firsts.map(|(_, device)| device.share()).collect()
}

/// Fails unless each of `devices` is among `known`.
pub fn check_devices(known: &[Arc<Device>], devices: &[&Device]) -> Result<()> {
    require(devices.iter().all(|device| known.iter().any(|it| it.is(device))), CL_INVALID_DEVICE)
}

fn check_properties(properties: &Properties<cl_context_properties>) -> Result<()> {
    let [platform, sync] =
        properties.values([CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC], CL_INVALID_PROPERTY)?;
    require(platform.is_none_or(|platform| platform as usize == Platform::get().handle().addr()), CL_INVALID_PLATFORM)?;
    require(matches!(sync, None | Some(0 | 1)), CL_INVALID_PROPERTY)
}

type ReportError = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

struct Reporter(Callback<ReportError>);

impl runtime::Handler for Reporter {
    fn report(&self, error: &Error) {
        // Whoever picks the reference device does so to hear of faults, and most applications set no callback.
        if !self.0.is_given() && (matches!(error, Error::Fault(_)) || is_debugging()) {
            let _ = writeln!(io::stderr(), "cruller: {error}");
        }
        let text = CString::new(error.to_string()).unwrap_or_default();
        // SAFETY: the application gave this function for this very purpose.
        self.0.with(|report, data| unsafe { report(text.as_ptr(), ptr::null(), 0, data) });
    }
}

api!(
    fn clCreateContext(
        properties: Properties<cl_context_properties>,
        devices: List<&Device>,
        notify: Callback<ReportError>,
    ) -> Created<Context> {
        check_properties(&properties)?;
        require(!devices.is_empty(), CL_INVALID_VALUE)?;
        Context::create(properties, &devices, notify)
    }

    fn clCreateContextFromType(
        properties: Properties<cl_context_properties>,
        types: cl_device_type,
        notify: Callback<ReportError>,
    ) -> Created<Context> {
        check_properties(&properties)?;
        Context::create(properties, &Platform::get().devices_of(types)?, notify)
    }

    fn clGetContextInfo(context: &Context, name: cl_context_info, reply: Reply) -> Result<()> {
        match name {
            CL_CONTEXT_REFERENCE_COUNT => reply.uint(context.reference_count()),
            CL_CONTEXT_NUM_DEVICES => reply.uint(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => reply.handles(&context.devices),
            CL_CONTEXT_PROPERTIES => reply.array(context.properties.as_given()),
            _ => Reply::UNKNOWN,
        }
    }

    fn clSetContextDestructorCallback(context: &Context, notify: Callback<Notify>) -> Result<()> {
        context.hooks.push(notify.required()?.about(context.handle()));
        Ok(())
    }
);
