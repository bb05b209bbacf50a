//! The grammar, by recursive descent. Each construct goes to the [`Checker`] as soon as it is read.
//!
//! An error abandons the statement or declaration that it is in, and parsing goes on with the next.

mod declaration;
mod expression;
mod number;
mod qualifier;
mod statement;

use cruller_syntax::{Directive, Kind, Name, NameMap, Preprocessed, Span, Token};

use crate::check::{Checked, Checker, Reported};
use crate::language::Extensions;
use crate::language::keyword::Word;
use crate::limits;
use crate::tree::{Block, Program};

struct Parser<'a> {
    checker: Checker<'a>,
    tokens: &'a [Token],
    position: usize,
    directives: &'a [Directive],
    /// The `#extension` directives that are still to come.
    extensions: &'a [(usize, Extensions)],
    words: NameMap<Option<Word>>,
    nesting: u32,
    jumps: statement::Jumps,
}

/// `translation_unit = external_declaration*`
pub fn translation_unit<'a>(
    mut checker: Checker<'a>,
    input: &'a Preprocessed,
    extensions: &'a [(usize, Extensions)],
) -> Program {
    let Preprocessed { tokens, directives, .. } = input;
    checker.program.exprs.reserve(tokens.len() / 2);
    let (words, jumps) = Default::default();
    let mut parser = Parser { checker, tokens, position: 0, directives, extensions, words, nesting: 0, jumps };
    parser.follow_extensions();
    let start = directives.first().map_or(parser.span(), |directive| directive.span);
    if parser.checker.check_stage(start).is_ok() {
        let mut prologue = Block::new();
        while !parser.is_done() {
            parser.recovering(|parser| parser.external_declaration(&mut prologue));
        }
        parser.checker.program.prologue = prologue;
    }
    parser.checker.finish()
}

impl Parser<'_> {
    fn token(&self) -> Token {
        self.tokens[self.position]
    }

    fn kind(&self) -> Kind {
        self.token().kind
    }

    /// The kind of the token this far beyond the current one.
    fn kind_ahead(&self, distance: usize) -> Kind {
        self.tokens.get(self.position + distance).map_or(Kind::End, |token| token.kind)
    }

    fn span(&self) -> Span {
        self.token().span()
    }

    /// From `start` to the last token that was read.
    fn span_from(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span())
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        self.position += usize::from(token.kind != Kind::End);
        token
    }

    fn is_done(&self) -> bool {
        self.kind() == Kind::End || self.checker.has_given_up()
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.position += 1;
        }
        found
    }

    fn expect(&mut self, kind: Kind) -> Checked<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.unexpected(&format!("`{}`", kind.punctuation().unwrap_or("")))) }
    }

    /// What the current token means, if it is an identifier or a keyword.
    fn word(&mut self) -> Option<Word> {
        let Token { kind: Kind::Identifier, name, .. } = self.token() else { return None };
        self.words.get(name).or_else(|| {
            let word = Some(self.checker.language.classify(self.checker.text(name)));
            self.words.set(name, word);
            word
        })
    }

    fn eat_word(&mut self, word: Word) -> bool {
        let found = self.word() == Some(word);
        if found {
            self.position += 1;
        }
        found
    }

    fn identifier(&mut self) -> Checked<(Name, Span)> {
        if self.word() != Some(Word::Identifier) {
            return Err(self.unexpected("a name"));
        }
        let token = self.advance();
        Ok((token.name, token.span()))
    }

    /// `item ("," item)*`
    fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Checked<()>) -> Checked<()> {
        item(self)?;
        while self.eat(Kind::Comma) {
            item(self)?;
        }
        Ok(())
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Reported {
        let word = self.word();
        let found = self.checker.context.names.spelling(self.token());
        let message = match (word, self.checker.language.missing_for(found)) {
            (Some(Word::Reserved), Some(feature)) => format!("`{found}` {}", self.checker.language.explain(feature)),
            (Some(Word::Reserved), None) => format!("`{found}` is a reserved word"),
            (Some(Word::Misspelled), _) => {
                "a name has only ASCII letters, digits and `_`, and in GLSL ES at most 1024".into()
            }
            _ if self.kind() == Kind::End => format!("expected {wanted} before the end of the file"),
            _ => format!("expected {wanted}, found `{found}`"),
        };
        self.checker.error(self.span(), message)
    }

    /// Reads something that may hold more of its kind.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == limits::NESTING {
            let message = format!("this is nested deeper than the limit of {}", limits::NESTING);
            return Err(self.checker.give_up(self.span(), message));
        }
        self.nesting += 1;
        let result = read(self);
        self.nesting -= 1;
        result
    }

    /// Reads something whose declarations end with it.
    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        self.checker.scopes.enter();
        let result = read(self);
        self.checker.scopes.leave();
        result
    }

    /// Obeys the `#extension` directives before the current token, which may change what is a keyword.
    fn follow_extensions(&mut self) {
        while let [(position, enabled), rest @ ..] = self.extensions
            && *position <= self.position
        {
            (self.checker.language.enabled, self.extensions, self.words) = (*enabled, rest, NameMap::default());
        }
    }

    /// Reads a statement or declaration, and passes over all of it if it is wrong.
    fn recovering(&mut self, read: impl FnOnce(&mut Self) -> Checked<()>) {
        let start = self.position;
        self.follow_extensions();
        if read(self).is_ok() || self.checker.has_given_up() {
            return;
        }
        let failure = std::mem::replace(&mut self.position, start);
        let is_for = self.word() == Some(Word::For);
        let (mut braces, mut parentheses, mut is_body) = (0u32, 0u32, false);
        while self.kind() != Kind::End && (self.kind() != Kind::RightBrace || braces > 0 || self.position == start) {
            let before = self.tokens[self.position.saturating_sub(1)].kind;
            let kind = self.advance().kind;
            match kind {
                Kind::LeftParen => parentheses += 1,
                Kind::RightParen => parentheses = parentheses.saturating_sub(1),
                Kind::LeftBrace => (braces, is_body) = (braces + 1, is_body || before == Kind::RightParen),
                Kind::RightBrace => braces = braces.saturating_sub(1),
                _ => {}
            }
            let ends = kind == Kind::Semicolon && !(is_for && parentheses > 0) || kind == Kind::RightBrace && is_body;
            if ends && braces == 0 && self.position >= failure && self.word() != Some(Word::Else) {
                return;
            }
        }
    }
}
