//! The grammar, by recursive descent. This file has the cursor and error recovery.
//!
//! A mistake is reported where it is found, and abandons the statement or declaration around it. So no expression
//! ever has an erroneous type, and one mistake gives one message.

mod attributes;
mod declarations;
mod declarators;
mod expressions;
mod functions;
mod initializers;
mod literals;
mod records;
pub mod scope;
mod specifiers;
mod statements;

use cruller_syntax::{Context, Diagnostic, Directive, Kind, Namespace, Span, Token};

use self::scope::{Binding, Keyword, Tag};
use crate::check::Builtins;
use crate::tree::Program;
use crate::types::{Layout, Qualified, Type};
use crate::{Options, limits};

/// An error that is in the log already.
pub struct Reported;

pub type Result<T> = std::result::Result<T, Reported>;

pub struct Parser<'a> {
    pub context: Context,
    pub options: &'a Options,
    pub program: Program,
    pub builtins: Builtins,
    /// Whether the tokens are those of a builtin rather than the user's.
    pub in_library: bool,
    tokens: Vec<Token>,
    cursor: usize,
    directives: &'a [Directive],
    pragmas: attributes::Pragmas,
    names: Namespace<Binding>,
    tags: Namespace<Tag>,
    /// The functions and variables with linkage, which a declaration in any scope may name again.
    linked: Namespace<Binding>,
    /// None outside a function.
    function: Option<statements::FunctionState>,
    depth: u32,
    /// What counts against [`limits::INITIAL_BYTES`] and [`limits::RANGE_VALUES`] so far.
    initial_bytes: u64,
    range_values: u64,
    /// Set when the rest of the file is given up.
    abandoned: bool,
}

impl<'a> Parser<'a> {
    pub fn new(context: Context, options: &'a Options, tokens: Vec<Token>, directives: &'a [Directive]) -> Self {
        let mut program = Program::default();
        program.expressions.reserve(tokens.len() / 2 + 64);
        Self {
            context,
            options,
            program,
            builtins: Builtins::default(),
            in_library: false,
            tokens,
            cursor: 0,
            directives,
            pragmas: Default::default(),
            names: Default::default(),
            tags: Default::default(),
            linked: Default::default(),
            function: None,
            depth: 0,
            initial_bytes: 0,
            range_values: 0,
            abandoned: false,
        }
    }

    /// Whether `a * b + c` may be rounded once.
    pub fn may_contract(&self) -> bool {
        !self.in_library && !self.pragmas.no_contraction
    }

    #[inline]
    pub fn peek(&self) -> Token {
        self.tokens[self.cursor]
    }

