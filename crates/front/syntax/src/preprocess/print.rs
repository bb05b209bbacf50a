//! Writes tokens back as text.

use std::fmt::Write;

use super::Preprocessed;
use crate::literal::quote;
use crate::{Context, Kind, Location, Names, Token};

/// The pragma that turns all macros off. With it, printed text means the same whatever is predefined later.
pub(super) const ALREADY_PREPROCESSED: &str = "cruller_preprocessed";

/// The most blank lines written in place of a `#line`.
const LONGEST_GAP: u32 = 8;

/// The tokens' spellings, spaced as they were written.
pub(super) fn join(names: &Names, tokens: &[Token]) -> String {
    let mut text = String::new();
    for &token in tokens {
        if token.has(Token::SPACED) && !text.is_empty() {
            text.push(' ');
        }
        text += names.spelling(token);
    }
    text
}

impl Preprocessed {
    /// C text that preprocesses to the same tokens and pragmas, on the same lines of the same files.
    pub fn print(&self, context: &Context) -> String {
        let mut text = format!("#pragma {ALREADY_PREPROCESSED}");
        text.reserve(self.tokens.len() * 4);
        let mut directives = self.directives.iter().peekable();
        // Where the compiler of the text would think it is; none when it needs telling.
        let mut here: Option<Location> = None;
        let (mut previous, mut line) = (self.tokens[0], 0..0);
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some(directive) = directives.next_if(|directive| directive.position == index) {
                let _ = write!(text, "\n#{}", &context.names[directive.name]);
                for &token in &directive.tokens {
                    let _ = write!(text, " {}", context.names.spelling(token));
                }
                here = None;
            }
            if token.kind == Kind::End {
                break;
            }
            if here.is_none() || !line.contains(&token.position) {
                let there;
                (there, line) = context.sources.line_at(token.position);
                match here.filter(|here| here.file == there.file).map(|here| there.line.wrapping_sub(here.line)) {
                    Some(gap @ 0..=LONGEST_GAP) => text.extend((0..gap).map(|_| '\n')),
                    Some(_) => _ = write!(text, "\n#line {}\n", there.line),
                    None => _ = write!(text, "\n#line {} {}\n", there.line, quote(there.file)),
                }
                here = Some(there);
            }
            if !(stands_alone(previous) || stands_alone(token) || text.ends_with('\n')) {
                text.push(' ');
            }
            match context.names.spelling(token).as_bytes() {
                &[only] => text.push(only.into()),
                _ => text += context.names.spelling(token),
            }
            previous = token;
        }
        text + "\n"
    }
}

/// Whether a token can never merge with its neighbour.
fn stands_alone(token: Token) -> bool {
    use Kind::*;
    matches!(
        token.kind,
        LeftParen | RightParen | LeftBracket | RightBracket | LeftBrace | RightBrace | Comma | Semicolon
    )
}
