//! Writing results, so that no reader ever meets half of one.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Failure;

/// Writes to standard error. There is nowhere to report that this failed.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output. A reader that has stopped listening, such as `head`, is no failure.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::invalid(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Gives the file its new contents all at once, or leaves it as it was.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = match path.symlink_metadata() {
        // A rename would put a plain file in the place of `/dev/null`, a pipe or a link.
        Ok(existing) if !existing.is_file() => std::fs::write(path, bytes),
        _ => write_and_rename(path, bytes),
    };
    written.map_err(|error| Failure::invalid(format!("{}: {error}", path.display())))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// A line of a depfile, as Make and Ninja read it.
pub fn make_rule(output: &Path, input: &Path, includes: &[PathBuf]) -> Vec<u8> {
    let mut rule = escaped(output);
    rule.push(b':');
    for source in [input].into_iter().chain(includes.iter().map(PathBuf::as_path)) {
        rule.push(b' ');
        rule.extend(escaped(source));
    }
    rule.push(b'\n');
    rule
}

fn escaped(path: &Path) -> Vec<u8> {
    let escape = |byte| match byte {
        b' ' | b'#' | b':' => Some(b'\\'),
        b'$' => Some(b'$'),
        _ => None,
    };
    path.as_os_str().as_encoded_bytes().iter().flat_map(|&byte| escape(byte).into_iter().chain([byte])).collect()
}