    #[inline]
    fn peek_ahead(&self, ahead: usize) -> Token {
        self.tokens[(self.cursor + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    #[inline]
    pub fn next(&mut self) -> Token {
        let token = self.peek();
        self.cursor += usize::from(token.kind != Kind::End);
        token
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.cursor += 1;
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { self.expected(&format!("`{}`", kind.punctuation().unwrap_or_default())) }
    }

    /// What the token `ahead` of the cursor names.
    #[inline]
    fn binding_ahead(&mut self, ahead: usize) -> Binding {
        let token = self.peek_ahead(ahead);
        if token.kind != Kind::Identifier {
            return Binding::Unbound;
        }
        match self.names.get(token.name) {
            Binding::Unknown => {
                let binding = scope::predeclared(&self.context.names[token.name]);
                self.names.predeclare(token.name, binding);
                binding
            }
            binding => binding,
        }
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.binding_ahead(0) == Binding::Keyword(keyword);
        if found {
            self.cursor += 1;
        }
        found
    }

    /// Takes an identifier that is not a keyword.
    fn eat_name(&mut self) -> Option<Token> {
        (self.at(Kind::Identifier) && !matches!(self.binding_ahead(0), Binding::Keyword(_))).then(|| self.next())
    }

    pub fn expect_name(&mut self) -> Result<Token> {
        self.eat_name().map_or_else(|| self.expected("a name"), Ok)
    }

    /// From `start` to the last token taken.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.cursor.saturating_sub(1)].span())
    }

    /// Parses something that can contain itself.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return self.too_deep();
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep<T>(&mut self) -> Result<T> {
        self.give_up(self.peek().span(), format!("this is nested more than {} deep", limits::NESTING))
    }

    /// Reports an error after which nothing more is read.
    #[cold]
    fn give_up<T>(&mut self, span: Span, message: String) -> Result<T> {
        self.error(span, message);
        self.abandon();
        Err(Reported)
    }

    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(Kind::LeftParen)?;
        let result = self.nested(parse)?;
        self.expect(Kind::RightParen)?;
        Ok(result)
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.names.enter();
        self.tags.enter();
        let result = parse(self);
        self.tags.leave();
        self.names.leave();
        result
    }

    /// Declares a name that the innermost scope must not have yet.
    fn declare(&mut self, name: Token, binding: Binding) -> Result<()> {
        let earlier = match self.names.get_here(name.name) {
            None | Some(Binding::Poisoned) => {
                self.names.declare(name.name, binding);
                return Ok(());
            }
            Some(same) if same == binding && !matches!(same, Binding::Enumerator(..)) => return Ok(()),
            Some(Binding::Variable(variable)) => Some(self.program.variables[variable].span),
            Some(Binding::Function(function)) => Some(self.program.functions[function].span),
            Some(_) => None,
        };
        self.conflict(name, "is already declared in this scope", earlier)
    }

    fn conflict<T>(&mut self, name: Token, complaint: &str, earlier: Option<Span>) -> Result<T> {
        let mut diagnostic = Diagnostic::error(name.span(), format!("`{}` {complaint}", self.spelling(name)));
        diagnostic.note = earlier.map(|span| (span, "the earlier declaration".into()));
        self.reject(diagnostic)
    }

    pub fn spelling(&self, token: Token) -> &str {
        self.context.names.spelling(token)
    }

    pub fn spell(&self, ty: Type) -> String {
        self.program.types.spell(ty, &self.context.names)
    }

    pub fn layout(&mut self, ty: impl Into<Qualified>, span: Span) -> Result<Layout> {
        let ty = ty.into();
        match self.program.types.layout(ty) {
            Some(layout) => Ok(layout),
            None => self.fail(span, format!("the type `{}` is incomplete, so it has no size", self.spell(ty.ty))),
        }
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        if !self.in_library {
            self.context.diagnostics.warning(span, message);
        }
    }

    /// Reports a mistake that parsing can go on from.
    fn error(&mut self, span: Span, message: impl Into<String>) {
        let _: Result<()> = self.fail(span, message);
    }

    #[cold]
    pub fn fail<T>(&mut self, span: Span, message: impl Into<String>) -> Result<T> {
        self.reject(Diagnostic::error(span, message))
    }

    #[cold]
    pub fn reject<T>(&mut self, diagnostic: Diagnostic) -> Result<T> {
        if !self.abandoned {
            self.context.diagnostics.push(diagnostic);
        }
        Err(Reported)
    }

    #[cold]
    pub fn expected<T>(&mut self, what: &str) -> Result<T> {
        let (token, previous) = (self.peek(), self.tokens[self.cursor.saturating_sub(1)].span());
        if token.kind == Kind::End {
            return self.give_up(token.span(), format!("expected {what}, found the end of the file"));
        }
        // A missing `;` belongs to the line that lacks it.
        let span = if what == "`;`" { Span { start: previous.end, end: previous.end } } else { token.span() };
        self.fail(span, format!("expected {what}, found `{}`", self.spelling(token)))
    }

    fn abandon(&mut self) {
        (self.abandoned, self.cursor) = (true, self.tokens.len() - 1);
    }

    /// Passes over one token, or over an opening bracket and everything up to its partner.
    fn skip_brackets(&mut self) {
        let mut depth = 0;
        loop {
            match self.next().kind {
                Kind::LeftParen | Kind::LeftBracket | Kind::LeftBrace => depth += 1,
                Kind::RightParen | Kind::RightBracket | Kind::RightBrace => depth -= 1,
                Kind::End => return,
                _ => {}
            }
            if depth <= 0 {
                return;
            }
        }
    }

    /// Parses a statement or declaration. If that fails, moves on to where the next seems to start.
    fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.cursor;
        if parse(self).is_ok() {
            return;
        }
        if self.abandoned || self.context.diagnostics.is_full() {
            return self.abandon();
        }
        let failure = std::mem::replace(&mut self.cursor, start);
        // The header of a `for` holds two semicolons that end nothing.
        let mut inner_semicolons = 0;
        while !self.at(Kind::End) && (self.cursor == start || !self.at(Kind::RightBrace)) {
            let kind = self.peek().kind;
            if self.eat_keyword(Keyword::For) {
                inner_semicolons = 2;
            } else if kind == Kind::LeftBrace {
                self.skip_brackets();
                inner_semicolons = 0;
            } else {
                self.next();
            }
            if kind == Kind::Semicolon && inner_semicolons > 0 {
                inner_semicolons -= 1;
            } else if matches!(kind, Kind::Semicolon | Kind::LeftBrace | Kind::RightBrace)
                && self.cursor >= failure
                && !self.continues_construct()
            {
                return;
            }
        }
    }

    /// Whether what follows a `;` or `}` is more of the same statement or declaration.
    fn continues_construct(&mut self) -> bool {
        let is_declarator = self.binding_ahead(0) == Binding::Unbound && self.peek_ahead(1).kind == Kind::Semicolon;
        is_declarator
            || matches!(self.peek().kind, Kind::RightParen | Kind::Comma)
            || self.binding_ahead(0) == Binding::Keyword(Keyword::Else)
    }
}
