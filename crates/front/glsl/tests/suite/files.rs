//! Shaders that say in comments what must come of them.
//!
//! In `invalid`, a line that ends in `// error: TEXT` must draw an error with that text, and no other line may draw
//! any. In `valid`, `// has: TEXT` must be in the IR after what the last such line found, and `// lacks: TEXT` nowhere.

use crate::{read, shaders};

fn notes<'a>(source: &'a str, key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    source.lines().zip(1..).filter_map(move |(line, number)| Some((number, line.split_once(key)?.1)))
}

/// The line and message of each error in a log.
fn errors(log: &str) -> Vec<(usize, &str)> {
    let lines: Vec<&str> = log.lines().collect();
    let pairs = lines.windows(2).filter_map(|pair| Some((pair[1], pair[0].strip_prefix("error: ")?)));
    let mut errors: Vec<_> =
        pairs.map(|(place, text)| (place.split(':').nth(1).unwrap().parse().unwrap(), text)).collect();
    errors.sort();
    errors
}

#[test]
fn each_mistake_is_reported_on_its_line() {
    let mut failures = String::new();
    for (path, source) in shaders("invalid") {
        let output = read(&path, source.as_bytes());
        let (found, expected): (_, Vec<_>) = (errors(&output.log), notes(&source, "// error: ").collect());
        let agree =
            |found: &(usize, &str), expected: &(usize, &str)| found.0 == expected.0 && found.1.contains(expected.1);
        for error in found.iter().filter(|found| !expected.iter().any(|expected| agree(found, expected))) {
            failures += &format!("{}: unexpected {error:?}\n", path.display());
        }
        for error in expected.iter().filter(|expected| !found.iter().any(|found| agree(found, expected))) {
            failures += &format!("{}: missing {error:?}\n", path.display());
        }
        assert!(!expected.is_empty() && (output.module.is_none() || !failures.is_empty()), "{}", path.display());
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn valid_shaders_lower_as_they_say() {
    let mut failures = String::new();
    for (path, source) in shaders("valid") {
        let output = read(&path, source.as_bytes());
        let Some(text) = output.module.as_ref().map(cruller_ir::text::print) else {
            failures += &output.log;
            continue;
        };
        let mut rest = &text[..];
        let missing = notes(&source, "// has: ").find(|note| rest.split_once(note.1).map(|it| rest = it.1).is_none());
        if let Some((line, _)) = missing.or(notes(&source, "// lacks: ").find(|note| text.contains(note.1))) {
            failures += &format!("{}:{line} does not hold of\n{text}\n", path.display());
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
