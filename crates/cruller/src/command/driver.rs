//! `cruller devices` and `cruller exec`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ArgMatches;
use cruller::runtime::Device;

use crate::{Failure, output};

const DRIVER: &str = "libcruller_opencl.so";

/// Where the driver is, seen from the command's folder: in a build, a prefix, the `.deb`, or `pip install --target`.
const DRIVER_FOLDERS: [&str; 4] = [".", "../lib", "../lib/cruller", "../pyopencl/.libs"];

/// Where the wheel puts it, seen from a Python's folder in `lib` or `lib64`.
const WHEEL_FOLDERS: [&str; 2] = ["site-packages/pyopencl/.libs", "dist-packages/pyopencl/.libs"];

/// The visible devices, of which there is at least one.
pub fn devices() -> Result<&'static [&'static Device], Failure> {
    let none = || Failure::usage(format!("CRULLER_DEVICES names no device; {}", known_devices()));
    Some(Device::visible()).filter(|devices| !devices.is_empty()).ok_or_else(none)
}

/// For a message.
pub fn known_devices() -> String {
    format!("this machine has {}", Vec::from_iter(Device::all().map(Device::id)).join(", "))
}

pub fn list_devices() -> Result<(), Failure> {
    let describe = |device: &&Device| {
        let (id, name, units, width) = (device.id(), device.name(), device.compute_units(), device.sub_group_size());
        format!("{id:<10} {name}, {units} compute units, sub-groups of {width}\n")
    };
    output::print(devices()?.iter().map(describe).collect::<String>().as_bytes())
}

/// Becomes the program, with each ICD loader told to use the driver. Returns only if that fails.
pub fn exec(arguments: &ArgMatches) -> Failure {
    let folder = env::current_exe().unwrap_or_default().with_file_name("");
    let Some(driver) = find_driver(&folder) else {
        return Failure::invalid(format!(
            "the driver, {DRIVER}, was not installed with this command\n\
             Install Cruller with pip or from its .deb, which have both. Or, in its repository, run\n    \
             cargo build --release -p cruller-opencl && cp target/release/{DRIVER} {}",
            folder.display()
        ));
    };
    let mut words = arguments.get_many::<OsString>("program").into_iter().flatten();
    let program = words.next().expect("clap requires a program");
    let error =
        Command::new(program).args(words).env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver).exec();
    Failure::usage_at(Path::new(program), error)
}

fn find_driver(beside: &Path) -> Option<PathBuf> {
    let libraries = ["../lib", "../lib64"].into_iter().filter_map(|name| beside.join(name).read_dir().ok());
    let pythons = libraries.flatten().flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"py"));
    let in_wheels = pythons.flat_map(|python| WHEEL_FOLDERS.map(|folder| python.path().join(folder)));
    let mut folders = DRIVER_FOLDERS.iter().map(|folder| beside.join(folder)).chain(in_wheels);
    folders.find_map(|folder| folder.join(DRIVER).canonicalize().ok())
}
