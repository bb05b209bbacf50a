//! The CUDA driver, loaded at run time, and what it hands out.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{self, null_mut};
use std::sync::{LazyLock, OnceLock};

use cruller_ptx::Gpu;

use crate::{Error, Hardware, Result};

type Status = c_int;
/// A context, module, function, stream or event.
type Handle = usize;

const OUT_OF_MEMORY: Status = 2;
const NOT_READY: Status = 600;
/// The statuses that say that a kernel went wrong as it ran.
const FAULTS: Range<Status> = 700..720;

/// Values of `CUdevice_attribute`.
mod attribute {
    pub const KILOHERTZ: i32 = 13;
    pub const MULTIPROCESSORS: i32 = 16;
    pub const CACHE_SIZE: i32 = 38;
    pub const MAJOR: i32 = 75;
    pub const MINOR: i32 = 76;
    pub const SHARED_MEMORY_OPT_IN: i32 = 97;
}

const FUNCTION_DYNAMIC_SHARED_SIZE: c_int = 8;
const FUNCTION_SHARED_PERCENTAGE: c_int = 9;
const JIT_ERROR_LOG: c_int = 5;
const JIT_ERROR_LOG_SIZE: c_int = 6;
const REGISTER_FOR_DEVICE: u32 = 2;
const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

macro_rules! functions {
    ($($field:ident = $symbol:literal ($($parameter:ty),*);)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($parameter),*) -> Status,)*
        }

        impl Functions {
            fn load() -> Option<Functions> {
                // SAFETY: the library stays loaded, and each function has the type that `cuda.h` gives it.
                unsafe {
                    let library = ptr::NonNull::new(libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY))?;
                    Some(Functions {$(
                        $field: std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn($($parameter),*) -> Status>>(
                            libc::dlsym(library.as_ptr(), $symbol.as_ptr()),
                        )?,
                    )*})
                }
            }
        }
    };
}

functions! {
    initialize = c"cuInit"(u32);
    describe_error = c"cuGetErrorString"(Status, *mut *const c_char);
    device = c"cuDeviceGet"(*mut c_int, c_int);
    name = c"cuDeviceGetName"(*mut c_char, c_int, c_int);
    attribute = c"cuDeviceGetAttribute"(*mut c_int, c_int, c_int);
    memory_size = c"cuDeviceTotalMem_v2"(*mut usize, c_int);
    create_context = c"cuCtxCreate_v2"(*mut Handle, u32, c_int);
    push_context = c"cuCtxPushCurrent_v2"(Handle);
    pop_context = c"cuCtxPopCurrent_v2"(*mut Handle);
    synchronize_all = c"cuCtxSynchronize"();
    create_stream = c"cuStreamCreate"(*mut Handle, u32);
    destroy_stream = c"cuStreamDestroy_v2"(Handle);
    query_stream = c"cuStreamQuery"(Handle);
    synchronize = c"cuStreamSynchronize"(Handle);
    follow = c"cuStreamWaitEvent"(Handle, Handle, u32);
    create_event = c"cuEventCreate"(*mut Handle, u32);
    destroy_event = c"cuEventDestroy_v2"(Handle);
    record_event = c"cuEventRecord"(Handle, Handle);
    query_event = c"cuEventQuery"(Handle);
    wait_for_event = c"cuEventSynchronize"(Handle);
    milliseconds = c"cuEventElapsedTime"(*mut f32, Handle, Handle);
    allocate = c"cuMemAlloc_v2"(*mut u64, usize);
    free = c"cuMemFree_v2"(u64);
    register = c"cuMemHostRegister_v2"(usize, usize, u32);
    unregister = c"cuMemHostUnregister"(usize);
    pinned_address = c"cuMemHostGetDevicePointer_v2"(*mut u64, usize, u32);
    upload = c"cuMemcpyHtoDAsync_v2"(u64, usize, usize, Handle);
    download = c"cuMemcpyDtoHAsync_v2"(usize, u64, usize, Handle);
    copy = c"cuMemcpyDtoDAsync_v2"(u64, u64, usize, Handle);
    fill = c"cuMemsetD32Async"(u64, u32, usize, Handle);
    load_module = c"cuModuleLoadDataEx"(*mut Handle, *const c_char, u32, *mut c_int, *mut usize);
    unload_module = c"cuModuleUnload"(Handle);
    function = c"cuModuleGetFunction"(*mut Handle, Handle, *const c_char);
    set_attribute = c"cuFuncSetAttribute"(Handle, c_int, c_int);
    launch = c"cuLaunchKernel"(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u8, *mut c_void);
}

