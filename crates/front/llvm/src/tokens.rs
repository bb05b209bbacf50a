//! Splits text into tokens and statements, and steps through them.

use std::str::FromStr;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a number or a mark of punctuation.
    Plain,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `!name`, `!"text"`, or the `!` before a list.
    Metadata,
    String,
    /// `name:`
    Label,
    End,
}

/// The text has no sigil, quotes or colon.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

impl<'a> Token<'a> {
    /// The text of a plain token; otherwise empty.
    pub fn word(self) -> &'a str {
        if self.kind == Kind::Plain { self.text } else { "" }
    }

    fn nesting(self) -> i32 {
        match self.word() {
            "(" | "[" | "{" | "<" => 1,
            ")" | "]" | "}" | ">" => -1,
            _ => 0,
        }
    }
}

pub fn lex(mut rest: &str) -> Result<Vec<Token<'_>>> {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || "_.$-+#".contains(it);
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        if first == ';' || first.is_whitespace() {
            line += u32::from(first == '\n' || first == '\r' && !rest.starts_with("\r\n"));
            rest = &rest[if first == ';' { rest.find(['\n', '\r']).unwrap_or(rest.len()) } else { first.len_utf8() }..];
            continue;
        }
        let (mut kind, start) = match first {
            '%' => (Kind::Local, &rest[1..]),
            '@' => (Kind::Global, &rest[1..]),
            '!' => (Kind::Metadata, &rest[1..]),
            '"' => (Kind::String, rest),
            _ => (Kind::Plain, rest),
        };
        let text;
        (text, rest) = if let Some(quoted) = start.strip_prefix('"') {
            let parts = quoted.split_once('"').filter(|parts| !parts.0.contains('\n'));
            parts.ok_or_else(|| Error { line: Some(line), cause: "the string has no end".into() })?
        } else if kind == Kind::Plain && !is_in_word(first) {
            start.split_at(first.len_utf8())
        } else {
            start.split_at(start.find(|it| !is_in_word(it)).unwrap_or(start.len()))
        };
        if let (Kind::Plain | Kind::String, Some(after)) = (kind, rest.strip_prefix(':')) {
            (kind, rest) = (Kind::Label, after);
        }
        tokens.push(Token { kind, text, line });
    }
    Ok(tokens)
}

/// A statement is a label or a line. Lines join inside round and square brackets, as the cases of a `switch` do.
pub fn statements<'a>(tokens: &'a [Token<'a>]) -> Vec<Cursor<'a>> {
    let mut depth = 0;
    let joins = |last: &Token, next: &Token| {
        depth += if matches!(last.word(), "(" | ")" | "[" | "]") { last.nesting() } else { 0 };
        depth > 0 || (last.line == next.line && last.kind != Kind::Label)
    };
    tokens.chunk_by(joins).map(Cursor).collect()
}

/// The bytes of a string, whose escapes are `\\` and two hexadecimal digits.
pub fn unescape(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([code.unwrap_or(b'\\')]));
        text = if code.is_some() { &escape[2..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    bytes.extend(text.bytes());
    bytes
}

/// What is left of a statement, or of a part of one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor<'a>(&'a [Token<'a>]);

impl<'a> Cursor<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn peek(self) -> Token<'a> {
        self.0.first().copied().unwrap_or(Token { kind: Kind::End, text: "", line: 0 })
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.0 = self.0.get(1..).unwrap_or_default();
        token
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.peek().word() == word && self.take().kind == Kind::Plain
    }

    pub fn unexpected(self, wanted: &str) -> Error {
        match self.peek() {
            Token { kind: Kind::End, .. } => format!("{wanted} is missing").into(),
            found => format!("expected {wanted}, not `{}`", found.text).into(),
        }
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    pub fn name(&mut self, kind: Kind) -> Result<&'a str> {
        if self.peek().kind == kind { Ok(self.take().text) } else { Err(self.unexpected("a name")) }
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let number = self.peek().word().parse().map_err(|_| self.unexpected("a number in range"))?;
        self.take();
        Ok(number)
    }

    /// Steps over a token, or over brackets and all that they hold.
    pub fn skip(&mut self) {
        let mut depth = self.take().nesting();
        while depth > 0 && !self.is_empty() {
            depth += self.take().nesting();
        }
    }

    /// Steps over brackets, and gives what they hold.
    pub fn group(&mut self, open: &str, close: &str) -> Result<Self> {
        let mut start = *self;
        start.expect(open)?;
        self.skip();
        match start.0[..start.0.len() - self.0.len()].split_last() {
            Some((last, inside)) if last.word() == close => Ok(Self(inside)),
            _ => refuse!("`{open}` has no `{close}`"),
        }
    }

    /// The parts between the commas that are outside brackets.
    pub fn items(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let start = self.0;
            while !self.is_empty() && self.peek().word() != "," {
                self.skip();
            }
            let item = Self(&start[..start.len() - self.0.len()]);
            self.take();
            (!start.is_empty()).then_some(item)
        })
    }

    /// The rest from the first such token outside brackets.
    pub fn seek(mut self, is_wanted: impl Fn(Token) -> bool) -> Option<Self> {
        while !self.is_empty() && !is_wanted(self.peek()) {
            self.skip();
        }
        (!self.is_empty()).then_some(self)
    }

    /// The rest after a word outside brackets.
    pub fn after(self, word: &str) -> Option<Self> {
        self.seek(|token| token.word() == word).map(|found| Self(&found.0[1..]))
    }

    pub fn has(self, word: &str) -> bool {
        self.after(word).is_some()
    }

    /// The number after `align`.
    pub fn alignment(self) -> Result<Option<u32>> {
        match self.after("align").map(|mut rest| rest.number::<u32>()).transpose()? {
            Some(align) if !align.is_power_of_two() || align > 1 << 16 => refuse!("{align} is no supported alignment"),
            align => Ok(align),
        }
    }

    pub fn tokens(self) -> &'a [Token<'a>] {
        self.0
    }
}
