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

/// Rows of cells. The first is the heading, whose first cell is the variable that the others follow.
type Table<'a> = Vec<Vec<&'a str>>;

#[derive(Default)]
struct Declarations<'a> {
    sets: HashMap<&'a str, Vec<&'a str>>,
    tables: Vec<Table<'a>>,
}

/// A directive or function: its first word if that is a directive's, and its lines without that word.
fn items(source: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let code = source.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim_end());
    let mut lines = code.filter(|line| !line.is_empty()).peekable();
    std::iter::from_fn(move || {
        let first = lines.next()?;
        let (keyword, rest) =
            if first.starts_with('@') { first.split_once(' ').unwrap_or((first, "")) } else { ("", first) };
        let mut item = vec![rest];
        while let Some(line) = lines.next_if(|line| line.starts_with([' ', '}'])) {
            item.push(line.trim_start());
        }
        Some((keyword, item))
    })
}

/// Reads the whole library. Sets and tables are visible in every file.
pub fn definitions(sources: &[String]) -> Vec<Definition<'_>> {
    let mut declared = Declarations::default();
    for (keyword, lines) in sources.iter().flat_map(|source| items(source)) {
        declared.declare(keyword, &lines);
    }
    let mut definitions = Vec::new();
    for source in sources {
        let mut scopes = vec![Vec::new()];
        for (keyword, lines) in items(source) {
            match keyword {
                "@each" | "@also" => {
                    scopes.retain(|_| keyword == "@also");
                    let bindings = declared.bindings(&lines);
                    scopes.push(bindings.iter().map(|(name, words)| declared.range(name, words)).collect());
                }
                "" | "@relaxed" => {
                    let text = lines.join(" ");
                    definitions.extend(scopes.iter().map(|ranges| definition(&text, !keyword.is_empty(), ranges)));
                }
                _ => assert!(matches!(keyword, "@set" | "@table" | "@columns"), "unknown directive `{keyword}`"),
            }
        }
    }
    definitions
}

impl<'a> Declarations<'a> {
    fn declare(&mut self, keyword: &str, lines: &[&'a str]) {
        if keyword == "@set" {
            self.sets.extend(self.bindings(lines));
        } else if keyword == "@table" || keyword == "@columns" {
            let mut table: Table = lines[1..].iter().map(|row| row.split(" | ").map(cell).collect()).collect();
            assert!(table.iter().all(|row| row.len() == table[0].len()), "ragged table `{}`", lines[1]);
            if keyword == "@columns" {
                table = (0..table[0].len()).map(|column| table.iter().map(|row| row[column]).collect()).collect();
            }
            if !lines[0].is_empty() {
                self.sets.insert(lines[0], table[1..].iter().map(|row| row[0]).collect());
            }
            self.tables.push(table);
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

    /// Joins to a variable each of its tables that has a row for all its words.
    fn range(&self, name: &'a str, words: &[&'a str]) -> Range<'a> {
        let keys = || std::iter::once(&name).chain(words);
        let mut rows: Table = keys().map(|&key| vec![key]).collect();
        for table in &self.tables {
            let found: Option<Vec<_>> = keys().map(|&key| table.iter().find(|row| row[0] == key)).collect();
            for (row, more) in rows.iter_mut().zip(found.unwrap_or_default()) {
                row.extend(&more[1..]);
            }
        }
        Range { names: rows.remove(0).leak(), cells: rows.concat().leak() }
    }
}

/// A dash stands for nothing.
fn cell(text: &str) -> &str {
    if text.trim() == "-" { "" } else { text.trim() }
}

fn definition<'a>(text: &str, relaxed: bool, ranges: &[Range<'a>]) -> Definition<'a> {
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
