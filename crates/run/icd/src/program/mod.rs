//! Programs: making them, and asking about them. All of a program's devices share one build, as it is only top IR.

pub mod build;
pub mod il;

use cruller_kernel::{Compiled, Error, Form};
use parking_lot::Mutex;

use crate::boundary::*;
use crate::context::{Context, check_devices, without_repeats};
use crate::device::Device;

pub type Program = Object<ProgramState>;

pub struct ProgramState {
    pub context: Arc<Context>,
    pub devices: Vec<Arc<Device>>,
    origin: Origin,
    build: Mutex<Build>,
}

enum Origin {
    Source(Vec<u8>),
    Il { given: Vec<u8>, specialized: Mutex<Vec<u8>> },
    Binary(Arc<Compiled>),
    Link,
}

/// What came of the last build, compilation or link.
struct Build {
    status: cl_build_status,
    options: Option<String>,
    log: String,
    compiled: Option<Arc<Compiled>>,
    /// Each kernel object holds a reference too.
    executable: Option<Arc<runtime::Program>>,
}

impl Build {
    fn new(status: cl_build_status) -> Build {
        Build { status, options: None, log: String::new(), compiled: None, executable: None }
    }

    fn install(&mut self, compiled: Arc<Compiled>) -> Result<()> {
        if compiled.form() == Form::Executable {
            self.executable = Some(Arc::new(runtime::Program::load(&compiled).map_err(|_| Code(CL_OUT_OF_RESOURCES))?));
        }
        (self.log, self.compiled) = (compiled.log().into(), Some(compiled));
        Ok(())
    }
}

impl Kind for ProgramState {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    /// No `devices` means all of the context's.
    fn create(context: &Context, devices: &[&Device], origin: Origin) -> Created<Program> {
        check_devices(&context.devices, devices)?;
        let devices = if devices.is_empty() { context.devices.clone() } else { without_repeats(devices) };
        let mut build = Build::new(CL_BUILD_NONE);
        // Some drivers let an application skip building a binary, so some applications do.
        if let Origin::Binary(compiled) = &origin {
            build.install(compiled.clone())?;
        }
        Ok(Object::new(ProgramState { context: context.share(), devices, origin, build: Mutex::new(build) }))
    }

    pub fn executable(&self) -> Result<Arc<runtime::Program>> {
        self.build.lock().executable.clone().ok_or(Code(CL_INVALID_PROGRAM_EXECUTABLE))
    }

    /// The specification withholds argument information unless it was asked for. Applications that give no options
    /// at all get it from most drivers anyway.
    pub fn has_argument_info(&self) -> bool {
        let build = self.build.lock();
        self.source().is_none() || build.options.as_ref().is_none_or(|options| options.contains("-cl-kernel-arg-info"))
    }

    fn compiled(&self) -> Option<Arc<Compiled>> {
        self.build.lock().compiled.clone()
    }

    fn source(&self) -> Option<&[u8]> {
        if let Origin::Source(text) = &self.origin { Some(text) } else { None }
    }
}

