//! Types, and declarations of variables, blocks and functions.

use cruller_ir::Type;
use cruller_ir::shader::{Qualifier, QualifierKind};
use cruller_syntax::{Kind, Span};
use smallvec::SmallVec;

use super::Parser;
use crate::check::{BlockDeclaration, Checked, Declarator, Specifiers};
use crate::language::NEVER;
use crate::language::feature::since;
use crate::language::keyword::Word;
use crate::tree::{Block, Parameter};

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self, prologue: &mut Block) -> Checked<()> {
        // Only GLSL 4.60 allows a stray semicolon, but every driver does.
        if self.eat(Kind::Semicolon) { Ok(()) } else { self.declaration(prologue) }
    }

    /// The type that the current token names.
    pub(super) fn named_type(&mut self) -> Option<Type> {
        match self.word()? {
            Word::Type(ty) => Some(ty),
            Word::Identifier => self.checker.type_named(self.token().name),
            _ => None,
        }
    }

    /// Tells a declaration from an expression, which may begin with a constructor.
    pub(super) fn starts_declaration(&mut self) -> bool {
        use Word::{Const, Identifier, Layout, Precision, Qualifier, Storage, Struct, Subroutine};
        match self.word() {
            Some(Const | Layout | Precision | Qualifier(_) | Storage(_) | Struct | Subroutine) => return true,
            Some(Word::NonUniform) => return self.kind_ahead(1) != Kind::LeftParen,
            // Two names in a row: let the error be about the type.
            Some(Identifier) if self.kind_ahead(1) == Kind::Identifier => return true,
            _ if self.named_type().is_none() => return false,
            _ => {}
        }
        let mut depth = 0;
        let after_brackets = self.tokens[self.position + 1..].iter().find(|token| {
            depth += i32::from(token.kind == Kind::LeftBracket);
            let is_outside = depth == 0;
            depth -= i32::from(token.kind == Kind::RightBracket);
            is_outside || token.kind == Kind::Semicolon
        });
        after_brackets.is_none_or(|token| token.kind != Kind::LeftParen)
    }

    /// ```text
    /// declaration = "precision" precision type ";"
    ///             | qualifiers ";"
    ///             | qualifiers name ("," name)* ";"
    ///             | qualifiers name "{" members "}" declarator? ";"
    ///             | qualifiers type name parameters (";" | compound)
    ///             | qualifiers type (declarator ("=" initializer)? ("," ...)*)? ";"
    /// ```
    pub(super) fn declaration(&mut self, out: &mut Block) -> Checked<()> {
        let (start, first) = (self.span(), self.position);
        if self.eat_word(Word::Precision) {
            return self.default_precision(start);
        }
        let mut specifiers = self.specifiers()?;
        if self.position > first {
            let is_name = self.word() == Some(Word::Identifier);
            match self.kind_ahead(1) {
                _ if self.eat(Kind::Semicolon) => return self.checker.declare_defaults(&specifiers),
                Kind::LeftBrace if is_name => return self.block(specifiers),
                Kind::Comma | Kind::Semicolon if is_name && self.named_type().is_none() => {
                    self.separated(|parser| {
                        let (name, span) = parser.identifier()?;
                        parser.checker.requalify(&specifiers, name, span)
                    })?;
                    return self.expect(Kind::Semicolon);
                }
                _ => {}
            }
        }
        let defines_struct = self.word() == Some(Word::Struct);
        let ty = self.type_specifier()?;
        if self.eat(Kind::Semicolon) {
            return self.checker.declare_nothing(&specifiers, ty, start);
        }
        if self.kind_ahead(1) == Kind::LeftParen {
            let is_allowed = !defines_struct || !self.checker.language.since(NEVER, 300);
            ensure!(self.checker, is_allowed, start, "a function's result cannot define a structure");
            return self.function(&specifiers, ty);
        }
        self.separated(|parser| {
            let name = parser.token().name;
            parser.variable(&specifiers, ty, out).inspect_err(|_| parser.checker.excuse(name))?;
            // The other atomic counters in a list follow the first.
            specifiers.qualifiers.remove(Qualifier::Offset);
            Ok(())
        })?;
        self.expect(Kind::Semicolon)
    }

    fn variable(&mut self, specifiers: &Specifiers, ty: Type, out: &mut Block) -> Checked<()> {
        let declarator = self.declarator(ty)?;
        let initializer = self.eat(Kind::Equal).then(|| self.initializer(declarator.ty)).transpose()?;
        self.checker.declare_variable(specifiers, declarator, initializer, out)
    }

    fn default_precision(&mut self, start: Span) -> Checked<()> {
        let is_precision = |word: Qualifier| word.kind() == QualifierKind::Precision;
        let precision = match self.word() {
            Some(Word::Qualifier(word)) if is_precision(word) => word,
            _ => return Err(self.unexpected("`lowp`, `mediump` or `highp`")),
        };
        self.advance();
        let ty = self.type_specifier()?;
        self.checker.declare_default_precision(precision, ty, self.span_from(start))?;
        self.expect(Kind::Semicolon)
    }

    /// `type = (name | "struct" name? "{" members "}") dimensions`
    pub(super) fn type_specifier(&mut self) -> Checked<Type> {
        let start = self.span();
        let element = if self.eat_word(Word::Struct) {
            let name = (self.kind() != Kind::LeftBrace).then(|| self.identifier()).transpose()?;
            let members = self.nested(Self::members)?;
            self.checker.declare_struct(name, members, start)?
        } else if let Some(ty) = self.named_type() {
            self.advance();
            ty
        } else if self.word() == Some(Word::Identifier) {
            return Err(self.checker.undeclared("a type", self.token().name, start));
        } else {
            return Err(self.unexpected("a type"));
        };
        if self.kind() == Kind::LeftBracket {
            self.checker.require(since(120, 100), self.span(), "`[` after a type")?;
        }
        self.dimensions(element)
    }

    /// `dimensions = ("[" conditional? "]")*`
    fn dimensions(&mut self, element: Type) -> Checked<Type> {
        let mut lengths: SmallVec<[_; 2]> = SmallVec::new();
        while self.kind() == Kind::LeftBracket {
            let start = self.advance().span();
            let length = (self.kind() != Kind::RightBracket).then(|| self.nested(Self::conditional)).transpose()?;
            self.expect(Kind::RightBracket)?;
            lengths.push((length, self.span_from(start)));
        }
        lengths.into_iter().try_rfold(element, |element, (length, span)| self.checker.array_of(element, length, span))
    }

    /// `declarator = name dimensions`
    pub(super) fn declarator(&mut self, element: Type) -> Checked<Declarator> {
        let (name, span) = self.identifier()?;
        Ok(Declarator { name, span, ty: self.dimensions(element)? })
    }

    /// `"{" (qualifiers type declarator ("," declarator)* ";")+ "}"`
    fn members(&mut self) -> Checked<Vec<(Specifiers, Declarator)>> {
        self.expect(Kind::LeftBrace)?;
        let mut members = Vec::new();
        while members.is_empty() || !self.eat(Kind::RightBrace) {
            let specifiers = self.specifiers()?;
            let is_embedded = self.word() == Some(Word::Struct) && self.checker.language.version != 110;
            ensure!(self.checker, !is_embedded, self.span(), "define this structure before the one that holds it");
            let ty = self.type_specifier()?;
            self.separated(|parser| parser.declarator(ty).map(|it| members.push((specifiers.clone(), it))))?;
            self.expect(Kind::Semicolon)?;
        }
        Ok(members)
    }

    fn block(&mut self, specifiers: Specifiers) -> Checked<()> {
        let (name, span) = self.identifier()?;
        let members = self.members()?;
        // The block has no type until it is checked, so its dimensions are read around a stand-in.
        let instance = (self.kind() != Kind::Semicolon).then(|| self.declarator(Type::BOOL)).transpose()?;
        let names: Vec<_> = instance.map_or_else(|| members.iter().map(|it| it.1.name).collect(), |it| vec![it.name]);
        let declared = self.checker.declare_block(BlockDeclaration { specifiers, name, span, members, instance });
        declared.inspect_err(|_| names.iter().for_each(|&name| self.checker.excuse(name)))?;
        self.expect(Kind::Semicolon)
    }

    fn function(&mut self, specifiers: &Specifiers, result: Type) -> Checked<()> {
        let (name, span) = self.identifier()?;
        let declarator = Declarator { name, span, ty: result };
        let params = self.parameters().inspect_err(|_| self.checker.excuse(name))?;
        let signature =
            self.checker.signature(specifiers, declarator, params).inspect_err(|_| self.checker.excuse(name))?;
        if self.eat(Kind::Semicolon) {
            return self.checker.declare_prototype(specifiers, signature);
        }
        if self.kind() != Kind::LeftBrace {
            return Err(self.unexpected("`{` or `;`"));
        }
        let function = self.checker.define_function(specifiers, signature)?;
        let (first, mut body) = (self.position, Block::new());
        let outcome = self.scoped(|parser| {
            parser.checker.begin_body(function)?;
            // Only in GLSL ES 1.00 can the body hide a parameter.
            if parser.checker.language.version == 100 {
                parser.scoped(|parser| parser.compound(&mut body))
            } else {
                parser.compound(&mut body)
            }
        });
        self.checker.end_body(function, body, outcome.is_ok());
        self.refuse_pragmas_after(first);
        outcome
    }

    /// `#pragma optimize` and `#pragma debug` may stand only between functions.
    fn refuse_pragmas_after(&mut self, first: usize) {
        let skipped = self.directives.partition_point(|directive| directive.position <= first);
        for directive in self.directives[skipped..].iter().take_while(|it| it.position < self.position) {
            if directive.tokens.first().is_some_and(|word| matches!(self.checker.text(word.name), "optimize" | "debug"))
            {
                self.checker.error(directive.span, "this pragma is not allowed inside a function".into());
            }
        }
    }

    /// `parameters = "(" ("void" | qualifiers type declarator? ("," ...)*)? ")"`
    fn parameters(&mut self) -> Checked<Vec<Parameter>> {
        self.expect(Kind::LeftParen)?;
        let mut params = Vec::new();
        if self.eat_empty_list() {
            return Ok(params);
        }
        self.separated(|parser| {
            let specifiers = parser.specifiers()?;
            let start = parser.span();
            let is_definition = parser.word() == Some(Word::Struct);
            ensure!(parser.checker, !is_definition, start, "a parameter cannot define a structure");
            let ty = parser.type_specifier()?;
            let named = (parser.kind() == Kind::Identifier).then(|| parser.declarator(ty)).transpose()?;
            let (name, span, ty) = named.map_or((None, start, ty), |it| (Some(it.name), it.span, it.ty));
            params.push(parser.checker.parameter(specifiers, name, ty, span)?);
            Ok(())
        })?;
        self.expect(Kind::RightParen)?;
        Ok(params)
    }
}
