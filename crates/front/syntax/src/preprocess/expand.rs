//! Macro expansion (C99 6.10.3).
//!
//! A replacement is pushed, last token first, on a stack that is read before the file. Its macro stays disabled
//! until the stack has been read below that point. Arguments live on stacks too, so a call allocates nothing.

use std::ops::Range;

use super::macros::{Meaning, Piece, Role, Special};
use super::{Preprocessor, limits};
use crate::lexer::scan;
use crate::literal::quote;
use crate::{Kind, Name, Token};

/// A token counts once more against the limits for each time that it has this many bytes.
const TOKEN_BYTES: usize = 16;

#[derive(Default)]
pub(super) struct Expansion {
    /// Tokens to read before the file, the next one last.
    pending: Vec<Token>,
    /// The macros being rescanned, each with the height of `pending` below its replacement.
    active: Vec<(u32, usize)>,
    /// The tokens of the arguments of the calls in progress, and of replacements being built.
    scratch: Vec<Token>,
    arguments: Vec<Argument>,
    /// Tokens made since the last one that came straight from the file.
    work: usize,
    all_work: usize,
    depth: usize,
    counter: u32,
    /// Whether `defined` and `__has_include` are operators.
    pub in_condition: bool,
}

/// Ranges of [`Expansion::scratch`].
#[derive(Clone)]
struct Argument {
    written: Range<usize>,
    expanded: Range<usize>,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            if self.expansion.pending.is_empty() {
                self.expansion.work = 0;
            }
            let mut token = self.next_unexpanded();
            if token.kind != Kind::Identifier || token.has(Token::PAINTED) {
                return token;
            }
            match self.meaning(token.name) {
                Meaning::Macro(index) if self.macros.definitions[index as usize].active => {
                    token.flags |= Token::PAINTED
                }
                Meaning::Macro(index) if self.expand_macro(token, index) => continue,
                Meaning::Special(special) => match self.expand_special(token, special) {
                    Some(replacement) => token = replacement,
                    None => continue,
                },
                _ => {}
            }
            return token;
        }
    }

    #[inline]
    fn next_unexpanded(&mut self) -> Token {
        let Expansion { pending, active, .. } = &mut self.expansion;
        while let Some((index, _)) = active.pop_if(|&mut (_, height)| height >= pending.len()) {
            self.macros.definitions[index as usize].active = false;
        }
        pending.pop().unwrap_or_else(|| self.next_from_file())
    }

    /// Expands the macros in the line of a directive.
    pub(super) fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        let start = self.expansion.scratch.len();
        self.expansion.scratch.extend(line);
        let expanded = self.expand_alone(start..start + line.len());
        let tokens = self.expansion.scratch[expanded].to_vec();
        self.expansion.scratch.truncate(start);
        tokens
    }

    /// Expands a range of the scratch stack as if nothing followed it, and returns the range of the result.
    fn expand_alone(&mut self, written: Range<usize>) -> Range<usize> {
        let Some(first_macro) = written.clone().find(|&index| {
            let token = self.expansion.scratch[index];
            token.kind == Kind::Identifier && self.meaning(token.name) != Meaning::Nothing
        }) else {
            return written;
        };
        let Expansion { pending, scratch, depth, .. } = &mut self.expansion;
        let (start, first) = (scratch.len(), scratch[first_macro]);
        if *depth == limits::NESTING {
            self.stop(first.span(), format!("macro calls are nested more than {} deep", limits::NESTING));
            return start..start;
        }
        *depth += 1;
        scratch.extend_from_within(written.start..first_macro);
        pending.push(first.replaced(Kind::End, Name::default()));
        pending.extend(scratch[first_macro..written.end].iter().rev());
        self.charge(first, written.len());
        loop {
            let token = self.next_expanded();
            if token.kind == Kind::End {
                self.expansion.depth -= 1;
                return start..self.expansion.scratch.len();
            }
            self.expansion.scratch.push(token);
        }
    }

    /// Counts work against the limit that stops a macro of exponential size.
    fn charge(&mut self, at: Token, tokens: usize) {
        self.expansion.work += tokens + 1;
        self.expansion.all_work += tokens + 1;
        if self.expansion.work > limits::EXPANSION_TOKENS {
            self.stop(at.span(), format!("this macro expands to more than {} tokens", limits::EXPANSION_TOKENS));
        } else if self.expansion.all_work > limits::ALL_EXPANSION_TOKENS {
            self.stop(at.span(), format!("the macros expand to more than {} tokens", limits::ALL_EXPANSION_TOKENS));
        }
        if self.stopped {
            self.expansion.pending.clear();
        }
    }

    /// Pushes the replacement of the macro that `name` names. Returns false if it needs arguments and has none.
    fn expand_macro(&mut self, name: Token, index: u32) -> bool {
        let (scratch_height, first_argument) = (self.expansion.scratch.len(), self.expansion.arguments.len());
        if self.macros.definitions[index as usize].parameters.is_some() {
            let next = self.next_unexpanded();
            if next.kind != Kind::LeftParen {
                self.expansion.pending.push(next);
                return false;
            }
        }
        if self.collect_arguments(name, index) {
            let start = self.substitute(name, index, first_argument);
            let Expansion { pending, scratch, active, .. } = &mut self.expansion;
            if let Some(first) = scratch.get_mut(start) {
                first.flags = first.flags & !Token::SPACED | name.flags & Token::SPACED;
            }
            active.push((index, pending.len()));
            self.macros.definitions[index as usize].active = true;
            pending.extend(scratch[start..].iter().rev());
            let made =
                scratch[start..].iter().map(|token| 1 + self.context.names[token.name].len() / TOKEN_BYTES).sum();
            self.charge(name, made);
        }
        self.expansion.scratch.truncate(scratch_height);
        self.expansion.arguments.truncate(first_argument);
        true
    }

    /// Reads the arguments that follow `(`, if the macro takes any. Returns whether they fit it.
    fn collect_arguments(&mut self, name: Token, index: u32) -> bool {
        let definition = &self.macros.definitions[index as usize];
        let Some(wanted) = definition.parameters.map(|count| count as usize) else { return true };
        let variadic = definition.variadic;
        let (mut given, mut depth, mut start) = (0, 0, self.expansion.scratch.len());
        let last_is_empty = loop {
            let mut token = self.next_unexpanded();
            match token.kind {
                Kind::End => {
                    self.expansion.pending.push(token);
                    self.error(name.span(), format!("this call of macro `{}` lacks its `)`", self.spelling(name)));
                    return false;
                }
                Kind::Comma if variadic && given + 1 == wanted => {}
                Kind::Comma | Kind::RightParen if depth == 0 => {
                    let written = start..self.expansion.scratch.len();
                    let empty = written.is_empty();
                    (start, given) = (written.end, given + 1);
                    self.expansion.arguments.push(Argument { written, expanded: UNEXPANDED });
                    if token.kind == Kind::RightParen {
                        break empty;
                    }
                    continue;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::Identifier => {
                    if let Meaning::Macro(other) = self.meaning(token.name)
                        && self.macros.definitions[other as usize].active
                    {
                        token.flags |= Token::PAINTED;
                    }
                }
                _ => {}
            }
            self.expansion.scratch.push(token);
        };
        if variadic && given + 1 == wanted {
            self.expansion.arguments.push(Argument { written: start..start, expanded: UNEXPANDED });
        } else if given != wanted && !(wanted == 0 && given == 1 && last_is_empty) {
            let message = format!("macro `{}` takes {wanted} argument(s) but is given {given}", self.spelling(name));
            self.error(name.span(), message);
            return false;
        }
        true
    }

    /// Builds the replacement on top of the scratch stack, and returns where it starts.
    fn substitute(&mut self, name: Token, index: u32, first_argument: usize) -> usize {
        let definition = &self.macros.definitions[index as usize];
        let (mut body, variadic) = (definition.body.clone(), definition.variadic);
        let last_argument = self.expansion.arguments.len().saturating_sub(1);
        if definition.parameters.is_some() {
            for piece in body.clone() {
                let argument = match self.macros.pieces[piece].role {
                    Role::Expanded(parameter) => first_argument + usize::from(parameter),
                    Role::Optional(_) => last_argument,
                    _ => continue,
                };
                if let Argument { written, expanded: UNEXPANDED } = self.expansion.arguments[argument].clone() {
                    self.expansion.arguments[argument].expanded = self.expand_alone(written);
                }
            }
        }

        let start = self.expansion.scratch.len();
        // Where the left operand of a `##` would start: it is empty if nothing has been added since.
        let mut operand = start;
        while let Some(piece) = body.next() {
            let Piece { token, role, pasted } = self.macros.pieces[piece];
            let token = Token { position: name.position, length: name.length, ..token };
            let Expansion { scratch, arguments, .. } = &mut self.expansion;
            let argument = |parameter: u16| arguments[first_argument + usize::from(parameter)].clone();
            let mark = scratch.len();
            match role {
                Role::Literal => scratch.push(token),
                Role::Expanded(parameter) => scratch.extend_from_within(argument(parameter).expanded),
                Role::Verbatim(parameter) => {
                    let written = argument(parameter).written;
                    // GNU: `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no arguments.
                    let is_rest = variadic && first_argument + usize::from(parameter) == last_argument;
                    if pasted && is_rest && mark > operand && scratch[mark - 1].kind == Kind::Comma {
                        scratch.truncate(mark - usize::from(written.is_empty()));
                        scratch.extend_from_within(written);
                        continue;
                    }
                    scratch.extend_from_within(written);
                }
                Role::Stringified(parameter) => {
                    let written = argument(parameter).written;
                    let text = quote_tokens(&self.context.names, &scratch[written]);
                    scratch.push(token.replaced(Kind::String, self.context.names.intern(&text)));
                    self.charge(name, text.len() / TOKEN_BYTES);
                    if scan(text.as_bytes()) != (Kind::String, text.len()) {
                        self.error(name.span(), format!("`#` makes `{text}`, which is not one string"));
                    }
                }
                Role::Optional(length) if arguments[last_argument].expanded.is_empty() => body.start += length as usize,
                Role::Optional(_) => {}
            }
            let first = self.expansion.scratch.get_mut(mark);
            let added = first.map(|first| first.flags = first.flags & !Token::SPACED | token.flags);
            if !pasted {
                operand = mark;
            } else if added.is_some() && mark > operand {
                self.paste(mark);
            }
            if self.stopped || self.expansion.scratch.len() - start > limits::EXPANSION_TOKENS {
                break;
            }
        }
        start
    }

    /// Joins the scratch token at `right` to the one before it.
    fn paste(&mut self, right: usize) {
        let (left, token) = (self.expansion.scratch[right - 1], self.expansion.scratch[right]);
        let text = [self.spelling(left), self.spelling(token)].concat();
        let (kind, length) = scan(text.as_bytes());
        if length != text.len() {
            return self.error(left.span(), format!("pasting makes `{text}`, which is not one token"));
        }
        let name = if kind.punctuation().is_some() { Name::default() } else { self.context.names.intern(&text) };
        self.expansion.scratch[right - 1] = left.replaced(kind, name);
        self.expansion.scratch.remove(right);
        self.charge(left, length);
    }

    #[cold]
    fn expand_special(&mut self, token: Token, special: Special) -> Option<Token> {
        let location = self.context.sources.locate(token.position);
        let number = match special {
            Special::Line => location.line,
            Special::File if self.rules.glsl => location.file.parse().unwrap_or(0),
            Special::File => {
                let name = self.context.names.intern(&quote(location.file));
                return Some(token.replaced(Kind::String, name));
            }
            Special::Counter => {
                self.expansion.counter += 1;
                self.expansion.counter - 1
            }
            // Within an argument it waits for the rescan, when its place in the output is known.
            Special::Pragma if self.expansion.depth > 0 => return Some(token),
            Special::Pragma => {
                let operand = self.operand(token);
                let operand = self.expand_line(&operand);
                self.pragma_operator(token, &operand);
                return None;
            }
            Special::Defined | Special::HasInclude if !self.expansion.in_condition => return Some(token),
            Special::Defined => match self.operand(token)[..] {
                [Token { kind: Kind::Identifier, name, .. }] => self.is_defined(name).into(),
                _ => {
                    self.error(token.span(), "`defined` needs the name of a macro");
                    0
                }
            },
            Special::HasInclude => {
                let operand = self.operand(token);
                self.has_include(token, &operand).into()
            }
        };
        Some(token.replaced(Kind::Number, self.context.names.intern(&number.to_string())))
    }

    /// The unexpanded operand of `operator`: one token, or those within parentheses.
    fn operand(&mut self, operator: Token) -> Vec<Token> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_unexpanded();
            match token.kind {
                Kind::End => {
                    self.expansion.pending.push(token);
                    self.error(operator.span(), format!("the operand of `{}` is cut short", self.spelling(operator)));
                    return tokens;
                }
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                _ => {}
            }
            tokens.push(token);
            if depth <= 0 {
                return if let [_, inside @ .., _] = &tokens[..] { inside.to_vec() } else { tokens };
            }
        }
    }
}

/// Marks an argument that nothing has needed expanded yet.
const UNEXPANDED: Range<usize> = usize::MAX..usize::MAX;

/// What `#` makes of an argument (C99 6.10.3.2).
fn quote_tokens(names: &crate::Names, tokens: &[Token]) -> String {
    let mut text = String::from('"');
    for (index, &token) in tokens.iter().enumerate() {
        if index > 0 && token.has(Token::SPACED) {
            text.push(' ');
        }
        match token.kind {
            Kind::String | Kind::Character => {
                let quoted = quote(&names[token.name]);
                text += &quoted[1..quoted.len() - 1];
            }
            _ => text += names.spelling(token),
        }
    }
    text + "\""
}