api!(
    fn clCreateProgramWithSource(
        context: &Context,
        count: cl_uint,
        strings: *mut *const c_char,
        lengths: *const usize,
    ) -> Created<Program> {
        // SAFETY: each is null or has `count` entries.
        let (strings, lengths) =
            unsafe { (slice_from_c(strings, count as usize), slice_from_c(lengths, count as usize)) };
        let strings = strings.filter(|strings| !strings.is_empty()).ok_or(Code(CL_INVALID_VALUE))?;
        let mut text = Vec::new();
        for (index, &string) in strings.iter().enumerate() {
            // SAFETY: a string has its stated length, or else ends in a zero.
            let bytes = unsafe {
                match lengths.map_or(0, |lengths| lengths[index]) {
                    0 => Option::<&CStr>::from_c(string)?.map(CStr::to_bytes),
                    length => slice_from_c(string.cast(), length),
                }
            };
            let bytes = bytes.ok_or(Code(CL_INVALID_VALUE))?;
            // Many applications count the zero in the length.
            text.extend_from_slice(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes));
        }
        Program::create(context, &[], Origin::Source(text))
    }

    fn clCreateProgramWithBinary(
        context: &Context,
        devices: List<&Device>,
        lengths: *const usize,
        binaries: *mut *const u8,
        statuses: *mut cl_int,
    ) -> Created<Program> {
        check_devices(&context.devices, &devices)?;
        require(!devices.is_empty() && !lengths.is_null() && !binaries.is_null(), CL_INVALID_VALUE)?;
        let load = |index| {
            // SAFETY: there is a length, and a binary of that length or null, for each device.
            let bytes = unsafe { slice_from_c(*binaries.add(index), *lengths.add(index)) };
            let bytes = bytes.filter(|bytes| !bytes.is_empty()).ok_or(Code(CL_INVALID_VALUE))?;
            let code = |error| if error == Error::OutOfMemory { CL_OUT_OF_HOST_MEMORY } else { CL_INVALID_BINARY };
            Compiled::from_binary(bytes).map(Arc::new).map_err(code).map_err(Code)
        };
        let loaded = Vec::from_iter((0..devices.len()).map(load));
        for (index, outcome) in loaded.iter().enumerate().filter(|_| !statuses.is_null()) {
            // SAFETY: there is a place for each device.
            unsafe { statuses.add(index).write(Code::of(outcome)) };
        }
        let first = loaded.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
        Program::create(context, &devices, Origin::Binary(first))
    }

    fn clGetProgramInfo(program: &Program, name: cl_program_info, reply: Reply) -> Result<()> {
        let binary = || program.compiled().map_or(Vec::new(), |compiled| compiled.binary());
        match name {
            CL_PROGRAM_REFERENCE_COUNT => reply.uint(program.reference_count()),
            CL_PROGRAM_CONTEXT => reply.handle(&program.context),
            CL_PROGRAM_NUM_DEVICES => reply.uint(program.devices.len() as cl_uint),
            CL_PROGRAM_DEVICES => reply.handles(&program.devices),
            CL_PROGRAM_SOURCE => reply.string(program.source().unwrap_or_default()),
            CL_PROGRAM_IL => reply.array(if let Origin::Il { given, .. } = &program.origin { given } else { &[] }),
            CL_PROGRAM_BINARY_SIZES => reply.array(&vec![binary().len(); program.devices.len()]),
            // SAFETY: for this query, the application gives a place of the binary's size, or null, for each device.
            CL_PROGRAM_BINARIES => unsafe { reply.scatter(program.devices.len(), &binary()) },
            CL_PROGRAM_NUM_KERNELS => reply.size(program.executable()?.kernels().len()),
            CL_PROGRAM_KERNEL_NAMES => {
                reply.string(Vec::from_iter(program.executable()?.kernels().iter().map(|it| it.name())).join(";"))
            }
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => reply.bool(false),
            _ => Reply::UNKNOWN,
        }
    }

    fn clGetProgramBuildInfo(
        program: &Program,
        device: &Device,
        name: cl_program_build_info,
        reply: Reply,
    ) -> Result<()> {
        check_devices(&program.context.devices, &[device])?;
        let build = program.build.lock();
        match name {
            CL_PROGRAM_BUILD_STATUS => reply.int(build.status),
            CL_PROGRAM_BUILD_OPTIONS => reply.string(build.options.as_deref().unwrap_or_default()),
            CL_PROGRAM_BUILD_LOG => reply.string(&build.log),
            CL_PROGRAM_BINARY_TYPE => reply.uint(match build.compiled.as_deref().map(Compiled::form) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Form::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                Some(Form::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Form::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            }),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                reply.size(build.executable.as_deref().map_or(0, runtime::Program::variables_size))
            }
            _ => Reply::UNKNOWN,
        }
    }
);
