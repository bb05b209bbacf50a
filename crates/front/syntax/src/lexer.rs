//! Cuts text into preprocessing tokens (C99 6.4), passing over comments and line splices.

use std::rc::Rc;

use memchr::{memchr, memchr_iter};

use crate::{Context, Kind, Name, Span, Token};

/// Appends the tokens of text that needs no preprocessing, and a [`Kind::End`].
pub fn tokenize(context: &mut Context, path: &str, text: &str, tokens: &mut Vec<Token>) {
    let mut lexer = Lexer::new(context, path, text.into());
    loop {
        let token = lexer.next(context);
        tokens.push(token);
        if token.kind == Kind::End {
            return;
        }
    }
}

pub(crate) struct Lexer {
    text: Rc<str>,
    /// The position of `text` among all sources.
    base: u32,
    at: usize,
    /// The flags that the next token has earned so far.
    flags: u8,
    /// Whether a backslash continues a `//` comment on the next line.
    pub splices_comments: bool,
    /// Whether `<%`, `%>`, `<:` and `:>` are brackets.
    pub has_digraphs: bool,
}

impl Lexer {
    pub fn new(context: &mut Context, path: &str, text: Rc<str>) -> Self {
        let base = context.sources.add(path, text.clone());
        Self { text, base, at: 0, flags: Token::STARTS_LINE, splices_comments: true, has_digraphs: true }
    }

    pub fn position(&self) -> u32 {
        self.base + self.at as u32
    }

    #[inline]
    pub fn next(&mut self, context: &mut Context) -> Token {
        self.skip_blanks::<true>(context);
        self.token(context)
    }

    /// The next token of a directive; none at the end of its line.
    #[inline]
    pub fn next_on_line(&mut self, context: &mut Context) -> Option<Token> {
        self.skip_blanks::<false>(context);
        (self.text.as_bytes().get(self.at).is_some_and(|&byte| byte != b'\n')).then(|| self.token(context))
    }

    /// Reads `<name>` or `"name"`, in which a backslash or `//` means nothing. Returns it with its delimiters.
    pub fn header_name(&mut self, context: &mut Context) -> Option<String> {
        self.skip_blanks::<false>(context);
        let line = self.text[self.at..].lines().next()?;
        let close = match line.bytes().next()? {
            b'<' => '>',
            b'"' => '"',
            _ => return None,
        };
        let name = &line[..line[1..].find(close)? + 2];
        self.at += name.len();
        Some(name.into())
    }

    /// Passes over the rest of this line without making tokens.
    pub fn skip_line(&mut self, context: &mut Context) {
        loop {
            let bytes = self.text.as_bytes();
            self.at +=
                bytes[self.at..].iter().take_while(|&&byte| CLASSES[byte as usize] & MAY_HIDE_NEWLINE == 0).count();
            let before = self.at;
            match bytes.get(self.at) {
                None | Some(b'\n') => return,
                Some(b'"' | b'\'') => self.at += scan_quoted(&bytes[self.at..]).unwrap_or(1),
                _ => self.skip_blanks::<false>(context),
            }
            self.at = self.at.max(before + 1);
        }
    }

    /// Passes over lines up to the `#` of the next directive, or to the end.
    pub fn skip_to_directive(&mut self, context: &mut Context) -> Token {
        loop {
            self.skip_line(context);
            self.skip_blanks::<true>(context);
            if self.text.as_bytes().get(self.at).is_none_or(|&byte| byte == b'#') {
                return self.token(context);
            }
        }
    }

    #[inline(always)]
    fn skip_blanks<const PAST_NEWLINES: bool>(&mut self, context: &mut Context) {
        let bytes = self.text.as_bytes();
        let (mut at, mut flags) = (self.at, self.flags);
        while let Some(&byte) = bytes.get(at) {
            if CLASSES[byte as usize] & MAY_BE_BLANK == 0 {
                break;
            }
            match byte {
                b'\n' if !PAST_NEWLINES => break,
                b'\n' => (at, flags) = (at + 1, flags | Token::STARTS_LINE | Token::SPACED),
                b'/' => match self.comment_end(at, context) {
                    Some(end) => (at, flags) = (end, flags | Token::SPACED),
                    None => break,
                },
                b'\\' => match splice_length(&bytes[at..]) {
                    Some(length) => at += length,
                    None => break,
                },
                // Code that was copied from a web page has no-break spaces.
                0xC2 if bytes.get(at + 1) == Some(&0xA0) => (at, flags) = (at + 2, flags | Token::SPACED),
                0xC2 => break,
                _ => (at, flags) = (at + 1, flags | Token::SPACED),
            }
        }
        (self.at, self.flags) = (at, flags);
    }

