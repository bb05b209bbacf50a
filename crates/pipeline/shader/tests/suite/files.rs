//! Each file in `tests/shaders` says, in comments, what its GLSL output must be like:
//!
//! | | |
//! |---|---|
//! | `// options: WORDS` | any of `vulkan`, `minify` and `O0` |
//! | `// has: TEXT` | the output has this, after what the last such line found |
//! | `// lacks: TEXT` | the output has this nowhere |
//!
//! Whatever the options, its output must compile again, twice over, with the same interface.

use std::path::{Path, PathBuf};

use cruller_shader::{Options, compile};

fn shaders() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders")).unwrap();
    let read = |path: PathBuf| std::fs::read_to_string(&path).map(|source| (path, source)).unwrap();
    let shaders: Vec<_> = folder.map(|entry| read(entry.unwrap().path())).collect();
    assert!(!shaders.is_empty());
    shaders
}

fn directives<'a>(source: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.trim_start().strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
}

fn options(source: &str) -> Options {
    let has = |word| directives(source, "options").flat_map(str::split_whitespace).any(|option| option == word);
    Options {
        vulkan: has("vulkan"),
        minify: has("minify"),
        unoptimized: has("O0"),
        reflect: true,
        ..Options::default()
    }
}

/// The text, and the reflection.
fn rewrite(path: &Path, source: &str, options: &Options) -> (String, String) {
    let output = compile(path, source, options).unwrap_or_else(|error| panic!("{source}{error}"));
    (String::from_utf8(output.code).unwrap(), output.reflection.unwrap())
}

#[test]
fn output_is_as_each_file_says() {
    let mut failures = String::new();
    for (path, source) in shaders() {
        let (text, _) = rewrite(&path, &source, &options(&source));
        let mut rest = &text[..];
        let missing = directives(&source, "has").find(|wanted| rest.split_once(wanted).map(|it| rest = it.1).is_none());
        let present = directives(&source, "lacks").find(|unwanted| text.contains(unwanted));
        if let Some(line) = missing.or(present) {
            failures += &format!("{}: `{line}` does not hold of\n{text}\n", path.display());
        }
        assert!(directives(&source, "has").chain(directives(&source, "lacks")).count() > 0, "{}", path.display());
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn output_compiles_again_with_the_same_interface() {
    for (path, source) in shaders() {
        for (minify, unoptimized) in [(false, false), (true, false), (false, true)] {
            let options = Options { minify, unoptimized, ..options(&source) };
            let (once, interface) = rewrite(&path, &source, &options);
            let (twice, _) = rewrite(&path, &once, &options);
            assert_eq!(rewrite(&path, &twice, &options).1, interface, "{}", path.display());
        }
    }
}
