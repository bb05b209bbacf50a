//! The command line's grammar and help.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

use crate::request::{STAGES, Target};

pub fn command() -> Command {
    Command::new("cruller")
        .about("A compiler for GPU kernels and shaders")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help("Exit status: 0 for success, 1 if an input is invalid, 2 for wrong usage.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(Command::new("check").about("Report the mistakes in kernels and shaders").args(inputs()))
        .subcommand(Command::new("compile").about("Compile kernels and shaders").args(inputs()).args(outputs()))
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
}

fn path(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value).help(help).value_parser(value_parser!(PathBuf))
}

/// `-D` and `-I`.
pub fn preprocessor() -> [Arg; 2] {
    [
        Arg::new("define").short('D').value_name("NAME[=VALUE]").help("Define a macro").action(ArgAction::Append),
        path("include", "DIR", "Look for #include files here").short('I').action(ArgAction::Append),
    ]
}

fn inputs() -> impl Iterator<Item = Arg> {
    let own = [
        path("files", "FILE", "OpenCL C (.cl), GLSL (.vert .tesc .tese .geom .frag .comp) or SPIR-V (.spv)")
            .required(true)
            .num_args(1..),
        Arg::new("stage")
            .long("stage")
            .value_name("STAGE")
            .help("Read the files as shaders of this stage, whatever their names")
            .value_parser(STAGES),
        switch("vulkan", "Shaders are Vulkan GLSL, and SPIR-V is for Vulkan 1.2"),
        Arg::new("jobs")
            .short('j')
            .long("jobs")
            .value_name("N")
            .help("Work on N files at once [default: the number of cores]")
            .value_parser(value_parser!(NonZeroUsize)),
    ];
    own.into_iter().chain(preprocessor())
}

fn outputs() -> [Arg; 9] {
    [
        Arg::new("target")
            .long("target")
            .value_name("TARGET")
            .help("What to write")
            .required(true)
            .value_parser(value_parser!(Target)),
        path("output", "FILE", "Write here, and not to standard output").short('o').long("output"),
        path("out-dir", "DIR", "Write each file's output into this folder").long("out-dir").conflicts_with("output"),
        Arg::new("level")
            .short('O')
            .value_name("LEVEL")
            .help("0 does not optimise; the other levels are the default")
            .value_parser(["0", "1", "2", "3", "s"]),
        Arg::new("kernel").long("kernel").value_name("NAME").help("Compile only this kernel"),
        switch("minify", "Write the shortest GLSL, with private names shortened"),
        path("depfile", "FILE", "Write a Make rule for each output, listing the files that it came from")
            .long("depfile"),
        switch(
            "reflect",
            "Describe each shader's interface in OUTPUT.json, or on standard output if there is no OUTPUT",
        ),
        switch("stats", "Count each shader's operations and texture reads, before and after"),
    ]
}
