//! Interned spellings, so that comparing or looking up a name costs one integer.

use std::hash::Hasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::Token;

/// An interned spelling. Names are numbered densely; the default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);

/// The spellings of one compilation. `&names[name]` is the text.
pub struct Names {
    text: String,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Self {
        let mut bounds = Vec::with_capacity(256);
        bounds.push(0);
        let mut names = Self { text: String::with_capacity(2048), bounds, table: HashTable::with_capacity(200) };
        names.intern("");
        names
    }
}

impl Names {
    #[inline]
    pub fn intern(&mut self, spelling: &str) -> Name {
        let Self { text, bounds, table } = self;
        let hashed = hash(spelling.as_bytes());
        if let Some(&name) = table.find(hashed, |&name| bytes_of(text, bounds, name) == spelling.as_bytes()) {
            return name;
        }
        let name = Name(bounds.len() as u32 - 1);
        text.push_str(spelling);
        bounds.push(text.len() as u32);
        table.insert_unique(hashed, name, |&name| hash(bytes_of(text, bounds, name)));
        name
    }

    /// How a token of any kind is written.
    #[inline]
    pub fn spelling(&self, token: Token) -> &str {
        token.kind.punctuation().unwrap_or_else(|| &self[token.name])
    }
}

impl Index<Name> for Names {
    type Output = str;

    #[inline]
    fn index(&self, Name(n): Name) -> &str {
        &self.text[self.bounds[n as usize] as usize..self.bounds[n as usize + 1] as usize]
    }
}

#[inline]
fn bytes_of<'a>(text: &'a str, bounds: &[u32], Name(n): Name) -> &'a [u8] {
    &text.as_bytes()[bounds[n as usize] as usize..bounds[n as usize + 1] as usize]
}

#[inline]
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// A side table over names, in which a name that was never set has the default value.
#[derive(Clone, Default)]
pub struct NameMap<T>(Vec<T>);

impl<T: Copy + Default> NameMap<T> {
    #[inline]
    pub fn get(&self, name: Name) -> T {
        self.0.get(name.0 as usize).copied().unwrap_or_default()
    }

    /// Returns the value that was there.
    #[inline]
    pub fn set(&mut self, name: Name, value: T) -> T {
        let index = name.0 as usize;
        if index >= self.0.len() {
            self.0.resize(index + 128, T::default());
        }
        std::mem::replace(&mut self.0[index], value)
    }
}
