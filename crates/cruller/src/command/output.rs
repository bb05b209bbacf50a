//! Writing results, so that no reader ever meets half of one.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::Failure;

/// Writes to standard error. There is nowhere to report that this failed.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output. A reader that has stopped listening, such as `head`, is no failure.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    if out.is_terminal() && bytes.contains(&0) {
        return Err(Failure::usage("the output is not text, and would garble the terminal; name a file with -o"));
    }
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::invalid(format!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Gives the file its new contents all at once, or leaves it as it was.
pub fn replace(path: &Path, parts: &[impl AsRef<[u8]>]) -> Result<(), Failure> {
    let write = |file: &mut File| parts.iter().try_for_each(|part| file.write_all(part.as_ref()));
    write_whole(path, write).map_err(|error| Failure::invalid_at(path, error))
}

fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A rename would put a plain file in the place of a pipe, of `/dev/null`, or of what `/dev/stdout` leads to.
    let is_stream = existing.as_ref().is_none_or(|it| !it.is_file() || path.starts_with("/dev") && path.is_symlink());
    if is_stream && path.symlink_metadata().is_ok() {
        return write(&mut File::create(path)?);
    }
    let path = if existing.is_some() { &fs::canonicalize(path)? } else { path };
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |name| File::create_new(name))?;
    write(file.as_file_mut())?;
    existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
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
