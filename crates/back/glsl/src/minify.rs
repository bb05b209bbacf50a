//! Takes out of the writer's text what a compiler does not need.
//!
//! ```text
//! vec2 a = b * 2.;
//! vec2 c = a + -d;
//! if (e) {                  =>    vec2 a=b*2.,c=a+-d;if(e)discard;
//!     discard;
//! }
//! ```
//!
//! It relies on the writer's layout: one statement to a line, and a brace at the end or the start of a line.

pub fn squeeze(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim_start).filter(|line| !line.is_empty()).collect();
    let mut out = String::with_capacity(text.len() / 2);
    let (mut unbraced, mut last_type) = (None, None);
    for (index, &line) in lines.iter().enumerate() {
        if line.starts_with('#') {
            out.push_str(line);
            out.push('\n');
            continue;
        }
        let mut line = if unbraced == Some(index) { &line[1..] } else { line };
        if let [body, end, ..] = lines[index + 1..]
            && end.starts_with('}')
            && body.ends_with(';')
            && ["if (", "} else ", "for (", "while ("].iter().any(|word| lines[index].starts_with(word))
        {
            line = &line[..line.len() - 1];
            unbraced = Some(index + 2);
        }
        let declared = declared_type(line);
        if let Some(ty) = declared.filter(|_| declared == last_type) {
            out.pop();
            out.push(',');
            line = &line[ty.len()..];
        }
        last_type = declared;
        line.split(' ').filter(|word| !word.is_empty()).for_each(|word| append(&mut out, word));
    }
    out.push('\n');
    out
}

/// The qualifiers and type that open a declaration which another could join.
fn declared_type(line: &str) -> Option<&str> {
    let head = line.strip_suffix(';')?.split(" = ").next()?;
    let (ty, _) = head.rsplit_once(' ')?;
    let is_plain = ty.bytes().all(|byte| is_word(byte) || byte == b' ') && !head.contains('(');
    let is_statement = ["return", "precision", "invariant", "precise"].iter().any(|word| ty.starts_with(word));
    (is_plain && !is_statement).then_some(ty)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn append(out: &mut String, word: &str) {
    let (last, first) = (out.as_bytes().last().copied().unwrap_or(b'\n'), word.as_bytes()[0]);
    if is_word(last) && is_word(first) || last == first && matches!(last, b'+' | b'-') {
        out.push(' ');
    }
    out.push_str(word);
}
