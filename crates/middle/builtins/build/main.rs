//! Lists every overload that the library defines, in the tables that `src/index.rs` reads.

mod parse;
#[path = "../src/template.rs"]
mod template;

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use parse::Definition;
use template::{Choice, Range};

/// The length of a record in `overloads.bin`, in `u16`.
const RECORD: usize = 11;

struct Overload {
    exact: bool,
    definition: usize,
    choice: usize,
    /// The result, then the parameters.
    types: Vec<usize>,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    let mut paths = sources(Path::new("library"))?;
    paths.sort_by_key(|path| (!path.ends_with("types.cl"), path.clone()));
    let sources = paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let definitions = parse::definitions(&sources);

    let mut types = HashMap::new();
    let mut names: BTreeMap<String, Vec<Overload>> = BTreeMap::new();
    for (number, definition) in definitions.iter().enumerate() {
        let signature = signature(definition);
        for choice in 0..definition.ranges.iter().map(Range::rows).product() {
            let mut text = String::new();
            Choice { ranges: &definition.ranges, number: choice }.expand(&signature, &mut text);
            let mut parts = text.split(',');
            let overloads = names.entry(parts.next().unwrap_or_default().into()).or_default();
            let intern = |spelling: &str| {
                let next = types.len();
                *types.entry(spelling.trim().to_owned()).or_insert(next)
            };
            // Each type ends at the last space or star, which leaves out names and a lone `void`.
            let types: Vec<_> = parts.filter_map(|part| Some(&part[..=part.rfind([' ', '*'])?])).map(intern).collect();
            let exact = !definition.relaxed;
            if !overloads.iter().any(|earlier| earlier.exact == exact && earlier.types[1..] == types[1..]) {
                overloads.push(Overload { exact, definition: number, choice, types });
            }
        }
    }

    let (mut spellings, mut spans, mut records) = (String::new(), Vec::new(), Vec::new());
    for (name, overloads) in &mut names {
        let first = records.len() / RECORD;
        spans.push([spellings.len(), spellings.len() + name.len(), first, first + overloads.len()]);
        spellings.push_str(name);
        overloads.sort_by_key(|overload| overload.exact);
        for Overload { definition, choice, types, .. } in overloads {
            records.extend([*definition, *choice, types.len() - 1].iter().chain(&*types));
            assert!(3 + types.len() <= RECORD, "`{name}` has too many parameters");
            records.resize(records.len().next_multiple_of(RECORD), 0);
        }
    }
    let mut types: Vec<_> = types.into_iter().collect();
    types.sort_by_key(|&(_, number)| number);
    let types: Vec<_> = types.iter().map(|(spelling, _)| rust_type(spelling)).collect();

    let mut rust = rust_definitions(&definitions)?;
    writeln!(rust, "static TYPES: &[Type] = &[{}];", types.join(",\n"))?;
    writeln!(rust, "static SPELLINGS: &str = {spellings:?};\nstatic NAMES: &[[u16; 4]] = &{spans:?};")?;
    let records = records.into_iter().map(|field| u16::try_from(field).map(u16::to_le_bytes));
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("overloads.bin"), records.collect::<Result<Vec<_>, _>>()?.as_flattened())?;
    Ok(fs::write(out.join("index.rs"), rust)?)
}

fn sources(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            paths.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// The name, result type and parameters, separated by commas.
fn signature(definition: &Definition) -> String {
    let result = definition.before.rsplit(")) ").next().unwrap_or_default();
    let parameters = definition.after[1..].split(')').next().unwrap_or_default();
    format!("{},{result},{parameters}", definition.name)
}

/// The Rust expression for a type. Variants are named after their spelling, so the compiler catches a wrong one.
fn rust_type(spelling: &str) -> String {
    let camel = |word: &str| -> String {
        word.trim_end_matches("_t").split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect()
    };
    let variant = |word: &str| {
        let scalar = word.trim_end_matches(|c: char| c.is_ascii_digit());
        match word {
            "void" | "sampler_t" | "event_t" => camel(word),
            _ => format!("Number(Scalar::{}, {})", camel(scalar), word[scalar.len()..].parse().unwrap_or(1)),
        }
    };
    match spelling.split_whitespace().collect::<Vec<_>>()[..] {
        [word] => format!("Type::{}", variant(word)),
        [access, kind] => format!("Type::Image(ImageKind::{}, Access::{})", camel(kind), camel(access)),
        [space, pointee, "*"] => format!("Type::Pointer(Space::{}, Pointee::{})", camel(space), variant(pointee)),
        _ => panic!("`{spelling}` is not a type that a builtin can take"),
    }
}

fn rust_definitions(definitions: &[Definition]) -> Result<String, std::fmt::Error> {
    let mut distinct = Vec::new();
    let mut rust = String::from("static DEFINITIONS: &[Definition] = &[\n");
    for Definition { ranges, relaxed, before, after, .. } in definitions {
        rust.push_str("Definition { ranges: &[");
        for range in ranges {
            if !distinct.contains(range) {
                distinct.push(*range);
            }
            write!(rust, "RANGE_{}, ", distinct.iter().take_while(|&other| other != range).count())?;
        }
        let form = match after.split_once(')').and_then(|(_, body)| body.strip_prefix(" = ")) {
            Some(op) => format!("Op({:?})", op.trim_end_matches(';')),
            None => format!("Text({before:?}, {after:?})"),
        };
        writeln!(rust, "], relaxed: {relaxed}, form: Form::{form} }},")?;
    }
    rust.push_str("];\n");
    for (number, Range { names, cells }) in distinct.iter().enumerate() {
        writeln!(rust, "const RANGE_{number}: Range = Range {{ names: &{names:?}, cells: &{cells:?} }};")?;
    }
    Ok(rust)
}