/// Calls the driver with handles that it gave out, and pointers to our own variables.
macro_rules! call {
    ($driver:expr, $function:ident($($argument:expr),*)) => {{
        let functions = &$driver.functions;
        // SAFETY: the driver checks handles and device addresses, and each pointer is valid for the call.
        functions.check(unsafe { (functions.$function)($($argument),*) })
    }};
}

impl Functions {
    fn check(&self, status: Status) -> Result<()> {
        let mut text = ptr::null();
        // SAFETY: the driver gives a static string, or fails.
        let mut describe = || unsafe {
            let is_known = (self.describe_error)(status, &mut text) == 0;
            let cause = if is_known { CStr::from_ptr(text) } else { c"unknown" };
            format!("CUDA error {status}: {}", cause.to_string_lossy()).into()
        };
        match status {
            0 => Ok(()),
            OUT_OF_MEMORY => Err(Error::OutOfMemory),
            _ if FAULTS.contains(&status) => Err(Error::Fault(describe())),
            _ => Err(Error::Launch(describe())),
        }
    }
}

pub(crate) struct Driver {
    functions: Functions,
    device: c_int,
    /// One of our own, so that a fault leaves the application's use of CUDA alone. It is slow to make.
    context: OnceLock<Result<Handle>>,
    pub gpu: Gpu,
    pub hardware: Hardware,
    pub multiprocessors: usize,
    pub memory_size: u64,
}

