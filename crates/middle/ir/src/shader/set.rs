//! Sets of keywords, such as the qualifiers of a variable.

use std::fmt::Display;

use smallvec::SmallVec;

/// An enum of at most 128 words.
pub trait Keyword: Copy + Eq + Display + 'static {
    const ALL: &[Self];

    /// The word's place in [`Self::ALL`].
    fn index(self) -> usize;
}

/// A set of keywords, each of which may carry a number, as in `layout(std140, binding = 2)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KeywordSet<K> {
    present: u128,
    /// Sorted by keyword.
    values: SmallVec<[(K, u32); 2]>,
}

impl<K> Default for KeywordSet<K> {
    fn default() -> Self {
        Self { present: 0, values: SmallVec::new() }
    }
}

impl<K: Keyword> KeywordSet<K> {
    pub fn is_empty(&self) -> bool {
        self.present == 0
    }

    pub fn has(&self, word: K) -> bool {
        self.present >> word.index() & 1 != 0
    }

    /// The number that `word` carries.
    pub fn value(&self, word: K) -> Option<u32> {
        self.values.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
    }

    /// Adds a word that carries no number.
    pub fn insert(&mut self, word: K) {
        self.present |= 1 << word.index();
    }

    /// Adds `word = value`, in place of any earlier value.
    pub fn set(&mut self, word: K, value: u32) {
        self.insert(word);
        match self.values.binary_search_by_key(&word.index(), |entry| entry.0.index()) {
            Ok(at) => self.values[at].1 = value,
            Err(at) => self.values.insert(at, (word, value)),
        }
    }

    pub fn remove(&mut self, word: K) {
        self.present &= !(1 << word.index());
        self.values.retain(|entry| entry.0 != word);
    }

    /// The words and their numbers, in the order of declaration.
    pub fn iter(&self) -> impl Iterator<Item = (K, Option<u32>)> + '_ {
        let mut left = self.present;
        std::iter::from_fn(move || {
            let word = *K::ALL.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some((word, self.value(word)))
        })
    }

    /// The first of `words` that is in the set.
    pub fn first_of(&self, words: &[K]) -> Option<K> {
        words.iter().copied().find(|&word| self.has(word))
    }
}

impl<K: Keyword> Extend<(K, Option<u32>)> for KeywordSet<K> {
    fn extend<I: IntoIterator<Item = (K, Option<u32>)>>(&mut self, entries: I) {
        for (word, value) in entries {
            match value {
                Some(value) => self.set(word, value),
                None => self.insert(word),
            }
        }
    }
}

impl<K: Keyword> FromIterator<K> for KeywordSet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(words: I) -> Self {
        let mut set = Self::default();
        words.into_iter().for_each(|word| set.insert(word));
        set
    }
}
