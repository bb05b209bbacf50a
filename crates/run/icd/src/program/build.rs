//! Building, compiling and linking. Each has finished by the time that it calls back and returns.

use cruller_kernel::{Compiled, Error, Form, Options, Source};

use super::{Build, Origin, Program};
use crate::boundary::*;
use crate::context::{Context, check_devices};
use crate::device::Device;

/// The codes with which one of the three calls fails.
#[derive(Clone, Copy)]
struct Failures {
    options: cl_int,
    program: cl_int,
}

const BUILD: Failures = Failures { options: CL_INVALID_BUILD_OPTIONS, program: CL_BUILD_PROGRAM_FAILURE };
const COMPILE: Failures = Failures { options: CL_INVALID_COMPILER_OPTIONS, program: CL_COMPILE_PROGRAM_FAILURE };
const LINK: Failures = Failures { options: CL_INVALID_LINKER_OPTIONS, program: CL_LINK_PROGRAM_FAILURE };

impl Program {
    /// Hands over what the program was made from, if a front end can read that.
    fn translate(&self, read: impl FnOnce(Source) -> Result<()>) -> Result<()> {
        match &self.origin {
            Origin::Source(text) => read(Source::opencl_c(text)),
            Origin::Il { specialized, .. } => {
                let module = specialized.lock().clone();
                read(Source::spirv(&module))
            }
            Origin::Binary(_) | Origin::Link => Err(Code(CL_INVALID_OPERATION)),
        }
    }

    /// Replaces the program's build with what `make` gives.
    fn rebuild(
        &self,
        options: Option<&CStr>,
        notify: Callback<Notify>,
        failures: Failures,
        make: impl FnOnce(Options) -> cruller_kernel::Result<Arc<Compiled>>,
    ) -> Result<()> {
        let notify = notify.optional()?;
        let mut build = self.build.lock();
        let has_kernels = build.executable.as_ref().is_some_and(|executable| Arc::strong_count(executable) > 1);
        require(!has_kernels && build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION)?;
        *build = Build::new(CL_BUILD_IN_PROGRESS);
        drop(build);

        let mut build =
            Build { options: options.map(|text| text.to_string_lossy().into()), ..Build::new(CL_BUILD_ERROR) };
        let outcome = match Options::parse(build.options.as_deref().unwrap_or_default()).and_then(make) {
            Ok(compiled) => build.install(compiled).map(|()| build.status = CL_BUILD_SUCCESS),
            Err(error) => {
                build.log = error.to_string();
                Err(Code(match error {
                    Error::Options(_) => failures.options,
                    Error::OutOfMemory => CL_OUT_OF_HOST_MEMORY,
                    _ => failures.program,
                }))
            }
        };
        *self.build.lock() = build;
        notify.about(self.handle())();
        outcome
    }
}

/// A failed link still gives a program, from which the application reads the log.
pub struct Linked(Arc<Program>, Result<()>);

impl IntoC for Linked {
    fn into_c(self) -> (*mut c_void, cl_int) {
        (self.0.into_handle(), Code::of(&self.1))
    }
}

api!(
    fn clBuildProgram(
        program: &Program,
        devices: List<&Device>,
        options: Option<&CStr>,
        notify: Callback<Notify>,
    ) -> Result<()> {
        check_devices(&program.devices, &devices)?;
        match &program.origin {
            Origin::Binary(loaded) => program.rebuild(options, notify, BUILD, |_| match loaded.form() {
                Form::Executable => Ok(loaded.clone()),
                _ => Compiled::link(&[loaded], &Options::default()).map(Arc::new),
            }),
            _ => program.translate(|source| {
                program.rebuild(options, notify, BUILD, |options| Compiled::build(source, &options).map(Arc::new))
            }),
        }
    }

    fn clCompileProgram(
        program: &Program,
        devices: List<&Device>,
        options: Option<&CStr>,
        headers: List<&Program>,
        names: *mut *const c_char,
        notify: Callback<Notify>,
    ) -> Result<()> {
        check_devices(&program.devices, &devices)?;
        // SAFETY: there is a name for each header.
        let names = unsafe { List::<Option<&CStr>>::from_c((headers.len() as cl_uint, names.cast_const())) }?;
        let named =
            |(name, header): (Option<&CStr>, &Program)| Some((name?.to_string_lossy().into(), header.source()?.into()));
        let headers = names.into_iter().zip(headers).map(named).collect::<Option<_>>().ok_or(Code(CL_INVALID_VALUE))?;
        program.translate(|source| {
            program.rebuild(options, notify, COMPILE, |mut options| {
                options.preprocessor.headers = headers;
                Compiled::compile(source, &options).map(Arc::new)
            })
        })
    }

    fn clLinkProgram(
        context: &Context,
        devices: List<&Device>,
        options: Option<&CStr>,
        inputs: List<&Program>,
        notify: Callback<Notify>,
    ) -> Result<Linked> {
        require(!inputs.is_empty(), CL_INVALID_VALUE)?;
        let program = Program::create(context, &devices, Origin::Link)?;
        let linkable = |input: &Program| input.compiled().filter(|part| part.form() != Form::Executable);
        let parts: Vec<_> =
            inputs.into_iter().map(linkable).collect::<Option<_>>().ok_or(Code(CL_INVALID_OPERATION))?;
        let parts = Vec::from_iter(parts.iter().map(|part| &**part));
        match program.rebuild(options, notify, LINK, |options| Compiled::link(&parts, &options).map(Arc::new)) {
            outcome @ (Ok(()) | Err(Code(CL_LINK_PROGRAM_FAILURE))) => Ok(Linked(program, outcome)),
            Err(code) => Err(code),
        }
    }
);
