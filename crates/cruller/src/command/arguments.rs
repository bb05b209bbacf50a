//! The command line's grammar and help.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use crate::request::{STAGES, Target};

const HELP: &str = "\
Examples:
  cruller check blur.frag kernels.cl
  cruller compile blur.frag --target spirv -o blur.spv
  cruller run scale.cl out.npy=in.npy 2.5
  cruller exec -- clinfo

Exit status: 0 for success, 1 if an input is invalid, 2 for wrong usage.";

const FOR_KERNELS: &str = "For kernels";
const FOR_SHADERS: &str = "For shaders";

pub fn command() -> Command {
    Command::new("cruller")
        .about("A compiler for GPU kernels and shaders, and an OpenCL driver")
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(HELP)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(Command::new("check").about("Report the mistakes in kernels and shaders").args(inputs()))
        .subcommand(Command::new("compile").about("Compile kernels and shaders").args(inputs()).args(outputs()))
        .subcommands(if cfg!(feature = "kernels") { kernel_commands() } else { Vec::new() })
        .subcommand(
            Command::new("completions")
                .about("Write a shell's completion script for this command")
                .arg(Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell))),
        )
}

/// The script that `cruller completions` writes.
pub fn completions(arguments: &ArgMatches) -> Vec<u8> {
    let mut script = Vec::new();
    let &shell: &Shell = arguments.get_one("shell").expect("clap requires a shell");
    clap_complete::generate(shell, &mut command(), "cruller", &mut script);
    script
}

const RUN_HELP: &str = "\
Give one ARGUMENT for each of the kernel's parameters:
  2.5  1,0,0,1          a number, or the lanes of a vector
  in.npy  in.png        a buffer or image that holds the file
  4096  800x600         a buffer or image of zeros, or that many elements of local memory
  3,1,4  7,             a buffer that holds these numbers
  out.npy=...  out.png=...  print=...
                        any of those buffers, saved or printed after the run
  linear,repeat         a sampler";

fn kernel_commands() -> Vec<Command> {
    let run = Command::new("run")
        .about("Run a kernel on numbers, .npy files and PNG files")
        .after_help(RUN_HELP)
        .args([
            path("file", "FILE", "OpenCL C (.cl), LLVM IR (.ll) or SPIR-V (.spv)").required(true),
            Arg::new("arguments").value_name("ARGUMENT").help("See below").num_args(0..).allow_negative_numbers(true),
            text("kernel", "NAME", "The kernel to run, if the file has several"),
            sizes("global", "The range of work-items [default: the shape of the first output]"),
            sizes("local", "The size of a work-group [default: the device's choice]"),
            text("device", "ID", "A device as `cruller devices` names it, or `reference` [default: the first]"),
            text("repeat", "N", "Run N times more, for timing, and report the quickest")
                .value_parser(value_parser!(u32)),
            build_options(),
        ])
        .args(preprocessor());
    let program = Arg::new("program").value_name("PROGRAM").required(true).num_args(1..).trailing_var_arg(true);
    let program = program.help("The program and its arguments");
    let exec = Command::new("exec").about("Run an OpenCL program on Cruller's driver, and hide the other drivers");
    vec![
        run,
        Command::new("devices").about("List the devices"),
        exec.arg(program.value_parser(value_parser!(OsString))),
    ]
}

fn text(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn sizes(name: &'static str, help: &'static str) -> Arg {
    text(name, "XxYxZ", help).value_parser(|text: &str| parse_sizes(&text.replace(',', "x")))
}

/// Reads `800x600`.
pub fn parse_sizes(text: &str) -> Result<Vec<usize>, &'static str> {
    let sizes: Option<Vec<usize>> = text.split('x').map(|size| size.parse().ok().filter(|&size| size > 0)).collect();
    sizes.filter(|sizes| sizes.len() <= 3).ok_or("expected one to three positive sizes, as in 800x600")
}

fn build_options() -> Arg {
    text("options", "TEXT", "OpenCL's build options, such as -cl-std=CL3.0").allow_hyphen_values(true)
}

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).help(help).action(ArgAction::SetTrue)
}

fn path(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).value_name(value).help(help).value_parser(value_parser!(PathBuf))
}

/// `-D` and `-I`.
fn preprocessor() -> [Arg; 2] {
    [
        Arg::new("define").short('D').value_name("NAME[=VALUE]").help("Define a macro").action(ArgAction::Append),
        path("include", "DIR", "Look for #include files here").short('I').action(ArgAction::Append),
    ]
}

fn inputs() -> impl Iterator<Item = Arg> {
    let own = [
        path(
            "files",
            "FILE",
            "OpenCL C (.cl), LLVM IR (.ll), GLSL (.vert .tesc .tese .geom .frag .comp) or SPIR-V (.spv)",
        )
        .required(true)
        .num_args(1..),
        Arg::new("stage")
            .long("stage")
            .value_name("STAGE")
            .help("Read the files as shaders of this stage, whatever their names")
            .value_parser(STAGES)
            .help_heading(FOR_SHADERS),
        switch("vulkan", "Shaders are Vulkan GLSL, and SPIR-V is for Vulkan 1.2").help_heading(FOR_SHADERS),
        build_options().help_heading(FOR_KERNELS),
        Arg::new("jobs")
            .short('j')
            .long("jobs")
            .value_name("N")
            .help("Work on N files at once [default: the number of cores]")
            .value_parser(value_parser!(NonZeroUsize)),
    ];
    own.into_iter().chain(preprocessor())
}

fn outputs() -> impl Iterator<Item = Arg> {
    let common = [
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
        path("depfile", "FILE", "Write a Make rule for each output, with the files that it came from").long("depfile"),
    ];
    let for_kernels = [
        text("kernel", "NAME", "Compile only this kernel"),
        sizes("local", "Compile for work-groups of this size"),
        switch("explain", "Say which x86-64 lines are slow or where private arrays went, or list Gen9 code"),
    ];
    let for_shaders = [
        switch("minify", "Write the shortest GLSL, with private names shortened"),
        switch("reflect", "Describe the interface in OUTPUT.json, or on standard output if there is no OUTPUT"),
        switch("stats", "Count operations and texture reads, before and after"),
    ];
    let for_kernels = for_kernels.map(|option| option.help_heading(FOR_KERNELS));
    common.into_iter().chain(for_kernels).chain(for_shaders.map(|option| option.help_heading(FOR_SHADERS)))
}
