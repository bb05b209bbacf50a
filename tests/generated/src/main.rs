//! Compares the optimiser, or a device, with the interpreter on random kernels.
//!
//! ```text
//! generated cpu --count 20000         seeds 0 to 19,999; CRULLER_CPU chooses the instruction set
//! generated optimizer --first 500     interprets the optimised IR instead
//! generated amdgcn                    writes LLVM IR, reads that and interprets it
//! generated amdgcn-run --count 50     has clang compile it for this CPU instead
//! generated cpu --reduce 1234         prints the smallest form of a failing program
//! ```
//!
//! The programs run in a worker process, so that a crash or a hang is one more failure and the rest go on.

mod case;
mod generate;
mod piece;
mod reduce;

use std::io::{BufRead, BufReader, Write, read_to_string, stdin};
use std::ops::Range;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use case::{Case, compare};
use clap::{ArgMatches, arg, value_parser};
use cruller_runtime::Device;
use generate::generate;
use piece::Piece;

/// A program that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(120);

const PASSED: &str = "passed";

fn arguments() -> ArgMatches {
    let number = value_parser!(u64);
    clap::Command::new("generated")
        .about("Compares the optimiser, or a device, with the interpreter on random kernels")
        .args([
            arg!(<SUBJECT> "`optimizer`, `spirv`, `amdgcn`, `amdgcn-run`, or a device as CRULLER_DEVICES names it"),
            arg!(--first <SEED> "The first seed").value_parser(number).default_value("0"),
            arg!(--count <N> "How many programs to run").value_parser(number).default_value("1000"),
            arg!(--print <SEED> "Print one program").value_parser(number),
            arg!(--reduce <SEED> "Shrink a failing program, and print it").value_parser(number),
            arg!(--edited "Run the program on standard input, with the first seed's launch"),
            arg!(--worker "Run the programs in this process, and print a verdict for each"),
        ])
        .get_matches()
}

fn main() -> ExitCode {
    let arguments = arguments();
    let subject = Subject(arguments.get_one::<String>("SUBJECT").expect("it is required"));
    let number = |name| arguments.get_one::<u64>(name).copied();
    let first = number("first").unwrap_or_default();
    let seeds = first..first + number("count").unwrap_or_default();
    if arguments.get_flag("edited") {
        println!("{}", subject.verdict(first, Some(read_to_string(stdin()).expect("the program is text"))));
    } else if arguments.get_flag("worker") {
        seeds.for_each(|seed| println!("{}", subject.verdict(seed, None)));
    } else if let Some(seed) = number("print").or(number("reduce")) {
        let (mut program, setting) = generate(seed);
        if number("reduce").is_some() {
            let kind = |program: &Piece| kind_of(&subject.edited(seed, &program.source()));
            let original = kind(&program);
            if original != kind_of(PASSED) {
                program = reduce::reduce(program, |program| kind(program) == original);
            }
        }
        println!("// global {:?}, local {:?}, offset {:?}", setting.global, setting.local, setting.offset);
        println!("// {}\n{}", subject.edited(seed, &program.source()), program.source());
    } else {
        let failures = subject.supervise(seeds.clone());
        println!("{} of {} programs agree", seeds.end - seeds.start - failures, seeds.end - seeds.start);
        return ExitCode::from(u8::from(failures > 0));
    }
    ExitCode::SUCCESS
}

/// What stays the same in a verdict while its program shrinks.
fn kind_of(verdict: &str) -> String {
    let known = if verdict.starts_with("word") { "word" } else { verdict };
    known.chars().filter(char::is_ascii_alphabetic).take(50).collect()
}

/// What is being tested.
#[derive(Clone, Copy)]
struct Subject<'a>(&'a str);

impl Subject<'_> {
    /// Runs a program in this process, and says in one line how that went.
    fn verdict(self, seed: u64, edited: Option<String>) -> String {
        let (program, setting) = generate(seed);
        let source = edited.unwrap_or_else(|| program.source());
        let verdict = cruller_ir::on_large_stack(|| {
            let prepared = Case::new(seed, &source, setting).and_then(|case| Ok((case.expected()?, case)));
            let (expected, case) = prepared.map_err(|error| format!("the interpreter cannot run it: {error}"))?;
            let actual = match self.0 {
                "optimizer" => case.optimized(),
                "spirv" => case.through_spirv(),
                "amdgcn" => case.through_amdgcn(),
                "amdgcn-run" => case.with_clang(),
                id => case.on_device(Device::find(id).ok_or_else(|| format!("there is no device `{id}`"))?),
            };
            actual.and_then(|actual| compare(&expected, &actual)).map_err(|error| error.to_string())
        });
        verdict.map_or_else(|failure| failure.lines().take(3).collect::<Vec<_>>().join(" "), |()| PASSED.into())
    }

    /// Starts a worker, and hands over its verdicts. If it dies or hangs before the last, one more says so.
    fn work(self, seeds: Range<u64>, edited: Option<&str>, mut report: impl FnMut(String)) {
        let mut worker = Command::new(std::env::current_exe().expect("this program has a path"))
            .args([self.0, if edited.is_some() { "--edited" } else { "--worker" }])
            .args([format!("--first={}", seeds.start), format!("--count={}", seeds.end - seeds.start)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("this program can start itself");
        let (mut input, output) = worker.stdin.take().zip(worker.stdout.take()).expect("both are pipes");
        input.write_all(edited.unwrap_or_default().as_bytes()).expect("the worker reads its input first");
        drop(input);
        let (sender, verdicts) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let outcome = seeds.into_iter().try_for_each(|_| verdicts.recv_timeout(PATIENCE).map(&mut report));
        if outcome == Err(mpsc::RecvTimeoutError::Timeout) {
            worker.kill().expect("the worker is ours");
        }
        let status = worker.wait().expect("the worker is ours");
        if let Err(cause) = outcome {
            report(format!("the worker gave no verdict: {cause}, {status}"));
        }
    }

    fn edited(self, seed: u64, source: &str) -> String {
        let mut verdict = String::new();
        self.work(seed..seed + 1, Some(source), |said| verdict = said);
        verdict
    }

    /// Prints each failure, and returns how many there were.
    fn supervise(self, mut seeds: Range<u64>) -> u64 {
        let mut failures = 0;
        while !seeds.is_empty() {
            self.work(seeds.clone(), None, |verdict| {
                if verdict != PASSED {
                    println!("seed {}: {verdict}", seeds.start);
                    failures += 1;
                }
                seeds.start += 1;
            });
        }
        failures
    }
}
