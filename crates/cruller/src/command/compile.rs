//! `cruller check` and `cruller compile`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::ArgMatches;

use crate::request::{Product, Request, Target, extension};
use crate::{Failure, batch, output};

/// Gives the exit status.
pub fn check(arguments: &ArgMatches) -> u8 {
    let request = Request::new(arguments);
    let files: Vec<&PathBuf> = request.values("files").collect();
    batch::run(&files, request.value("jobs").copied(), |file| Ok((request.carry_out(file)?.messages, ()))).0
}

/// Gives the exit status. A file that fails leaves no output and does not stop the others.
pub fn compile(arguments: &ArgMatches) -> Result<u8, Failure> {
    let request = Request::new(arguments);
    let jobs = plan(&request)?;
    let (status, rules) = batch::run(&jobs, request.value("jobs").copied(), |job| {
        let product = request.carry_out(job.input)?;
        job.deliver(&product)?;
        let rule = job.output.as_deref().map(|output| output::make_rule(output, job.input, &product.includes));
        Ok((product.messages, rule.unwrap_or_default()))
    });
    if let Some(depfile) = request.value::<PathBuf>("depfile").filter(|_| !rules.is_empty()) {
        output::replace(depfile, &rules)?;
    }
    Ok(status)
}

struct Job<'a> {
    input: &'a Path,
    /// Standard output if there is none.
    output: Option<PathBuf>,
}

impl Job<'_> {
    fn deliver(&self, product: &Product) -> Result<(), Failure> {
        let reflection = product.reflection.as_ref().map(String::as_bytes);
        let Some(path) = &self.output else {
            return output::print(reflection.unwrap_or(&product.code));
        };
        output::replace(path, &[&product.code])?;
        reflection.map_or(Ok(()), |json| output::replace(&path.with_added_extension("json"), &[json]))
    }
}

/// Pairs each input with its output, refusing any plan in which one file would overwrite another.
fn plan<'a>(request: &Request<'a>) -> Result<Vec<Job<'a>>, Failure> {
    let inputs: Vec<&PathBuf> = request.values("files").collect();
    let Some(folder) = request.value::<PathBuf>("out-dir") else {
        let output = request.value::<PathBuf>("output").filter(|path| *path != Path::new("-")).cloned();
        if output.is_none() && request.value::<PathBuf>("depfile").is_some() {
            return Err(Failure::usage("--depfile needs -o or --out-dir"));
        }
        let [input] = inputs[..] else { return Err(Failure::usage("more than one file needs --out-dir")) };
        return Ok(vec![Job { input, output }]);
    };

    std::fs::create_dir_all(folder).map_err(|error| Failure::invalid_at(folder, error))?;
    let target = request.target().expect("clap requires --target");
    let real_folder = folder.canonicalize().ok();
    let mut sources = HashMap::new();
    let mut jobs = Vec::new();
    for input in inputs {
        let name = output_name(input, target);
        let output = folder.join(&name);
        if input.ends_with(&name) && input.with_file_name(".").canonicalize().ok() == real_folder {
            return Err(Failure::usage(format!("{} would be overwritten by its own output", input.display())));
        }
        if let Some(other) = sources.insert(name, input) {
            let [other, input, output] = [other, input, &output].map(|path| path.display());
            return Err(Failure::usage(format!("{other} and {input} would both be written to {output}")));
        }
        jobs.push(Job { input, output: Some(output) });
    }
    Ok(jobs)
}

/// `blur.frag` gives `blur.frag.spv` as SPIR-V, and that gives `blur.frag` again as GLSL.
fn output_name(input: &Path, target: Target) -> PathBuf {
    let is_binary = extension(input).is_some_and(|extension| extension == "spv");
    let mut name = if is_binary { input.file_stem() } else { input.file_name() }.unwrap_or_default().to_owned();
    name.push(target.suffix());
    name.into()
}
