//! The command, run as users run it.

mod exec;
mod files;
mod kernels;
mod llvm;
mod run;
mod shaders;

use std::path::PathBuf;
use std::process::Command;

const COMMAND: &str = env!("CARGO_BIN_EXE_cruller");

const KERNELS: &str = "
kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }
kernel void pick(global int *out, global const int *from, global const int *at) {
    out[get_global_id(0)] = from[at[get_global_id(0)]];
}
kernel void ramp(global float3 *out, float3 base) {
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = base + (float3)(get_global_id(0), get_global_id(1), 0);
}
kernel void bytes(global uchar4 *pixels) {}
kernel void triples(global float3 *rows) {}
";

/// A folder to run the command in.
struct Folder(tempfile::TempDir);

impl Folder {
    /// It holds `k.cl`.
    fn new() -> Self {
        Self::with(&[("k.cl", KERNELS)])
    }

    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        files.iter().for_each(|(name, contents)| folder.write(name, contents));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs the command on words with spaces between them.
    fn cruller(&self, words: &str, status: i32) -> (String, String) {
        self.run(Command::new(COMMAND).args(words.split(' ')), status)
    }

    /// Checks the exit status, and gives the standard output and error.
    fn run(&self, command: &mut Command, status: i32) -> (String, String) {
        let output = command.current_dir(self.0.path()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(output.status.code(), Some(status), "{command:?}: {err}");
        (out, err)
    }
}