    /// Where the comment that starts at `start` ends, if one does start there.
    fn comment_end(&self, start: usize, context: &mut Context) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let second = past_splices(bytes, start + 1);
        let mut at = second + 1;
        match bytes.get(second)? {
            b'/' => loop {
                let Some(length) = memchr(b'\n', &bytes[at..]) else { return Some(bytes.len()) };
                if !(self.splices_comments && bytes[at..at + length].trim_ascii_end().ends_with(b"\\")) {
                    return Some(at + length);
                }
                at += length + 1;
            },
            b'*' => {
                let mut stars = memchr_iter(b'*', &bytes[at..]).map(|star| past_splices(bytes, at + star + 1));
                let slash = stars.find(|&next| bytes.get(next) == Some(&b'/'));
                if slash.is_none() {
                    let start = self.base + start as u32;
                    context.diagnostics.error(Span { start, end: start + 2 }, "this comment is never closed");
                }
                Some(slash.map_or(bytes.len(), |slash| slash + 1))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn token(&mut self, context: &mut Context) -> Token {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut kind, length) = scan(&bytes[start..]);
        if length == 2 && !self.has_digraphs && kind.punctuation().is_some_and(|text| text.len() == 1) {
            kind = Kind::Stray;
        }
        let mut end = start + length;
        let mut name = Name::default();
        if bytes.get(end) == Some(&b'\\') || matches!(kind, Kind::String | Kind::Character) {
            (kind, name, end) = self.spliced_token(end, context);
        } else if matches!(kind, Kind::Identifier | Kind::Number | Kind::Stray) {
            name = context.names.intern(&self.text[start..end]);
        }
        self.at = end;
        let length = (end - start).min(u16::MAX.into()) as u16;
        Token { kind, flags: std::mem::take(&mut self.flags), length, name, position: self.base + start as u32 }
    }

    /// Scans again, with line splices taken out, a token that seemed to stop at `end`.
    #[cold]
    fn spliced_token(&self, mut end: usize, context: &mut Context) -> (Kind, Name, usize) {
        let bytes = self.text.as_bytes();
        let (mut joined, mut ends) = (Vec::new(), Vec::new());
        let mut at = self.at;
        // Two more bytes settle any token, unless the token takes them.
        let (kind, length) = loop {
            let mut ahead = 0;
            while at < bytes.len() && (at < end || ahead < 2) {
                ahead += usize::from(at >= end);
                joined.push(bytes[at]);
                ends.push(at + 1);
                at = past_splices(bytes, at + 1);
            }
            let (kind, length) = scan(&joined);
            if length < joined.len() || at == bytes.len() {
                break (kind, length);
            }
            end = at + joined.len();
        };
        let spelling = String::from_utf8_lossy(&joined[..length]);
        let name = if kind.punctuation().is_some() { Name::default() } else { context.names.intern(&spelling) };
        (kind, name, ends[length - 1])
    }
}

const WORD: u8 = 1;
const MAY_BE_BLANK: u8 = 2;
const MAY_HIDE_NEWLINE: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < u8::MAX {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => WORD,
            b' ' | b'\t' | b'\x0B' | b'\x0C' | 0 | 0xC2 => MAY_BE_BLANK,
            b'\n' | b'/' | b'\\' => MAY_BE_BLANK | MAY_HIDE_NEWLINE,
            b'"' | b'\'' => MAY_HIDE_NEWLINE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The length of the backslash and line end that `bytes` starts with, if it does.
fn splice_length(bytes: &[u8]) -> Option<usize> {
    let rest = bytes.strip_prefix(b"\\")?;
    let blanks = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    (rest.get(blanks) == Some(&b'\n')).then_some(blanks + 2)
}

fn past_splices(bytes: &[u8], mut at: usize) -> usize {
    while let Some(length) = splice_length(&bytes[at..]) {
        at += length;
    }
    at
}

/// The kind and length of the token that `bytes` starts with.
#[inline(always)]
pub(crate) fn scan(bytes: &[u8]) -> (Kind, usize) {
    use Kind::*;
    let Some(&first) = bytes.first() else { return (End, 0) };
    let byte = |index: usize| bytes.get(index).copied().unwrap_or(0);
    let or_equal = |alone, with_equal| if byte(1) == b'=' { (with_equal, 2) } else { (alone, 1) };
    let or_doubled = |alone, with_equal, twice| if byte(1) == first { (twice, 2) } else { or_equal(alone, with_equal) };
    match first {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => {
            let length = bytes.iter().position(|&byte| CLASSES[byte as usize] & WORD == 0).unwrap_or(bytes.len());
            (Identifier, if byte(length).is_ascii() { length } else { scan_unicode_word(bytes) })
        }
        0x80.. if scan_unicode_word(bytes) > 0 => (Identifier, scan_unicode_word(bytes)),
        b'0'..=b'9' => (Number, scan_number(bytes)),
        b'.' if byte(1).is_ascii_digit() => (Number, scan_number(bytes)),
        b'.' if byte(1) == b'.' && byte(2) == b'.' => (Ellipsis, 3),
        b'.' => (Dot, 1),
        b'(' => (LeftParen, 1),
        b')' => (RightParen, 1),
        b'[' => (LeftBracket, 1),
        b']' => (RightBracket, 1),
        b'{' => (LeftBrace, 1),
        b'}' => (RightBrace, 1),
        b',' => (Comma, 1),
        b';' => (Semicolon, 1),
        b'<' if byte(1) == b':' => (LeftBracket, 2),
        b':' if byte(1) == b'>' => (RightBracket, 2),
        b'<' if byte(1) == b'%' => (LeftBrace, 2),
        b'%' if byte(1) == b'>' => (RightBrace, 2),
        b':' => (Colon, 1),
        b'?' => (Question, 1),
        b'~' => (Tilde, 1),
        b'#' if byte(1) == b'#' => (HashHash, 2),
        b'#' => (Hash, 1),
        b'*' => or_equal(Star, StarEqual),
        b'/' => or_equal(Slash, SlashEqual),
        b'%' => or_equal(Percent, PercentEqual),
        b'!' => or_equal(Bang, BangEqual),
        b'=' => or_equal(Equal, EqualEqual),
        b'+' => or_doubled(Plus, PlusEqual, PlusPlus),
        b'-' if byte(1) == b'>' => (Arrow, 2),
        b'-' => or_doubled(Minus, MinusEqual, MinusMinus),
        b'&' => or_doubled(Ampersand, AmpersandEqual, AndAnd),
        b'|' => or_doubled(Pipe, PipeEqual, OrOr),
        b'^' => or_doubled(Caret, CaretEqual, CaretCaret),
        b'<' if byte(1) == b'<' && byte(2) == b'=' => (ShiftLeftEqual, 3),
        b'<' => or_doubled(Less, LessEqual, ShiftLeft),
        b'>' if byte(1) == b'>' && byte(2) == b'=' => (ShiftRightEqual, 3),
        b'>' => or_doubled(Greater, GreaterEqual, ShiftRight),
        b'"' => scan_quoted(bytes).map_or((Stray, 1), |length| (String, length)),
        b'\'' => scan_quoted(bytes).map_or((Stray, 1), |length| (Character, length)),
        _ => (Stray, 1 + bytes[1..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count()),
    }
}

/// The length of a name in which any script's letters may appear.
#[cold]
fn scan_unicode_word(bytes: &[u8]) -> usize {
    let mut length = 0;
    while let Some(chunk) = bytes[length..bytes.len().min(length + 4)].utf8_chunks().next()
        && let Some(letter) = chunk.valid().chars().next().filter(|&it| it.is_alphanumeric() || matches!(it, '_' | '$'))
    {
        length += letter.len_utf8();
    }
    length
}

fn scan_number(bytes: &[u8]) -> usize {
    let continues = |pair: &[u8]| match pair[1] {
        b'+' | b'-' => matches!(pair[0] | 0x20, b'e' | b'p'),
        byte => byte == b'.' || CLASSES[byte as usize] & WORD != 0,
    };
    1 + bytes.windows(2).take_while(|pair| continues(pair)).count()
}

/// The length of a quoted literal, if it closes on its line.
fn scan_quoted(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\n' => return None,
            b'\\' => at += splice_length(&bytes[at..]).unwrap_or(2),
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}
