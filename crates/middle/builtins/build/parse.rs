//! Reads the notation that `library/README.md` describes.

use std::collections::HashMap;

use crate::template::{Range, variable};

/// A function, split around its name.
pub struct Definition<'a> {
    /// The ranges that it mentions.
    pub ranges: Vec<Range<'a>>,
    pub relaxed: bool,
    /// Attributes and result type.
    pub before: String,
    pub name: String,
    /// Parameters and body.
    pub after: String,
}

/// What the files read so far have declared.
#[derive(Default)]
pub struct Library<'a> {
    sets: HashMap<&'a str, Vec<&'a str>>,
    /// Rows of cells, the heading first, by the variable in the first column.
    tables: HashMap<&'a str, Vec<Vec<&'a str>>>,
    pub definitions: Vec<Definition<'a>>,
}

impl<'a> Library<'a> {
    pub fn read(&mut self, source: &'a str) {
        let code = source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim_end());
        let mut lines = code.filter(|line| !line.is_empty()).peekable();
        let mut ranges = Vec::new();
        while let Some(first) = lines.next() {
            let mut item = vec![first];
            while let Some(line) = lines.next_if(|line| line.starts_with([' ', '}'])) {
                item.push(line.trim_start());
            }
            let (keyword, rest) = first.split_once(' ').unwrap_or((first, ""));
            match keyword {
                "@table" => {
                    let rows: Vec<Vec<_>> = item[1..].iter().map(|row| row.split('|').map(cell).collect()).collect();
                    assert!(rows.iter().all(|row| row.len() == rows[0].len()), "ragged table `{}`", item[1]);
                    self.sets.insert(rest, rows[1..].iter().map(|row| row[0]).collect());
                    assert!(self.tables.insert(rows[0][0], rows).is_none(), "second table for `{}`", item[1]);
                }
                "@set" => {
                    item[0] = rest;
                    let (name, words) = self.bindings(&item).remove(0);
                    self.sets.insert(name, words);
                }
                "@each" => {
                    item[0] = rest;
                    ranges = self.bindings(&item).into_iter().map(|(name, words)| self.range(name, &words)).collect();
                }
                _ => self.definitions.push(definition(&item.join(" "), &ranges)),
            }
        }
    }

    /// Reads `A = word word, B = word`, replacing the names of sets by their words.
    fn bindings(&self, lines: &[&'a str]) -> Vec<(&'a str, Vec<&'a str>)> {
        let mut bindings: Vec<(_, Vec<_>)> = Vec::new();
        let mut words = lines.iter().flat_map(|line| line.split([' ', ','])).filter(|word| !word.is_empty()).peekable();
        while let Some(word) = words.next() {
            if words.next_if_eq(&"=").is_some() {
                bindings.push((word, Vec::new()));
                continue;
            }
            let (_, values) = bindings.last_mut().unwrap_or_else(|| panic!("expected `=` after `{word}`"));
            match self.sets.get(word) {
                Some(set) => values.extend(set),
                None => values.push(cell(word)),
            }
        }
        bindings
    }

    fn range(&self, name: &'a str, words: &[&'a str]) -> Range<'a> {
        let Some(table) = self.tables.get(name) else {
            return Range { names: vec![name].leak(), cells: words.to_vec().leak() };
        };
        let row =
            |word| table.iter().find(|row| row[0] == word).unwrap_or_else(|| panic!("no row for {name} = {word}"));
        let cells: Vec<_> = words.iter().flat_map(|&word| row(word)).copied().collect();
        Range { names: table[0].clone().leak(), cells: cells.leak() }
    }
}

/// A dash stands for nothing.
fn cell(text: &str) -> &str {
    if text.trim() == "-" { "" } else { text.trim() }
}

fn definition<'a>(text: &str, ranges: &[Range<'a>]) -> Definition<'a> {
    let (relaxed, text) = text.strip_prefix("@relaxed ").map_or((false, text), |rest| (true, rest));
    let attributes = if text.starts_with("__attribute__") { text.find(")) ").unwrap_or(0) } else { 0 };
    let open = attributes + text[attributes..].find('(').unwrap_or_else(|| panic!("not a function: `{text}`"));
    let start = text[..open].rfind([' ', '*']).unwrap_or_else(|| panic!("no result type: `{text}`")) + 1;

    // A repetition `${...}` has the empty name, and needs `$N`.
    let names = text.split('$').skip(1).map(variable).filter(|&name| name != "K");
    let mentioned: Vec<_> = names.map(|name| if name.is_empty() { "N" } else { name }).collect();
    for name in &mentioned {
        assert!(ranges.iter().any(|range| range.names.contains(name)), "`${name}` is not bound in `{text}`");
    }
    Definition {
        ranges: ranges
            .iter()
            .filter(|range| range.names.iter().any(|name| mentioned.contains(name)))
            .copied()
            .collect(),
        relaxed,
        before: text[..start].into(),
        name: text[start..open].into(),
        after: text[open..].into(),
    }
}
