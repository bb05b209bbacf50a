//! Source text as a tree, which the reducer can cut without knowing the language.

use std::fmt::{self, Write};

use crate::generate::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It may be left out.
    Statement,
    /// Any other value of the type would do.
    Expression(Type),
    /// It keeps the program valid and free of races, so only what is inside it may change.
    Frame,
}

#[derive(Clone)]
pub struct Piece {
    pub kind: Kind,
    /// Each `@` stands for the next child.
    pub text: String,
    pub children: Vec<Piece>,
}

impl Piece {
    pub fn new(kind: Kind, text: impl Into<String>, children: impl Into<Vec<Piece>>) -> Self {
        let piece = Self { kind, text: text.into(), children: children.into() };
        assert_eq!(piece.text.matches('@').count(), piece.children.len(), "in {}", piece.text);
        piece
    }

    pub fn frame(text: impl Into<String>, children: impl Into<Vec<Piece>>) -> Self {
        Self::new(Kind::Frame, text, children)
    }

    pub fn statement(text: impl Into<String>, children: impl Into<Vec<Piece>>) -> Self {
        Self::new(Kind::Statement, text.into() + "\n", children)
    }

    pub fn sequence(children: Vec<Piece>) -> Self {
        Self::frame("@".repeat(children.len()), children)
    }

    /// The text, with each line indented by its depth in braces.
    pub fn source(&self) -> String {
        let (mut source, mut depth) = (String::new(), 0);
        for line in self.to_string().lines() {
            let indent = depth - usize::from(line.starts_with('}'));
            writeln!(source, "{}{line}", "    ".repeat(indent)).expect("a string has room");
            depth = depth + line.matches('{').count() - line.matches('}').count();
        }
        source
    }
}

impl fmt::Display for Piece {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut children = self.children.iter();
        self.text.split('@').try_for_each(|text| {
            out.write_str(text)?;
            children.next().map_or(Ok(()), |child| child.fmt(out))
        })
    }
}
