//! Splits the text form into tokens.

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword, op, type, number or name.
    Word(&'a str),
    Text(String),
    Mark(char),
    Arrow,
    Newline,
    End,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-+$".contains(&byte)
}

/// Each token with its line. The last is `End`.
pub(super) fn tokens(mut text: &str) -> Vec<(Token<'_>, u32)> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let (token, length) = match first {
            '\n' => (Some(Token::Newline), 1),
            ';' => (None, text.find('\n').unwrap_or(text.len())),
            '"' => {
                let (contents, length) = quoted(&text[1..]);
                (Some(Token::Text(contents)), length + 1)
            }
            _ if text.starts_with("->") => (Some(Token::Arrow), 2),
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            _ => match text.bytes().take_while(|&byte| is_word_byte(byte)).count() {
                0 => (Some(Token::Mark(first)), first.len_utf8()),
                length => (Some(Token::Word(&text[..length])), length),
            },
        };
        tokens.extend(token.map(|token| (token, line)));
        line += u32::from(first == '\n');
        text = &text[length..];
    }
    tokens.push((Token::End, line));
    tokens
}

/// The text up to the closing quote, and how many bytes that takes with the quote.
fn quoted(text: &str) -> (String, usize) {
    let (mut contents, mut characters) = (String::new(), text.char_indices());
    while let Some((index, character)) = characters.next() {
        match character {
            '"' => return (contents, index + 1),
            '\\' => contents.extend(characters.next().map(|(_, escaped)| escaped)),
            _ => contents.push(character),
        }
    }
    (contents, text.len())
}
