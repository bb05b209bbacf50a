//! Fills in the variables of a library definition. The build script uses this too, for signatures.

/// The values that one `@each` variable takes, with the table columns that follow it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range<'a> {
    /// The variable's name, then those of its columns.
    pub names: &'a [&'a str],
    /// A row of one cell per name, for each value.
    pub cells: &'a [&'a str],
}

impl Range<'_> {
    pub fn rows(&self) -> usize {
        self.cells.len() / self.names.len()
    }
}

/// One row of each range, numbered with the first range as the lowest digit.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub ranges: &'a [Range<'a>],
    pub number: usize,
}

impl<'a> Choice<'a> {
    fn value(self, name: &str) -> &'a str {
        let mut number = self.number;
        for range in self.ranges {
            if let Some(column) = range.names.iter().position(|&candidate| candidate == name) {
                return range.cells[number % range.rows() * range.names.len() + column];
            }
            number /= range.rows();
        }
        unreachable!("the build script checks that `${name}` is bound")
    }

    /// Appends `text` to `out` with each `$NAME` replaced and each `${...}` repeated for the components of `$N`.
    pub fn expand(self, text: &str, out: &mut String) {
        self.expand_component(text, 0, out);
    }

    fn expand_component(self, mut text: &str, component: u32, out: &mut String) {
        while let Some((plain, rest)) = text.split_once('$') {
            out.push_str(plain);
            if let Some((repeated, after)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
                for component in 0..self.value("N").parse().unwrap_or(1) {
                    self.expand_component(repeated, component, out);
                }
                // The last character separates the copies.
                out.pop();
                text = after;
                continue;
            }
            let name = variable(rest);
            match name {
                "K" => out.extend(char::from_digit(component, 16)),
                _ => self.expand(self.value(name), out),
            }
            text = &rest[name.len()..];
        }
        out.push_str(text);
    }
}

/// The name of the variable that `text`, which follows a `$`, starts with.
pub fn variable(text: &str) -> &str {
    let length = text.bytes().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
    text[..length].trim_end_matches('_')
}
