//! The commands that take no source: `exec`, `devices` and `completions`.

use std::fs;
use std::process::Command;

use crate::{COMMAND, Folder};

#[test]
fn exec_points_both_loaders_at_the_driver_of_each_kind_of_installation() {
    let folder = Folder::new();
    fs::create_dir(folder.path("bin")).unwrap();
    fs::hard_link(COMMAND, folder.path("bin/cruller")).unwrap();
    let mut exec = Command::new(folder.path("bin/cruller"));
    exec.args(["exec", "--", "printenv", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"]);
    assert!(folder.run(&mut exec, 1).1.contains("cargo build --release -p cruller-opencl"));
    for place in [
        "bin",
        "lib",
        "lib/cruller",
        "lib/python3.13/site-packages/pyopencl/.libs",
        "lib64/python3.9/dist-packages/pyopencl/.libs",
        "pyopencl/.libs",
    ] {
        let name = format!("{place}/libcruller_opencl.so");
        folder.write(&name, "");
        let driver = folder.path(&name).canonicalize().unwrap();
        assert_eq!(folder.run(&mut exec, 0).0, format!("{}\n", driver.display()).repeat(2));
        fs::remove_file(driver).unwrap();
    }
}

#[test]
fn devices_and_completions_are_listed() {
    let folder = Folder::new();
    assert!(folder.cruller("devices", 0).0.starts_with("cpu "));
    assert!(folder.run(Command::new(COMMAND).arg("devices").env("CRULLER_DEVICES", "gpu"), 2).1.contains("reference"));
    assert!(folder.cruller("completions bash", 0).0.contains("--explain"));
}