impl Driver {
    /// Fails without a driver, or without a card that we support.
    pub fn get() -> Result<&'static Driver> {
        static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| Driver::open(Functions::load()?).ok());
        let driver = DRIVER.as_ref().filter(|driver| driver.gpu.capability >= Gpu::BASELINE.capability);
        driver.ok_or_else(|| Error::Launch("there is no NVIDIA GPU".into()))
    }

    fn open(functions: Functions) -> Result<Driver> {
        let hardware = Hardware { model: String::new(), megahertz: 0, cache_size: 0 };
        let (context, gpu) = (OnceLock::new(), Gpu::BASELINE);
        let driver = Driver { functions, device: 0, context, gpu, hardware, multiprocessors: 0, memory_size: 0 };
        let (mut device, mut name, mut memory_size) = (0, [0_u8; 256], 0);
        call!(driver, initialize(0))?;
        call!(driver, device(&mut device, 0))?;
        call!(driver, name(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
        call!(driver, memory_size(&mut memory_size, device))?;
        let ask = |which| {
            let mut answer = 0;
            call!(driver, attribute(&mut answer, which, device)).map(|()| answer as u32)
        };
        Ok(Driver {
            gpu: Gpu {
                capability: ask(attribute::MAJOR)? * 10 + ask(attribute::MINOR)?,
                shared_memory: ask(attribute::SHARED_MEMORY_OPT_IN)?,
            },
            hardware: Hardware {
                model: text(&name),
                megahertz: ask(attribute::KILOHERTZ)? / 1000,
                cache_size: ask(attribute::CACHE_SIZE)?.into(),
            },
            multiprocessors: ask(attribute::MULTIPROCESSORS)? as usize,
            memory_size: memory_size as u64,
            device,
            ..driver
        })
    }

    /// Makes our context the thread's, until the result is dropped. Its stream is one that no queue has.
    pub fn enter() -> Result<Current> {
        let driver = Driver::get()?;
        let context = driver.context.get_or_init(|| {
            let mut context = 0;
            call!(driver, create_context(&mut context, 0, driver.device))?;
            call!(driver, pop_context(null_mut())).map(|()| context)
        });
        let context = context.clone()?;
        call!(driver, push_context(context))?;
        Ok(Current { driver, stream: 0, _on_this_thread: PhantomData })
    }
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into()
}

/// The driver, on a thread that has our context.
pub(crate) struct Current {
    pub driver: &'static Driver,
    /// Where copies, launches and markers go.
    stream: Handle,
    _on_this_thread: PhantomData<*const ()>,
}

impl Drop for Current {
    fn drop(&mut self) {
        let _ = call!(self.driver, pop_context(null_mut()));
    }
}

impl Current {
    pub fn create_stream(&self) -> Result<StreamHandle> {
        let mut stream = 0;
        call!(self.driver, create_stream(&mut stream, STREAM_NON_BLOCKING)).map(|()| StreamHandle(stream))
    }

    pub fn on(mut self, stream: &StreamHandle) -> Current {
        self.stream = stream.0;
        self
    }

    /// Waits for the stream.
    pub fn synchronize(&self) -> Result<()> {
        call!(self.driver, synchronize(self.stream))
    }

    /// Waits for every stream.
    pub fn synchronize_all(&self) -> Result<()> {
        call!(self.driver, synchronize_all())
    }

    pub fn is_idle(&self) -> bool {
        // SAFETY: the driver checks handles.
        unsafe { (self.driver.functions.query_stream)(self.stream) != NOT_READY }
    }

    /// Marks the present end of the stream.
    pub fn mark(&self, is_timed: bool) -> Result<Marker> {
        let mut event = 0;
        call!(self.driver, create_event(&mut event, if is_timed { 0 } else { EVENT_DISABLE_TIMING }))?;
        let marker = Marker(event);
        call!(self.driver, record_event(event, self.stream)).map(|()| marker)
    }

    /// After a fault, every marker counts as passed.
    pub fn has_passed(&self, marker: &Marker) -> bool {
        // SAFETY: the driver checks handles.
        unsafe { (self.driver.functions.query_event)(marker.0) != NOT_READY }
    }

    pub fn wait_for(&self, marker: &Marker) -> Result<()> {
        call!(self.driver, wait_for_event(marker.0))
    }

    /// Has the stream wait for a marker.
    pub fn follow(&self, marker: &Marker) -> Result<()> {
        call!(self.driver, follow(self.stream, marker.0, 0))
    }

    /// Between two timed markers that have been passed.
    pub fn nanoseconds(&self, start: &Marker, end: &Marker) -> Result<u64> {
        let mut time = 0.0;
        call!(self.driver, milliseconds(&mut time, start.0, end.0)).map(|()| (f64::from(time) * 1e6) as u64)
    }

    pub fn allocate(&self, size: usize) -> Result<Memory> {
        let mut address = 0;
        call!(self.driver, allocate(&mut address, size.max(1))).map(|()| Memory { address })
    }

    /// # Safety
    /// The host's bytes must be valid for reading, and if they are pinned, until the stream has run the copy.
    pub unsafe fn start_upload(&self, to: u64, from: Range<usize>) -> Result<()> {
        call!(self.driver, upload(to, from.start, from.len(), self.stream))
    }

    /// # Safety
    /// The host's bytes must be valid for writing until the stream has run the copy.
    pub unsafe fn start_download(&self, to: Range<usize>, from: u64) -> Result<()> {
        call!(self.driver, download(to.start, from, to.len(), self.stream))
    }

    pub fn is_pinned(&self, address: usize) -> bool {
        // SAFETY: the driver only looks the address up.
        unsafe { (self.driver.functions.pinned_address)(&mut 0, address, 0) == 0 }
    }

    /// Lets kernels reach the host's bytes where they are.
    ///
    /// # Safety
    /// They must outlive the result.
    pub unsafe fn pin(&self, bytes: Range<usize>) -> Result<Pinned> {
        call!(self.driver, register(bytes.start, bytes.len(), REGISTER_FOR_DEVICE)).map(|()| Pinned(bytes.start))
    }

    pub fn copy(&self, to: u64, from: u64, size: usize) -> Result<()> {
        call!(self.driver, copy(to, from, size, self.stream))
    }

    pub fn fill(&self, to: u64, word: u32, count: usize) -> Result<()> {
        call!(self.driver, fill(to, word, count, self.stream))
    }

    /// Compiles PTX, and lets its entry ask for `shared_bytes`.
    pub fn load(&self, ptx: String, entry: &str, shared_bytes: u32) -> Result<Code> {
        let [ptx, entry] = [ptx, entry.into()].map(|text| CString::new(text).unwrap_or_default());
        let (mut module, mut log) = (0, [0_u8; 2048]);
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        match call!(self.driver, load_module(&mut module, ptx.as_ptr(), 2, options.as_mut_ptr(), values.as_mut_ptr())) {
            Err(Error::Launch(cause)) => return Err(Error::Launch(format!("{cause}\n{}", text(&log)).into())),
            outcome => outcome?,
        }
        let mut code = Code { module, function: 0 };
        call!(self.driver, function(&mut code.function, module, entry.as_ptr()))?;
        call!(self.driver, set_attribute(code.function, FUNCTION_DYNAMIC_SHARED_SIZE, shared_bytes as c_int))?;
        Ok(code)
    }

    /// Asks that no more than this much of a multiprocessor's cache become shared memory, unless one group needs it.
    pub fn limit_shared_memory(&self, code: &Code, percentage: c_int) -> Result<()> {
        call!(self.driver, set_attribute(code.function, FUNCTION_SHARED_PERCENTAGE, percentage))
    }

    /// # Safety
    /// There must be a pointer to the bytes of each of the entry's parameters.
    pub unsafe fn launch(
        &self,
        code: &Code,
        [[x, y, z], [width, height, depth]]: [[u32; 3]; 2],
        shared: u32,
        parameters: &[*const u8],
    ) -> Result<()> {
        let (stream, parameters) = (self.stream, parameters.as_ptr());
        call!(self.driver, launch(code.function, x, y, z, width, height, depth, shared, stream, parameters, null_mut()))
    }
}

/// Gives something back once no kernel can be using it. After a fault there is nothing left to give back.
fn release(give_back: impl FnOnce(&Driver) -> Result<()>) {
    let _ = Driver::enter().and_then(|current| current.synchronize_all().and_then(|()| give_back(current.driver)));
}

/// What is in a stream still runs after this is dropped.
pub(crate) struct StreamHandle(Handle);

impl Drop for StreamHandle {
    fn drop(&mut self) {
        let _ = Driver::enter().and_then(|current| call!(current.driver, destroy_stream(self.0)));
    }
}

/// A place in a stream: an event, to CUDA.
pub(crate) struct Marker(Handle);

impl Drop for Marker {
    fn drop(&mut self) {
        let _ = Driver::enter().and_then(|current| call!(current.driver, destroy_event(self.0)));
    }
}

/// An allocation on the card.
pub(crate) struct Memory {
    pub address: u64,
}

impl Drop for Memory {
    fn drop(&mut self) {
        release(|driver| call!(driver, free(self.address)));
    }
}

/// Memory of the host's that kernels can reach.
pub(crate) struct Pinned(usize);

impl Drop for Pinned {
    fn drop(&mut self) {
        release(|driver| call!(driver, unregister(self.0)));
    }
}

/// A kernel's machine code.
pub(crate) struct Code {
    module: Handle,
    function: Handle,
}

impl Drop for Code {
    fn drop(&mut self) {
        release(|driver| call!(driver, unload_module(self.module)));
    }
}
