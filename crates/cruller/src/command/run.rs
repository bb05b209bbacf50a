//! `cruller run`: launches one kernel on data from the command line and from files.

mod argument;
mod array;
mod npy;
mod picture;
mod stray;

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ArgMatches;
use cruller::kernel::cpu;
use cruller::runtime::{self, Context, Device, Kernel, NdRange, Program, Queue, QueueOptions};
use cruller_ir::Function;

use self::argument::Given;
use crate::request::{Request, STAGES, extension, read_source};
use crate::{Failure, driver, kernel, output};

impl From<runtime::Error> for Failure {
    fn from(error: runtime::Error) -> Self {
        match error {
            runtime::Error::InvalidRange | runtime::Error::InvalidGroupSize => Self::usage(error),
            _ => Self::invalid(error),
        }
    }
}

pub fn run(arguments: &ArgMatches) -> Result<(), Failure> {
    let request = Request::new(arguments);
    let file: &PathBuf = request.value("file").expect("clap requires a file");
    if extension(file).is_some_and(|extension| STAGES.contains(&&*extension)) {
        return Err(Failure::usage_at(file, "only kernels can run, and this is a shader"));
    }
    let source = read_source(file)?;
    let device = device(&request)?;

    let start = Instant::now();
    let compiled = kernel::build(&request, file, &source)?;
    let program = Program::load(&compiled)?;
    let front_end = start.elapsed();
    output::tell(compiled.log());

    let module = compiled.module();
    let [id] = kernel::chosen(&request, file, module)?[..] else {
        return Err(Failure::usage(format!(
            "name one kernel with --kernel; {} has {}",
            file.display(),
            kernel::names(module)
        )));
    };
    let kernel = program.kernel(&module[id].name)?;
    let given = given(&request, &kernel, &module[id])?;
    let range = range(&request, &kernel, &given, cpu::dimensions(module, id))?;

    let queue = Queue::new(&Context::new(&[device]), device, QueueOptions::default())?;
    let arguments: Vec<_> = given.iter().map(|given| given.argument.clone()).collect();
    let launch = || {
        let start = Instant::now();
        queue.launch(&kernel, &arguments, range).map(|()| start.elapsed())
    };
    stray::blame_the_kernel();
    let first = launch()?;
    let results = given.iter().map(|given| given.result(&queue)).collect::<Result<Vec<_>, _>>()?;
    for (path, parts) in results.into_iter().flatten() {
        match path {
            Some(path) => output::replace(path, &parts)?,
            None => parts.iter().try_for_each(|part| output::print(part))?,
        }
    }

    let (build, first) = (front_end + kernel.compile_time(), first.saturating_sub(kernel.compile_time()));
    let mut times = format!("{}: built in {}, ran in {}", kernel.name(), milliseconds(build), milliseconds(first));
    let again = (0..request.value("repeat").copied().unwrap_or(0u32)).map(|_| launch());
    if let Some(best) = again.collect::<Result<Vec<_>, _>>()?.into_iter().min() {
        let _ = write!(times, ", and again in {} at best", milliseconds(best));
    }
    output::tell(&(times + "\n"));
    Ok(())
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3} ms", time.as_secs_f64() * 1e3)
}

fn device(request: &Request) -> Result<&'static Device, Failure> {
    let Some(id) = request.value::<String>("device") else { return Ok(driver::devices()?[0]) };
    Device::find(id).ok_or_else(|| Failure::usage(format!("there is no device `{id}`; {}", driver::known_devices())))
}

fn given(request: &Request, kernel: &Kernel, function: &Function) -> Result<Vec<Given>, Failure> {
    let (words, parameters): (Vec<&String>, _) = (request.values("arguments").collect(), &kernel.signature().arguments);
    if words.len() != parameters.len() {
        let listed: Vec<_> =
            parameters.iter().map(|parameter| format!("{} {}", parameter.type_name, parameter.name)).collect();
        let (name, listed) = (kernel.name(), listed.join(", "));
        return Err(Failure::usage(format!(
            "{name}({listed}) takes {} arguments, not {}",
            parameters.len(),
            words.len()
        )));
    }
    let read = |(index, word): (usize, &String)| {
        Given::read(&parameters[index], function.ty(function.params()[index]), word)
            .map_err(|fault| fault.about(&format!("`{word}` for `{}`", parameters[index].name)))
    };
    words.into_iter().enumerate().map(read).collect()
}

/// By default there is an item for each element of the first output, or else of the first buffer.
fn range(request: &Request, kernel: &Kernel, given: &[Given], dimensions: usize) -> Result<NdRange, Failure> {
    let outputs_first = given.iter().filter(|given| given.is_output()).chain(given);
    let global = match (request.value::<Vec<usize>>("global"), outputs_first.filter_map(Given::shape).next()) {
        (Some(global), _) => global.clone(),
        (None, Some(shape)) => {
            let (kept, merged) = shape.split_at(dimensions.min(shape.len()) - 1);
            kept.iter().copied().chain([merged.iter().product()]).collect()
        }
        (None, None) => vec![1],
    };
    let required = kernel.signature().required_group_size.map(|size| size.map(|size| size as usize).to_vec());
    let range = NdRange::new(&global);
    Ok(request.value("local").or(required.as_ref()).map_or(range, |local| range.with_local(local)))
}
