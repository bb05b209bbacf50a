//! The command, run as users run it.

mod shaders;

use std::path::PathBuf;
use std::process::Command;

/// A folder to run the command in.
struct Folder(tempfile::TempDir);

/// How a run ended.
struct Run {
    status: i32,
    output: String,
    messages: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, contents) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), contents).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The arguments are separated by spaces.
    fn run(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cruller"));
        let run = command.args(arguments.split(' ')).current_dir(self.0.path()).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: run.status.code().unwrap(), output: text(&run.stdout), messages: text(&run.stderr) }
    }
}
