//! Statements. Braces only make scopes, so each of these appends to the block around it.

use cruller_ir::Unroll;
use cruller_syntax::Kind;
use rustc_hash::FxHashSet;

use super::Parser;
use crate::check::Checked;
use crate::language::feature::only_with;
use crate::language::keyword::Word;
use crate::language::{Stages, any_of};
use crate::tree::{Block, Case, ExprId, Loop, Statement};

/// Where `break` and `continue` can go from here.
#[derive(Clone, Copy, Default)]
pub struct Jumps {
    can_break: bool,
    can_continue: bool,
    /// Whether anything continues the innermost loop.
    has_continued: bool,
}

impl Parser<'_> {
    /// `compound = "{" statement* "}"`, in the current scope.
    pub(super) fn compound(&mut self, out: &mut Block) -> Checked<()> {
        self.expect(Kind::LeftBrace)?;
        while self.kind() != Kind::RightBrace && !self.is_done() {
            self.recovering(|parser| parser.statement(out));
        }
        self.expect(Kind::RightBrace)
    }

    fn statement(&mut self, out: &mut Block) -> Checked<()> {
        let unroll = self.attributes()?;
        match self.word() {
            Some(Word::If) => self.nested(|parser| parser.if_statement(out)),
            Some(Word::Switch) => self.nested(|parser| parser.switch_statement(out)),
            Some(word @ (Word::For | Word::While | Word::Do)) => {
                self.advance();
                self.nested(|parser| {
                    parser.scoped(|parser| parser.controlled(|it| it.loop_statement(word, unroll, out)))
                })
            }
            Some(word @ (Word::Break | Word::Continue | Word::Return | Word::Discard | Word::Demote)) => {
                out.push(self.jump(word)?);
                self.expect(Kind::Semicolon)
            }
            Some(Word::Case | Word::Default) => {
                bail!(self.checker, self.span(), "a label must stand directly inside a `switch`")
            }
            _ if self.kind() == Kind::LeftBrace => self.nested(|parser| parser.scoped(|parser| parser.compound(out))),
            _ => self.simple_statement(out),
        }
    }

    /// `simple = declaration | expression? ";"`
    fn simple_statement(&mut self, out: &mut Block) -> Checked<()> {
        if self.starts_declaration() {
            return self.declaration(out);
        }
        if self.kind() != Kind::Semicolon {
            out.push(Statement::Expression(self.expression()?));
        }
        self.expect(Kind::Semicolon)
    }

    /// `attributes = ("[" "[" name ("(" conditional ")")? ("," ...)* "]" "]")?`
    fn attributes(&mut self) -> Checked<Unroll> {
        let mut unroll = Unroll::Auto;
        if self.kind() != Kind::LeftBracket || self.kind_ahead(1) != Kind::LeftBracket {
            return Ok(unroll);
        }
        self.checker.require(only_with(any_of!(EXT_control_flow_attributes)), self.span(), "an attribute")?;
        self.position += 2;
        self.separated(|parser| {
            let (name, _) = parser.identifier()?;
            match parser.checker.text(name) {
                "unroll" => unroll = Unroll::Always,
                "dont_unroll" | "loop" => unroll = Unroll::Never,
                _ => {}
            }
            if parser.eat(Kind::LeftParen) {
                parser.conditional()?;
                parser.expect(Kind::RightParen)?;
            }
            Ok(())
        })?;
        self.expect(Kind::RightBracket)?;
        self.expect(Kind::RightBracket)?;
        Ok(unroll)
    }

    /// Reads what runs only under some condition.
    pub(super) fn controlled<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outside = std::mem::replace(&mut self.checker.is_in_control_flow, true);
        let result = read(self);
        self.checker.is_in_control_flow = outside;
        result
    }

    /// The arm of an `if` or the body of a `do`, which is a scope even without braces.
    fn arm(&mut self) -> Checked<Block> {
        let mut block = Block::new();
        self.controlled(|parser| parser.scoped(|parser| parser.body(&mut block)))?;
        Ok(block)
    }

    /// A statement whose braces make no scope of their own.
    fn body(&mut self, out: &mut Block) -> Checked<()> {
        if self.kind() == Kind::LeftBrace { self.compound(out) } else { self.statement(out) }
    }

    pub(super) fn parenthesized(&mut self) -> Checked<ExprId> {
        self.expect(Kind::LeftParen)?;
        let inner = self.expression()?;
        self.expect(Kind::RightParen)?;
        Ok(inner)
    }

    /// `if = "if" "(" expression ")" statement ("else" statement)?`
    fn if_statement(&mut self, out: &mut Block) -> Checked<()> {
        let mut arms = Vec::new();
        let otherwise = loop {
            if !self.eat_word(Word::If) {
                break self.arm()?;
            }
            let condition = self.parenthesized()?;
            self.checker.check_condition(condition)?;
            arms.push((condition, self.arm()?));
            if !self.eat_word(Word::Else) {
                break Block::new();
            }
        };
        out.push(Statement::If(arms, otherwise));
        Ok(())
    }

    /// ```text
    /// loop = "for" "(" simple condition? ";" expression? ")" statement
    ///      | "while" "(" condition ")" statement
    ///      | "do" statement "while" "(" expression ")" ";"
    /// ```
    fn loop_statement(&mut self, keyword: Word, unroll: Unroll, out: &mut Block) -> Checked<()> {
        let mut parts = Loop { unroll, tests_last: keyword == Word::Do, ..Loop::default() };
        if keyword == Word::For {
            self.expect(Kind::LeftParen)?;
            self.simple_statement(out)?;
            parts.test = (self.kind() != Kind::Semicolon).then(|| self.condition(out)).transpose()?;
            self.expect(Kind::Semicolon)?;
            parts.step = (self.kind() != Kind::RightParen).then(|| self.expression()).transpose()?;
            self.expect(Kind::RightParen)?;
        } else if keyword == Word::While {
            self.expect(Kind::LeftParen)?;
            parts.test = Some(self.condition(out)?);
            self.expect(Kind::RightParen)?;
        }

        let inside = Jumps { can_break: true, can_continue: true, has_continued: false };
        let outside = std::mem::replace(&mut self.jumps, inside);
        // The body shares the scope of the header.
        let body = if parts.tests_last { self.arm().map(|body| parts.body = body) } else { self.body(&mut parts.body) };
        parts.has_continue = std::mem::replace(&mut self.jumps, outside).has_continued;
        body?;

        if parts.tests_last {
            if !self.eat_word(Word::While) {
                return Err(self.unexpected("`while`"));
            }
            let test = self.parenthesized()?;
            self.checker.check_condition(test)?;
            parts.test = Some(test);
            self.expect(Kind::Semicolon)?;
        }
        out.push(Statement::Loop(Box::new(parts)));
        Ok(())
    }

    /// `condition = expression | qualifiers type name "=" initializer`
    fn condition(&mut self, out: &mut Block) -> Checked<ExprId> {
        let test = if self.starts_declaration() {
            let (specifiers, ty) = (self.specifiers()?, self.type_specifier()?);
            let declarator = self.declarator(ty)?;
            self.expect(Kind::Equal)?;
            let value = self.initializer(declarator.ty)?;
            let mut declaration = Block::new();
            self.checker.declare_variable(&specifiers, declarator, Some(value), &mut declaration)?;
            let mut assignments = Vec::new();
            self.checker.hoist(declaration, out, &mut assignments)?;
            assignments.pop().unwrap_or(value)
        } else {
            self.expression()?
        };
        self.checker.check_condition(test)?;
        Ok(test)
    }

    /// `switch = "switch" "(" expression ")" "{" ("case" expression ":" | "default" ":" | statement)* "}"`
    fn switch_statement(&mut self, out: &mut Block) -> Checked<()> {
        self.advance();
        let selector = self.parenthesized()?;
        self.checker.check_selector(selector)?;
        self.expect(Kind::LeftBrace)?;
        let could_break = std::mem::replace(&mut self.jumps.can_break, true);
        let cases = self.controlled(|parser| parser.scoped(|parser| parser.cases(selector, out)));
        self.jumps.can_break = could_break;
        out.push(Statement::Switch(selector, cases?));
        self.expect(Kind::RightBrace)
    }

    /// Variables that the cases share are declared in `before`.
    fn cases(&mut self, selector: ExprId, before: &mut Block) -> Checked<Vec<Case>> {
        let mut cases: Vec<Case> = Vec::new();
        let mut seen = FxHashSet::default();
        let mut follows_label = false;
        while self.kind() != Kind::RightBrace && !self.is_done() {
            let start = self.span();
            if let Some(label @ (Word::Case | Word::Default)) = self.word() {
                self.advance();
                let value = (label == Word::Case).then(|| self.expression()).transpose()?;
                let value = value.map(|value| self.checker.case_value(selector, value)).transpose()?;
                self.expect(Kind::Colon)?;
                ensure!(self.checker, seen.insert(value), self.span_from(start), "the `switch` has this label already");
                let mut case = cases.pop_if(|_| follows_label).unwrap_or_default();
                case.values.extend(value);
                case.is_default |= value.is_none();
                cases.push(case);
                follows_label = true;
                continue;
            }
            let Some(case) = cases.last_mut() else { bail!(self.checker, start, "a `switch` must begin with a label") };
            follows_label = false;
            self.recovering(|parser| {
                if !parser.starts_declaration() {
                    return parser.statement(&mut case.body);
                }
                let (mut declarations, mut assignments) = (Block::new(), Vec::new());
                parser.declaration(&mut declarations)?;
                parser.checker.hoist(declarations, before, &mut assignments)?;
                case.body.extend(assignments.into_iter().map(Statement::Expression));
                Ok(())
            });
        }
        ensure!(self.checker, !follows_label, self.span(), "the last label of a `switch` needs a statement");
        Ok(cases)
    }

    /// `jump = "break" | "continue" | "discard" | "demote" | "return" expression?`
    fn jump(&mut self, keyword: Word) -> Checked<Statement> {
        let span = self.advance().span();
        match keyword {
            Word::Break => {
                ensure!(self.checker, self.jumps.can_break, span, "`break` is outside any loop or `switch`");
                Ok(Statement::Break)
            }
            Word::Continue => {
                ensure!(self.checker, self.jumps.can_continue, span, "`continue` is outside any loop");
                self.jumps.has_continued = true;
                Ok(Statement::Continue)
            }
            Word::Discard | Word::Demote => {
                let is_allowed = self.checker.language.is_in(Stages::FRAGMENT);
                ensure!(self.checker, is_allowed, span, "only a fragment shader can drop its fragment");
                Ok(if keyword == Word::Discard { Statement::Discard } else { Statement::Demote })
            }
            _ => {
                let function = self.checker.note_return();
                let value = (self.kind() != Kind::Semicolon).then(|| self.expression()).transpose()?;
                self.checker.return_value(function, value, span).map(Statement::Return)
            }
        }
    }
}
