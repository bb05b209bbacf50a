//! The list of every overload, as the build script wrote it.

use std::fmt::{self, Display, Formatter};

use crate::template::{Choice, Range};
use crate::types::{Access, ImageKind, Pointee, Scalar, Space, Type};

/// A function of the library, with its variables still in it.
struct Definition {
    ranges: &'static [Range<'static>],
    /// Whether this is the version for `-cl-fast-relaxed-math`.
    relaxed: bool,
    form: Form,
}

enum Form {
    Op(&'static str),
    /// The text on either side of the function's name.
    Text(&'static str, &'static str),
}

// Defines `DEFINITIONS`, `TYPES`, `SPELLINGS` (all names, joined) and `NAMES`. The last is sorted, and gives the span
// of each name in `SPELLINGS` and in `OVERLOADS`. Offsets need no relocation when the driver is loaded.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// Eleven little-endian `u16` each: definition, choice, number of parameters, result type and parameter types.
static OVERLOADS: &[[u8; 22]] = include_bytes!(concat!(env!("OUT_DIR"), "/overloads.bin")).as_chunks().0;

fn spelling(&[start, end, ..]: &[u16; 4]) -> &'static str {
    &SPELLINGS[start.into()..end.into()]
}

/// The overloads of `name`, relaxed ones first.
pub(crate) fn overloads(name: &str) -> Option<impl Iterator<Item = Instance> + Clone + use<>> {
    let [.., first, end] = NAMES[NAMES.binary_search_by(|entry| spelling(entry).cmp(name)).ok()?];
    Some((first..end).map(Instance))
}

/// Whether `name` is a builtin function. Names that start with `__` are the library's own helpers.
pub fn exists(name: &str) -> bool {
    overloads(name).is_some()
}

/// Every overload of every builtin, in order of name.
pub fn instances() -> impl Iterator<Item = Instance> {
    (0..OVERLOADS.len() as u16).map(Instance)
}

/// One overload of a builtin: a small handle, fit to be a key. It displays as its prototype.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance(u16);

/// What a call to an [`Instance`] means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// One IR op, named as in the IR's text form, applied to the converted arguments in order.
    Op(String),
    /// The definition of one function called [`Instance::symbol`], in OpenCL C that needs no preprocessor.
    Text(String),
}

impl Instance {
    fn field(self, position: usize) -> usize {
        u16::from_le_bytes(OVERLOADS[usize::from(self.0)].as_chunks().0[position]).into()
    }

    fn definition(self) -> &'static Definition {
        &DEFINITIONS[self.field(0)]
    }

    pub(crate) fn is_relaxed(self) -> bool {
        self.definition().relaxed
    }

    /// The name that programs call it by.
    pub fn name(self) -> &'static str {
        spelling(&NAMES[NAMES.partition_point(|&[.., end]| end <= self.0)])
    }

    /// An identifier that no other instance has.
    pub fn symbol(self) -> String {
        format!("__{}_{}", self.name().trim_start_matches('_'), self.0)
    }

    /// The instance that has this [symbol](Self::symbol).
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        let number = symbol.strip_prefix("__")?.rsplit_once('_')?.1.parse().ok()?;
        Some(Self(number)).filter(|instance| usize::from(number) < OVERLOADS.len() && instance.symbol() == symbol)
    }

    /// The type of its result.
    pub fn result(self) -> Type {
        TYPES[self.field(3)]
    }

    /// The types that its arguments must be converted to. A scalar converts to a vector by repetition.
    pub fn parameters(self) -> impl ExactSizeIterator<Item = Type> + Clone {
        (0..self.field(2)).map(move |position| TYPES[self.field(4 + position)])
    }

    /// Makes its body.
    pub fn body(self) -> Body {
        let definition = self.definition();
        let choice = Choice { ranges: definition.ranges, number: self.field(1) };
        let mut text = String::new();
        match definition.form {
            Form::Op(op) => {
                choice.expand(op, &mut text);
                Body::Op(text)
            }
            Form::Text(before, after) => {
                text.reserve(2 * (before.len() + after.len()));
                choice.expand(before, &mut text);
                text.push_str(&self.symbol());
                choice.expand(after, &mut text);
                Body::Text(text)
            }
        }
    }
}

impl Display for Instance {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}({})", self.result(), self.name(), type_list(self.parameters()))
    }
}

pub(crate) fn type_list(types: impl Iterator<Item = Type>) -> String {
    types.map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ")
}
