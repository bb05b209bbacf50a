//! Build options, as OpenCL spells them.

use std::fmt;

use cruller_opencl_c::Version;

use crate::{Error, Result};

bitflags::bitflags! {
    /// The options that take no value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const SINGLE_PRECISION_CONSTANTS = 1 << 0;
        const FINITE_MATH = 1 << 1;
        const UNSAFE_MATH = 1 << 2;
        const FAST_RELAXED_MATH = 1 << 3;
        const UNIFORM_GROUPS = 1 << 4;
        const IGNORE_WARNINGS = 1 << 5;
        const WARNINGS_ARE_ERRORS = 1 << 6;
        const CREATE_LIBRARY = 1 << 7;
        const FLUSH_DENORMALS = 1 << 8;
        const EXACT_DIVISION = 1 << 9;
    }
}

pub(crate) const EXACT_DIVISION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

const FLAGS: &[(&str, Flags)] = &[
    ("-cl-single-precision-constant", Flags::SINGLE_PRECISION_CONSTANTS),
    ("-cl-denorms-are-zero", Flags::FLUSH_DENORMALS),
    ("-cl-finite-math-only", Flags::FINITE_MATH),
    ("-cl-unsafe-math-optimizations", Flags::UNSAFE_MATH),
    ("-cl-fast-relaxed-math", Flags::FAST_RELAXED_MATH),
    ("-cl-uniform-work-group-size", Flags::UNIFORM_GROUPS),
    ("-w", Flags::IGNORE_WARNINGS),
    ("-Werror", Flags::WARNINGS_ARE_ERRORS),
    ("-create-library", Flags::CREATE_LIBRARY),
    (EXACT_DIVISION, Flags::EXACT_DIVISION),
];

/// These grant a licence that we do not use, or ask for what we always do.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-enable-link-options",
    "-g",
];

/// Families of clang's options, which applications pass because most drivers are built on it.
const PREFIXES_WITHOUT_EFFECT: [&str; 2] = ["-W", "-O"];

const VERSIONS: [(&str, Version); 5] = [
    ("CL1.0", Version::V1_0),
    ("CL1.1", Version::V1_1),
    ("CL1.2", Version::V1_2),
    ("CL2.0", Version::V2_0),
    ("CL3.0", Version::V3_0),
];

/// The options of a build, compilation or link.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-D`, `-U`, `-I`, and headers in memory.
    pub preprocessor: cruller_syntax::Options,
    /// `-cl-std`
    pub version: Version,
    /// The rest.
    pub flags: Flags,
}

impl Options {
    /// Reads the options string of `clBuildProgram`, `clCompileProgram` or `clLinkProgram`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut options = Self::default();
        let mut words = Words(text);
        while let Some(word) = words.next() {
            let unknown = || Error::Options(format!("unknown option `{word}`"));
            if let Some((letter @ ("-D" | "-U" | "-I"), joined)) = word.split_at_checked(2) {
                let value = if joined.is_empty() { words.next() } else { Some(joined.into()) };
                let value = value.ok_or_else(|| Error::Options(format!("`{letter}` lacks its value")))?;
                match letter {
                    "-D" => options.preprocessor.defines.push(value),
                    "-U" => options.preprocessor.undefines.push(value),
                    _ => options.preprocessor.include_dirs.push(unquoted(&value).into()),
                }
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                let found = VERSIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
                options.version = found.ok_or_else(unknown)?.1;
            } else if let Some(&(_, flag)) = FLAGS.iter().find(|(name, _)| *name == word) {
                options.flags |= flag;
            } else if !WITHOUT_EFFECT.contains(&&*word)
                && !PREFIXES_WITHOUT_EFFECT.iter().any(|it| word.starts_with(it))
            {
                return Err(unknown());
            }
        }
        Ok(options)
    }

    /// Whether every launch's local size must divide its global size.
    pub(crate) fn needs_uniform_groups(&self) -> bool {
        self.version < Version::V2_0 || self.flags.contains(Flags::UNIFORM_GROUPS)
    }

    pub(crate) fn for_front_end(&self, linkable: bool) -> cruller_opencl_c::Options {
        let has = |flag| self.flags.contains(flag);
        cruller_opencl_c::Options {
            preprocessor: self.preprocessor.clone(),
            version: self.version,
            linkable,
            single_precision_constants: has(Flags::SINGLE_PRECISION_CONSTANTS),
            finite_math: has(Flags::FINITE_MATH),
            unsafe_math: has(Flags::UNSAFE_MATH),
            fast_relaxed_math: has(Flags::FAST_RELAXED_MATH),
            exact_division: has(Flags::EXACT_DIVISION),
            ignore_warnings: has(Flags::IGNORE_WARNINGS),
            warnings_are_errors: has(Flags::WARNINGS_ARE_ERRORS),
            ..Default::default()
        }
    }
}

/// Prints those that still matter after preprocessing.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut versions = VERSIONS.iter().filter(|(_, version)| *version == self.version);
        versions.try_for_each(|(name, _)| write!(f, "-cl-std={name}"))?;
        FLAGS.iter().filter(|(_, flag)| self.flags.contains(*flag)).try_for_each(|(name, _)| write!(f, " {name}"))
    }
}

/// Splits at white space outside double quotes. Unlike a shell, and like other drivers, it keeps the quotes of
/// `-DNAME="text"`; it drops those around a whole word, and reads `\"` as a quote that does not group.
struct Words<'a>(&'a str);

impl Iterator for Words<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let mut characters = self.0.trim_start().chars();
        let (mut word, mut is_quoted) = (String::new(), false);
        while let Some(character) = characters.next().filter(|next| is_quoted || !next.is_whitespace()) {
            is_quoted ^= character == '"';
            let is_escape = character == '\\' && characters.as_str().starts_with(['"', ' ']);
            word.extend(if is_escape { characters.next() } else { Some(character) });
        }
        self.0 = characters.as_str();
        (!word.is_empty()).then(|| unquoted(&word).into())
    }
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}
