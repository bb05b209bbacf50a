//! Runs passes so that a wrong result is easy to corner.
//!
//! With debug assertions, the IR is verified after every pass. `CRULLER_DEBUG` holds any of these, between commas:
//!
//! | | |
//! |---|---|
//! | `print=PASS` | prints each function that the pass has changed; `print=all` does so for every pass |
//! | `skip=PASS` | leaves out a pass that only optimises |
//! | `force=TACTIC` | starts with a tactic that the CPU would otherwise only try later |
//! | `block=2x4`, `block=scalar` | runs items on the CPU in this many rows and columns of vectors, or in none |
//! | `join=2x4` | has a GPU's first tuned variant run this many groups in each block |
//! | `hot` | gives small launches the code of large ones at once |
//! | `interpret` | runs the CPU's vector IR in the interpreter, at the width that `CRULLER_CPU` names |
//! | `explain` | prints what became of each kernel that is compiled for the CPU, or tuned on a GPU |
//! | `dump=FILE` | writes the machine code of the last one |
//! | `time` | prints how long each pass takes |
//! | `tally=FILE` | appends the seconds that each build, and each compilation at a launch, takes |
//! | `verify` | verifies in a release build too |

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Instant;

use cruller_ir::{Function, Module, text, verify_function};

#[derive(Default)]
struct Settings {
    print: Vec<String>,
    skip: Vec<String>,
    force: Vec<String>,
    words: Vec<String>,
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let mut settings = Settings::default();
    for word in std::env::var("CRULLER_DEBUG").unwrap_or_default().split_terminator(',') {
        match word.split_once('=') {
            Some(("print", pass)) => settings.print.push(pass.into()),
            Some(("skip", pass)) => settings.skip.push(pass.into()),
            Some(("force", tactic)) => settings.force.push(tactic.into()),
            _ => settings.words.push(word.into()),
        }
    }
    settings
});

/// Whether `CRULLER_DEBUG` has this word.
pub fn is_set(word: &str) -> bool {
    SETTINGS.words.iter().any(|set| set == word)
}

/// What follows `name=` in `CRULLER_DEBUG`.
pub fn setting(name: &str) -> Option<&'static str> {
    SETTINGS.words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// Whether `CRULLER_DEBUG` asks for the output of this pass.
pub fn prints(name: &str) -> bool {
    SETTINGS.print.iter().any(|pass| pass == name || pass == "all")
}

/// Whether `CRULLER_DEBUG` asks for this tactic wherever it applies.
pub fn forces(name: &str) -> bool {
    SETTINGS.force.iter().any(|tactic| tactic.eq_ignore_ascii_case(name))
}

/// Whether `CRULLER_DEBUG` asks to leave this pass out.
pub fn skips(name: &str) -> bool {
    SETTINGS.skip.iter().any(|pass| pass.eq_ignore_ascii_case(name))
}

/// Runs any stage of a compilation, timing it on request.
pub fn timed<T>(name: &str, stage: impl FnOnce() -> T) -> T {
    let start = is_set("time").then(Instant::now);
    let result = stage();
    if let Some(start) = start {
        eprintln!("{:10.1} us  {name}", start.elapsed().as_secs_f64() * 1e6);
    }
    result
}

/// Runs a whole build or compilation, adding its time to a file on request.
pub fn tallied<T>(work: impl FnOnce() -> T) -> T {
    let Some(path) = setting("tally") else { return work() };
    let start = Instant::now();
    let result = work();
    let line = format!("{}\n", start.elapsed().as_secs_f64());
    if let Err(error) =
        File::options().create(true).append(true).open(path).and_then(|mut it| it.write_all(line.as_bytes()))
    {
        eprintln!("cannot write to {path}: {error}");
    }
    result
}

/// Verifies and prints, as far as that is wanted, the function that a pass has made.
///
/// # Panics
/// If the function is malformed.
pub fn inspect(name: &str, module: &Module, function: &Function) {
    if (cfg!(debug_assertions) || is_set("verify"))
        && let Err(error) = verify_function(module, function)
    {
        panic!("after `{name}`: {error}");
    }
    print(name, module, function);
}

/// Prints the function that a pass has made, if that is wanted.
pub fn print(name: &str, module: &Module, function: &Function) {
    if prints(name) {
        eprintln!("; after {name}\n{}", text::print_function(module, function));
    }
}

/// Runs a pass that later ones depend on. It returns whether it changed anything, and so does this.
pub fn require(name: &str, module: &Module, function: &mut Function, pass: impl FnOnce(&mut Function) -> bool) -> bool {
    let changed = timed(name, || pass(function));
    if changed {
        inspect(name, module, function);
    }
    changed
}

/// As [`require`], for a pass that may be skipped.
pub fn run(name: &str, module: &Module, function: &mut Function, pass: impl FnOnce(&mut Function) -> bool) -> bool {
    !skips(name) && require(name, module, function, pass)
}
