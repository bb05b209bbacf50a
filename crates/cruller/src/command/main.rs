//! The `cruller` command.

mod arguments;
mod batch;
mod compile;
#[cfg(feature = "kernels")]
mod driver;
#[cfg(feature = "kernels")]
mod gen9;
#[cfg(feature = "kernels")]
mod kernel;
#[cfg(feature = "kernels")]
mod llvm;
mod output;
#[cfg(feature = "kernels")]
mod ptx;
mod request;
#[cfg(feature = "kernels")]
mod run;
#[cfg(feature = "shaders")]
mod shader;
#[cfg(feature = "kernels")]
mod x86;

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

/// Why the command did not do what it was asked. The text is ready to print.
#[derive(Debug)]
enum Failure {
    /// An input has a mistake in it, or an output could not be written.
    Invalid(String),
    /// The command line makes no sense, or names an input that cannot be read.
    Usage(String),
}

impl Failure {
    fn invalid(cause: impl Display) -> Self {
        Self::Invalid(format!("error: {cause}\n"))
    }

    fn usage(cause: impl Display) -> Self {
        Self::Usage(format!("error: {cause}\n"))
    }

    fn invalid_at(file: &Path, cause: impl Display) -> Self {
        Self::invalid(format_args!("{}: {cause}", file.display()))
    }

    fn usage_at(file: &Path, cause: impl Display) -> Self {
        Self::usage(format_args!("{}: {cause}", file.display()))
    }

    /// Prints the text and gives the exit status.
    fn report(&self) -> u8 {
        let (text, status) = match self {
            Self::Invalid(text) => (text, 1),
            Self::Usage(text) => (text, 2),
        };
        output::tell(text);
        status
    }
}

fn main() -> ExitCode {
    let status = match arguments::command().get_matches().subcommand() {
        Some(("check", arguments)) => Ok(compile::check(arguments)),
        Some(("compile", arguments)) => compile::compile(arguments),
        #[cfg(feature = "kernels")]
        Some(("run", arguments)) => run::run(arguments).map(|()| 0),
        #[cfg(feature = "kernels")]
        Some(("devices", _)) => driver::list_devices().map(|()| 0),
        #[cfg(feature = "kernels")]
        Some(("exec", arguments)) => Err(driver::exec(arguments)),
        Some(("completions", arguments)) => output::print(&arguments::completions(arguments)).map(|()| 0),
        _ => unreachable!("clap requires a known subcommand"),
    };
    ExitCode::from(status.unwrap_or_else(|failure| failure.report()))
}
