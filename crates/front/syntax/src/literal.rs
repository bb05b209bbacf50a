//! The values of integer, character and string literals.

/// An integer literal, with its suffix left for the language to judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer<'a> {
    /// None if it does not fit in 64 bits.
    pub value: Option<u64>,
    pub radix: u32,
    pub suffix: &'a str,
}

/// Whether a number has a point or an exponent.
pub fn is_float(text: &str) -> bool {
    let exponent = if matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]) { b'p' } else { b'e' };
    text.bytes().any(|byte| byte == b'.' || byte | 0x20 == exponent)
}

/// Reads the digits that `text` starts with. A bad digit, as in `09` or `0x`, ends up in the suffix.
pub fn integer(text: &str) -> Integer<'_> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => (16, &text[2..]),
        [b'0', b'b' | b'B', b'0' | b'1', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) = digits.split_at(digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len()));
    Integer { value: u64::from_str_radix(digits, radix).ok(), radix, suffix }
}

impl Integer<'_> {
    /// Whether C's suffix says unsigned, and whether it says long; none if C has no such suffix.
    pub fn c_suffix(&self) -> Option<(bool, bool)> {
        let length = self.suffix.strip_prefix(['u', 'U']).or_else(|| self.suffix.strip_suffix(['u', 'U']));
        let long = length.unwrap_or(self.suffix);
        matches!(long, "" | "l" | "L" | "ll" | "LL").then_some((length.is_some(), !long.is_empty()))
    }
}

/// The bytes that a string or character token stands for.
pub fn unescape(quoted: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(quoted.len());
    let mut rest = &quoted[1..quoted.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (radix, skip, most) = match escape.bytes().next() {
            Some(b'0'..=b'7') => (8, 0, 3),
            Some(b'x') => (16, 1, usize::MAX),
            Some(b'u') => (16, 1, 4),
            Some(b'U') => (16, 1, 8),
            _ => {
                let mut characters = escape.chars();
                let letter = characters.next().unwrap_or('\\');
                let control = "abefnrtv".find(letter).map(|index| b"\x07\x08\x1B\x0C\n\r\t\x0B"[index].into());
                bytes.extend(control.unwrap_or(letter).encode_utf8(&mut [0; 4]).bytes());
                rest = characters.as_str();
                continue;
            }
        };
        let digits = escape[skip..].chars().take(most).map_while(|c| c.to_digit(radix));
        let (count, code) = digits.fold((0, 0u32), |(n, code), digit| (n + 1, code.wrapping_mul(radix) | digit));
        match char::from_u32(code).filter(|_| escape.starts_with(['u', 'U'])) {
            Some(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            None => bytes.push(code as u8),
        }
        rest = &escape[skip + count..];
    }
    bytes.extend(rest.bytes());
    bytes
}

/// The value of a character token, with `char` signed; none for `''`.
pub fn character(quoted: &str) -> Option<i32> {
    match unescape(quoted)[..] {
        [] => None,
        [byte] => Some((byte as i8).into()),
        ref bytes => Some(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The string literal that stands for `text`.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}
