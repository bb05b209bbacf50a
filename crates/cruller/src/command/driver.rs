//! `cruller devices` and `cruller exec`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use clap::ArgMatches;
use cruller::runtime::Device;

use crate::{Failure, output};

const DRIVER: &str = "libcruller_opencl.so";

/// Where the driver is, seen from the command's folder: in a build or in an installation.
const DRIVER_FOLDERS: [&str; 3] = [".", "../lib", "../lib/cruller"];

pub fn list_devices() -> Result<(), Failure> {
    let describe = |device: &&Device| {
        let (id, name, units, width) = (device.id(), device.name(), device.compute_units(), device.sub_group_size());
        format!("{id:<10} {name}, {units} compute units, sub-groups of {width}\n")
    };
    output::print(Device::visible().iter().map(describe).collect::<String>().as_bytes())
}

/// Becomes the program, with each ICD loader told to use the driver. Returns only if that fails.
pub fn exec(arguments: &ArgMatches) -> Failure {
    let Some(driver) = find_driver() else {
        return Failure::invalid(format!(
            "{DRIVER} is neither beside this command nor in the `lib` folder next to its own\n\
             `cargo build --release` in Cruller's repository makes it, in target/release"
        ));
    };
    let mut words = arguments.get_many::<OsString>("program").into_iter().flatten();
    let program = words.next().expect("clap requires a program");
    let error =
        Command::new(program).args(words).env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver).exec();
    Failure::usage(format!("{}: {error}", program.display()))
}

fn find_driver() -> Option<PathBuf> {
    let command = env::current_exe().ok()?;
    DRIVER_FOLDERS.iter().find_map(|folder| command.with_file_name(folder).join(DRIVER).canonicalize().ok())
}
