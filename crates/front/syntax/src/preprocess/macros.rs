//! The table of macros, and `#define` and `#undef`, which fill it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Preprocessor, limits};
use crate::lexer::Lexer;
use crate::{Diagnostic, Kind, Name, NameMap, Names, Severity, Span, Token};

/// What a name means to the preprocessor.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Meaning {
    /// Not met yet: it may be predefined.
    #[default]
    Unknown,
    Nothing,
    /// An index into [`Macros::definitions`].
    Macro(u32),
    Special(Special),
}

/// A name whose replacement is computed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Special {
    Line,
    File,
    Counter,
    Pragma,
    Defined,
    HasInclude,
}

pub(super) struct Definition {
    pub span: Span,
    /// None for an object-like macro. The variable arguments count as one.
    pub parameters: Option<u32>,
    pub variadic: bool,
    /// Indexes [`Macros::pieces`].
    pub body: Range<usize>,
    /// Whether its replacement is being rescanned.
    pub active: bool,
}

/// One token of a macro's body.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub token: Token,
    pub role: Role,
    /// Whether `##` joins it to the piece before.
    pub pasted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Literal,
    /// An argument with its macros expanded.
    Expanded(u16),
    /// An argument as it was written, because it stands beside `##`.
    Verbatim(u16),
    Stringified(u16),
    /// `__VA_OPT__`, which governs this many pieces after it.
    Optional(u16),
}

/// Definitions are never removed, so one may be replaced while it is being expanded.
pub(super) struct Macros {
    meanings: NameMap<Meaning>,
    pub definitions: Vec<Definition>,
    pub pieces: Vec<Piece>,
    /// What `#pragma push_macro` saved.
    saved: FxHashMap<Name, Vec<Meaning>>,
    /// Set for text that was preprocessed already.
    disabled: bool,
    va_args: Name,
    va_opt: Name,
}

impl Macros {
    pub fn new(names: &mut Names) -> Self {
        let (va_args, va_opt) = (names.intern("__VA_ARGS__"), names.intern("__VA_OPT__"));
        let (meanings, definitions, pieces, saved) = Default::default();
        Self { meanings, definitions, pieces, saved, disabled: false, va_args, va_opt }
    }

    /// Forgets every macro, the predefined ones too.
    pub fn disable(&mut self) {
        (self.meanings, self.disabled) = (NameMap::default(), true);
    }

    pub fn push(&mut self, name: Name) {
        self.saved.entry(name).or_default().push(self.meanings.get(name));
    }

    pub fn pop(&mut self, name: Name) {
        if let Some(meaning) = self.saved.get_mut(&name).and_then(Vec::pop) {
            self.meanings.set(name, meaning);
        }
    }

    fn same(&self, a: &Definition, b: &Definition) -> bool {
        let essence = |definition: &Definition| {
            let pieces = self.pieces[definition.body.clone()].iter();
            pieces.map(|piece| (piece.token.kind, piece.token.name, piece.token.flags, piece.role, piece.pasted))
        };
        a.parameters == b.parameters && essence(a).eq(essence(b))
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn meaning(&mut self, name: Name) -> Meaning {
        match self.macros.meanings.get(name) {
            Meaning::Unknown => self.predefine(name),
            meaning => meaning,
        }
    }

    pub(super) fn is_defined(&mut self, name: Name) -> bool {
        !matches!(self.meaning(name), Meaning::Nothing | Meaning::Special(Special::Defined))
    }

    #[inline(never)]
    fn predefine(&mut self, name: Name) -> Meaning {
        let meaning = match &self.context.names[name] {
            _ if self.macros.disabled => Meaning::Nothing,
            "__LINE__" => Meaning::Special(Special::Line),
            "__FILE__" => Meaning::Special(Special::File),
            "defined" => Meaning::Special(Special::Defined),
            "__COUNTER__" if !self.rules.glsl => Meaning::Special(Special::Counter),
            "_Pragma" if !self.rules.glsl => Meaning::Special(Special::Pragma),
            "__has_include" if !self.rules.glsl => Meaning::Special(Special::HasInclude),
            spelling => match self.dialect.predefined(spelling) {
                Some(text) => self.reading("<built-in>", &text, |this| this.definition(Span::default())),
                None => Meaning::Nothing,
            },
        };
        self.macros.meanings.set(name, meaning);
        meaning
    }

    /// Runs `read` with the lexer on `text`.
    pub(super) fn reading<T>(&mut self, path: &str, text: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.lexer, Lexer::new(self.context, path, text.into()));
        let result = read(self);
        self.lexer = outer;
        result
    }

    /// Obeys `-D` and `-U`.
    pub(super) fn apply_options(&mut self) {
        for define in &self.options.defines {
            let (name, body) = define.split_once('=').unwrap_or((define, "1"));
            self.reading("<command line>", &format!("{name} {body}"), |this| this.define(Span::default()));
        }
        for name in &self.options.undefines {
            self.reading("<command line>", name, |this| this.undefine(Span::default()));
        }
    }

    pub(super) fn define(&mut self, directive: Span) {
        let Some(name) = self.changeable_name(directive) else { return };
        let (old, new) = (self.meaning(name.name), self.definition(name.span()));
        if let (Meaning::Macro(old), Meaning::Macro(new)) = (old, new) {
            let (old, new) = (&self.macros.definitions[old as usize], &self.macros.definitions[new as usize]);
            // Programs often spell out constants such as M_PI, unaware that the language has them.
            let harmless = old.span == Span::default() && !self.rules.glsl;
            if !harmless && !self.macros.same(old, new) {
                let message = format!("macro `{}` is defined again, differently", self.spelling(name));
                let diagnostic = Diagnostic::new(self.pedantic(), name.span(), message);
                self.report(diagnostic.with_note(old.span, "the earlier definition"));
            }
        }
        self.macros.meanings.set(name.name, new);
    }

