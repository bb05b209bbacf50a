//! Processes of their own, for the tests that fork, exit or change a limit.

use std::panic::{self, AssertUnwindSafe};
use std::process::{self, Command};
use std::{env, thread};

/// Set in the process that runs a test alone.
const ALONE: &str = "CRULLER_TEST_ALONE";
/// Separates what the test runner prints from what the test does.
const START: &str = "[start]";
const SECONDS_TO_HANG: u32 = 120;

/// Calls a function of the C library.
macro_rules! sys {
    ($name:ident($($argument:expr),*)) => {
        // SAFETY: the tests pass what the function's manual asks.
        unsafe { libc::$name($($argument),*) }
    };
}

/// Runs the calling test again in a new process, in which the driver has not been used and no file can be written.
/// There `test` must pass, print nothing, and be followed by a clean exit.
pub fn alone(variables: &[(&str, &str)], test: impl FnOnce()) {
    if env::var_os(ALONE).is_some() {
        println!("{START}");
        limit(libc::RLIMIT_FSIZE, 0);
        sys!(alarm(SECONDS_TO_HANG));
        test();
        process::exit(0);
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let ended = again.env_clear().env(ALONE, "").envs(variables.iter().copied()).output().unwrap();
    let [output, errors] = [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(ended.status.success() && errors.is_empty(), "{}\n{errors}", ended.status);
    assert_eq!(output.split_once(START).unwrap().1, "\n");
}

/// Runs `test` in a forked child, where it must pass.
pub fn forked(test: impl FnOnce()) {
    let (child, mut status) = (sys!(fork()), 0);
    if child == 0 {
        sys!(alarm(SECONDS_TO_HANG));
        process::exit(panic::catch_unwind(AssertUnwindSafe(test)).is_err().into());
    }
    assert_eq!((sys!(waitpid(child, &mut status, 0)), status), (child, 0));
}

/// Sets the soft limit, which can be raised again.
pub fn limit(resource: libc::__rlimit_resource_t, amount: u64) {
    let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    assert_eq!(sys!(getrlimit(resource, &mut limits)), 0);
    limits.rlim_cur = amount.min(limits.rlim_max);
    assert_eq!(sys!(setrlimit(resource, &limits)), 0);
}

/// The value of a field in a process's or thread's `status` file.
pub fn status_field<'a>(status: &'a str, name: &str) -> &'a str {
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().trim()
}