    pub(super) fn undefine(&mut self, directive: Span) {
        if let Some(name) = self.changeable_name(directive) {
            self.macros.meanings.set(name.name, Meaning::Nothing);
            self.end_directive();
        }
    }

    pub(super) fn macro_name(&mut self, directive: Span) -> Option<Token> {
        let token = self.lexer.next_on_line(self.context);
        let name = token.filter(|token| token.kind == Kind::Identifier);
        if name.is_none() {
            self.error(token.map_or(directive, Token::span), "expected the name of a macro");
            self.lexer.skip_line(self.context);
        }
        name
    }

    fn changeable_name(&mut self, directive: Span) -> Option<Token> {
        let name = self.macro_name(directive)?;
        let objection = match self.spelling(name) {
            "defined" => Some((Severity::Error, "`defined` cannot be the name of a macro".into())),
            spelling => self.dialect.reserved(spelling),
        };
        if let Some((severity, message)) = objection {
            self.report(Diagnostic::new(severity, name.span(), message));
        }
        Some(name)
    }

    /// Reads what follows a macro's name.
    fn definition(&mut self, span: Span) -> Meaning {
        let line = self.rest_of_line();
        match self.parse_definition(span, &line) {
            Ok(definition) => {
                self.macros.definitions.push(definition);
                Meaning::Macro(self.macros.definitions.len() as u32 - 1)
            }
            Err((token, message)) => {
                self.error(token.span(), message);
                Meaning::Nothing
            }
        }
    }

    fn parse_definition(&mut self, span: Span, line: &[Token]) -> Result<Definition, (Token, &'static str)> {
        let mut tokens = line.iter().copied().peekable();
        let (mut parameters, mut variadic) = (Vec::new(), false);
        let open = tokens.next_if(|token| token.kind == Kind::LeftParen && !token.has(Token::SPACED));
        if let Some(open) = open {
            let mut closed = tokens.next_if(|token| token.kind == Kind::RightParen).is_some();
            while !closed {
                let named = tokens.next_if(|token| token.kind == Kind::Identifier);
                variadic = tokens.next_if(|token| token.kind == Kind::Ellipsis && !self.rules.glsl).is_some();
                let next = tokens.next().unwrap_or(open);
                closed = next.kind == Kind::RightParen;
                match named {
                    Some(token) if parameters.contains(&token.name) => return Err((token, "duplicate parameter")),
                    Some(token) if parameters.len() > limits::PARAMETERS => return Err((token, "too many parameters")),
                    Some(token) => parameters.push(token.name),
                    None if variadic => parameters.push(self.macros.va_args),
                    None => return Err((next, "expected the name of a parameter")),
                }
                if !closed && (variadic || next.kind != Kind::Comma) {
                    return Err((next, "the parameter list lacks its `)`"));
                }
            }
        }

        let parameter = |token: Token| parameters.iter().position(|&name| name == token.name).map(|index| index as u16);
        let Macros { pieces, va_opt, .. } = &mut self.macros;
        let start = pieces.len();
        let mut pasted = false;
        // The open `__VA_OPT__`, and how many parentheses are open within it.
        let mut optional: Option<(usize, u32)> = None;
        while let Some(mut token) = tokens.next() {
            let role = match (token.kind, &mut optional) {
                (Kind::HashHash, _) if pieces.len() == start || tokens.peek().is_none() => {
                    return Err((token, "`##` needs a token on each side"));
                }
                (Kind::HashHash, _) => {
                    if let Some(Piece { role: role @ Role::Expanded(_), token, .. }) = pieces.last_mut() {
                        *role = parameter(*token).map_or(Role::Literal, Role::Verbatim);
                    }
                    pasted = true;
                    continue;
                }
                (Kind::Hash, _) if open.is_some() && self.rules.glsl => {
                    return Err((token, "GLSL has no `#` operator"));
                }
                (Kind::Hash, _) if open.is_some() => {
                    Role::Stringified(tokens.next().and_then(parameter).ok_or((token, "a parameter must follow `#`"))?)
                }
                (Kind::Identifier, None) if variadic && token.name == *va_opt => {
                    tokens.next_if(|next| next.kind == Kind::LeftParen).ok_or((token, "expected `(` after this"))?;
                    optional = Some((pieces.len(), 0));
                    Role::Optional(0)
                }
                (Kind::RightParen, &mut Some((at, 0))) => {
                    let length =
                        u16::try_from(pieces.len() - at - 1).map_err(|_| (token, "`__VA_OPT__` is too long"))?;
                    pieces[at].role = Role::Optional(length);
                    optional = None;
                    continue;
                }
                (Kind::LeftParen | Kind::RightParen, Some((_, depth))) => {
                    *depth = if token.kind == Kind::LeftParen { *depth + 1 } else { *depth - 1 };
                    Role::Literal
                }
                _ => parameter(token).map_or(Role::Literal, if pasted { Role::Verbatim } else { Role::Expanded }),
            };
            token.flags &= if pieces.len() == start { 0 } else { Token::SPACED };
            pieces.push(Piece { token, role, pasted: std::mem::take(&mut pasted) });
        }
        let parameters = open.map(|_| parameters.len() as u32);
        Ok(Definition { span, parameters, variadic, body: start..pieces.len(), active: false })
    }
}
