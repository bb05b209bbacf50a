//! Statements, and what is tracked while a function's body is read.

use cruller_ir::Unroll;
use cruller_syntax::{Kind, Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::Attributes;
use super::scope::{Binding, Keyword, Specifier};
use super::{Parser, Reported, Result};
use crate::limits;
use crate::tree::{Body, ExprId, ExprKind, FunctionId, Jumps, LabelId, Loop, Stmt, StmtId, Switch, Variable};
use crate::types::{Arithmetic, Modifiers, Scalar, Type};

pub struct FunctionState {
    pub name: Name,
    pub is_kernel: bool,
    pub in_static_initializer: bool,
    result: Type,
    named_labels: FxHashMap<Name, NamedLabel>,
    label_count: u32,
    is_tangled: bool,
    /// The loops and switches around the cursor, innermost last.
    enclosing: Vec<Enclosing>,
}

struct NamedLabel {
    id: LabelId,
    /// Where it was first named, until it is defined.
    undefined: Option<Span>,
}

enum Enclosing {
    Loop(Jumps),
    Switch(Cases),
}

struct Cases {
    selector: Scalar,
    cases: Vec<(u64, LabelId)>,
    seen: FxHashSet<u64>,
    default: Option<LabelId>,
    label_count: usize,
}

impl FunctionState {
    fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        LabelId(self.label_count - 1)
    }

    fn named_label(&mut self, name: Name, span: Span) -> &mut NamedLabel {
        let id = self.new_label();
        self.named_labels.entry(name).or_insert(NamedLabel { id, undefined: Some(span) })
    }

    fn switch(&mut self) -> Option<&mut Cases> {
        self.enclosing
            .iter_mut()
            .rev()
            .find_map(|outer| if let Enclosing::Switch(cases) = outer { Some(cases) } else { None })
    }
}

impl Parser<'_> {
    fn state(&mut self) -> Result<&mut FunctionState> {
        if self.function.is_none() {
            return self.fail(self.peek().span(), "a statement must be inside a function");
        }
        self.function.as_mut().ok_or(Reported)
    }

    pub(super) fn function_body(&mut self, id: FunctionId) -> Result<()> {
        let function = &self.program.functions[id];
        let (result, span, parameters) = (function.result, function.span, function.parameters.clone());
        self.function = Some(FunctionState {
            name: function.name,
            is_kernel: function.is_kernel,
            in_static_initializer: false,
            result,
            named_labels: FxHashMap::default(),
            label_count: 0,
            is_tangled: false,
            enclosing: Vec::new(),
        });
        let first = self.program.statements.next_key();
        let statements = self.scoped(|this| {
            if result != Type::Void {
                this.check_passable(result, span)?;
            }
            for parameter in parameters {
                let Variable { name, ty, span, .. } = this.program.variables[parameter.variable];
                this.check_passable(ty.ty, span)?;
                this.names.declare(name, Binding::Variable(parameter.variable));
            }
            this.block_items()
        });
        let (state, statements) = (self.function.take().ok_or(Reported)?, statements?);
        let mut undefined: Vec<_> = state.named_labels.values().filter_map(|label| label.undefined).collect();
        undefined.sort_by_key(|span| span.start);
        for span in undefined {
            self.error(span, "this function has no such label");
        }
        let block = self.block(statements);
        self.program.functions[id].body = Some(Body { block, tangled_from: state.is_tangled.then_some(first) });
        Ok(())
    }

    fn block(&mut self, statements: Vec<StmtId>) -> StmtId {
        self.program.statements.push(Stmt::Block(statements.into()))
    }

    /// block = "{" (declaration | statement)* "}"
    fn block_items(&mut self) -> Result<Vec<StmtId>> {
        let (mut statements, no_contraction) = (Vec::new(), self.pragmas.no_contraction);
        self.expect(Kind::LeftBrace)?;
        while !self.at(Kind::RightBrace) && !self.at(Kind::End) {
            self.recovering(|this| this.statement(&mut statements));
        }
        self.obey_pragmas();
        self.pragmas.no_contraction = no_contraction;
        self.expect(Kind::RightBrace)?;
        Ok(statements)
    }

    /// The statement that `if`, `switch` or a loop governs. One in braces gives the statements within them.
    fn governed(&mut self) -> Result<Vec<StmtId>> {
        self.nested(|this| {
            this.scoped(|this| {
                if this.at(Kind::LeftBrace) {
                    return this.block_items();
                }
                let mut statements = Vec::new();
                this.statement(&mut statements).map(|()| statements)
            })
        })
    }

    fn governed_block(&mut self) -> Result<StmtId> {
        self.governed().map(|statements| self.block(statements))
    }

    /// GNU's `({ ... })`, whose value is that of its last statement.
    pub(super) fn statement_expression(&mut self) -> Result<ExprId> {
        self.state()?;
        let start = self.peek().span();
        let mut statements = self.governed()?;
        let value = match statements.last().map(|&last| &self.program[last]) {
            Some(&Stmt::Expr(value)) => {
                statements.pop();
                value
            }
            _ => self.constant(Type::Void, 0, start),
        };
        let block = self.block(statements);
        Ok(self.add(ExprKind::Then(block, value), self.type_of(value), self.since(start)))
    }

    /// Appends a statement or declaration, after any labels that it has.
    fn statement(&mut self, statements: &mut Vec<StmtId>) -> Result<()> {
        let mut unroll = None;
        loop {
            unroll = self.statement_attributes()?.or(unroll);
            let Some(label) = self.label()? else { break };
            statements.push(self.program.statements.push(Stmt::Label(label)));
            if self.at(Kind::RightBrace) {
                return Ok(());
            }
        }

        let span = self.peek().span();
        let statement = match self.binding_ahead(0) {
            Binding::Typedef(_) | Binding::Keyword(Keyword::Specifier(_) | Keyword::StaticAssert) => {
                return self.declaration(statements);
            }
            Binding::Keyword(Keyword::If) => self.if_chain()?,
            Binding::Keyword(Keyword::Switch) => self.switch()?,
            Binding::Keyword(keyword @ (Keyword::While | Keyword::Do | Keyword::For)) => {
                self.next();
                let mut prologue = Vec::new();
                let parsed = self.scoped(|this| this.iteration(keyword, &mut prologue))?;
                prologue.push(
                    self.program.statements.push(Stmt::Loop(Loop { unroll: unroll.unwrap_or_default(), ..parsed })),
                );
                Stmt::Block(prologue.into())
            }
            Binding::Keyword(keyword @ (Keyword::Break | Keyword::Continue | Keyword::Goto | Keyword::Return)) => {
                self.next();
                let jump = self.jump(keyword, span)?;
                self.expect(Kind::Semicolon)?;
                jump
            }
            Binding::Keyword(Keyword::Asm) => return self.empty_assembly(),
            _ if self.at(Kind::LeftBrace) => Stmt::Block(self.governed()?.into()),
            _ if self.eat(Kind::Semicolon) => return Ok(()),
            _ if self.at_unknown_type() => return self.declaration(statements),
            _ => {
                let expression = self.full_value()?;
                self.expect(Kind::Semicolon)?;
                Stmt::Expr(expression)
            }
        };
        statements.push(self.program.statements.push(statement));
        Ok(())
    }

    /// Reads the pragmas and attributes before a statement or label, but not those that start a declaration.
    fn statement_attributes(&mut self) -> Result<Option<Unroll>> {
        self.obey_pragmas();
        while self.eat_keyword(Keyword::Extension) {}
        let (start, mut attributes) = (self.cursor, Attributes::default());
        self.attributes(&mut attributes)?;
        if self.starts_type(0) {
            self.cursor = start;
        }
        Ok(attributes.unroll.or(self.pragmas.unroll.take()))
    }

    /// assembly = "__asm__" "volatile"? "(" string ":"* clobbers ")" ";"
    ///
    /// With no instruction or operand, it only hinders an optimiser, so it is dropped.
    fn empty_assembly(&mut self) -> Result<()> {
        let span = self.next().span();
        self.eat_keyword(Keyword::Specifier(Specifier::Modifier(Modifiers::VOLATILE)));
        self.expect(Kind::LeftParen)?;
        let is_empty = self.string_bytes().is_empty();
        while self.eat(Kind::Colon) || self.eat(Kind::String) || self.eat(Kind::Comma) {}
        if !(is_empty && self.eat(Kind::RightParen)) {
            return self.fail(span, "inline assembly is not supported");
        }
        self.expect(Kind::Semicolon)
    }

    fn full_value(&mut self) -> Result<ExprId> {
        let expression = self.expression()?;
        self.rvalue(expression)
    }

    fn test(&mut self) -> Result<ExprId> {
        let expression = self.expression()?;
        self.condition(expression)
    }

    /// label = name ":" | "case" expr ("..." expr)? ":" | "default" ":"
    fn label(&mut self) -> Result<Option<LabelId>> {
        let token = self.peek();
        let label = match self.binding_ahead(0) {
            Binding::Keyword(keyword @ (Keyword::Case | Keyword::Default)) => {
                self.next();
                self.case(keyword, token.span())?
            }
            _ if token.kind == Kind::Identifier && self.peek_ahead(1).kind == Kind::Colon => {
                self.expect_name()?;
                let label = self.state()?.named_label(token.name, token.span());
                let id = label.id;
                if label.undefined.take().is_none() {
                    return self.conflict(token, "is already a label in this function", None);
                }
                id
            }
            _ => return Ok(None),
        };
        self.expect(Kind::Colon)?;
        Ok(Some(label))
    }

    fn case(&mut self, keyword: Keyword, start: Span) -> Result<LabelId> {
        let first = if keyword == Keyword::Case { Some(self.integer_constant()?.0) } else { None };
        let last = if first.is_some() && self.eat(Kind::Ellipsis) { Some(self.integer_constant()?.0) } else { first };
        let (span, state) = (self.since(start), self.state()?);
        let label = state.new_label();
        let Some(switch) = state.switch() else { return self.fail(span, "this label is not inside a `switch`") };
        switch.label_count += 1;
        let Some((first, last)) = first.zip(last) else {
            let earlier = switch.default.replace(label);
            return earlier.map_or(Ok(label), |_| self.fail(span, "this `switch` already has a `default`"));
        };
        for value in first..=last {
            let bits = value as u64 & switch.selector.to_ir().mask();
            if !switch.seen.insert(bits) {
                return self.fail(span, format!("this `switch` already has a case for {value}"));
            } else if switch.cases.len() == limits::CASES {
                return self.fail(span, format!("this `switch` is over the limit of {} cases", limits::CASES));
            }
            switch.cases.push((bits, label));
        }
        self.count_range((last - first).max(0) as u64, span).map(|()| label)
    }

    /// if = "if" "(" expr ")" statement ("else" statement)?, where a chain of `else if` does not count as nesting
    fn if_chain(&mut self) -> Result<Stmt> {
        let mut arms = Vec::new();
        let mut otherwise = None;
        while self.eat_keyword(Keyword::If) {
            arms.push((self.parenthesized(Self::test)?, self.governed_block()?));
            if !self.eat_keyword(Keyword::Else) {
                break;
            } else if self.binding_ahead(0) != Binding::Keyword(Keyword::If) {
                otherwise = Some(self.governed_block()?);
                break;
            }
        }
        for (condition, then) in arms.drain(1..).rev() {
            otherwise = Some(self.program.statements.push(Stmt::If(condition, then, otherwise)));
        }
        Ok(Stmt::If(arms[0].0, arms[0].1, otherwise))
    }

    /// Reads the body of a loop or switch, and returns what that learnt of its jumps or cases.
    fn enclosed(&mut self, construct: Enclosing) -> Result<(Vec<StmtId>, Option<Enclosing>)> {
        self.state()?.enclosing.push(construct);
        let body = self.governed();
        let construct = self.state()?.enclosing.pop();
        Ok((body?, construct))
    }

    /// switch = "switch" "(" expr ")" statement
    fn switch(&mut self) -> Result<Stmt> {
        self.next();
        let selector = self.parenthesized(Self::full_value)?;
        let scalar = self.integer_operand(selector)?.promoted();
        let selector = self.convert(selector, Type::Number(scalar, 1));
        let cases =
            Cases { selector: scalar, cases: vec![], seen: FxHashSet::default(), default: None, label_count: 0 };
        let (body, Some(Enclosing::Switch(found))) = self.enclosed(Enclosing::Switch(cases))? else {
            return Err(Reported);
        };
        let own: FxHashSet<_> = found.cases.iter().map(|case| case.1).chain(found.default).collect();
        let is_own =
            |&&statement: &&StmtId| matches!(self.program[statement], Stmt::Label(label) if own.contains(&label));
        let has_nested_cases = body.iter().filter(is_own).count() != found.label_count;
        self.state()?.is_tangled |= has_nested_cases;
        Ok(Stmt::Switch(Box::new(Switch { selector, body, cases: found.cases, default: found.default })))
    }

    /// iteration = "while" "(" expr ")" statement | "do" statement "while" "(" expr ")" ";"
    ///           | "for" "(" (declaration | expr? ";") expr? ";" expr? ")" statement
    fn iteration(&mut self, keyword: Keyword, prologue: &mut Vec<StmtId>) -> Result<Loop> {
        let (mut condition, mut step) = (None, None);
        if keyword == Keyword::While {
            condition = Some(self.parenthesized(Self::test)?);
        } else if keyword == Keyword::For {
            self.expect(Kind::LeftParen)?;
            if self.starts_type(0) || self.at_unknown_type() {
                self.declaration(prologue)?;
            } else if let Some(first) = self.clause(Self::full_value, Kind::Semicolon)? {
                prologue.push(self.program.statements.push(Stmt::Expr(first)));
            }
            condition = self.clause(Self::test, Kind::Semicolon)?;
            step = self.clause(Self::full_value, Kind::RightParen)?;
        }
        let (body, Some(Enclosing::Loop(jumps))) = self.enclosed(Enclosing::Loop(Jumps::default()))? else {
            return Err(Reported);
        };
        if keyword == Keyword::Do {
            if !self.eat_keyword(Keyword::While) {
                return self.expected("`while`");
            }
            condition = Some(self.parenthesized(Self::test)?);
            self.expect(Kind::Semicolon)?;
        }
        let condition = condition.filter(|&condition| !matches!(self.program[condition].kind, ExprKind::Constant(1)));
        let (body, tests_first) = (self.block(body), keyword != Keyword::Do);
        Ok(Loop { condition, tests_first, body, step, jumps, unroll: Default::default() })
    }

    fn clause(&mut self, parse: fn(&mut Self) -> Result<ExprId>, end: Kind) -> Result<Option<ExprId>> {
        let expression = if self.at(end) { None } else { Some(parse(self)?) };
        self.expect(end).map(|()| expression)
    }

    /// jump = "break" | "continue" | "goto" name | "return" expr?
    fn jump(&mut self, keyword: Keyword, span: Span) -> Result<Stmt> {
        if keyword == Keyword::Return {
            return self.return_value(span).map(Stmt::Return);
        } else if keyword == Keyword::Goto {
            let (name, state) = (self.expect_name()?, self.state()?);
            state.is_tangled = true;
            return Ok(Stmt::Goto(state.named_label(name.name, name.span()).id));
        }
        for construct in self.state()?.enclosing.iter_mut().rev() {
            match (construct, keyword) {
                (Enclosing::Switch(_), Keyword::Break) => return Ok(Stmt::Break(span)),
                (Enclosing::Switch(_), _) => {}
                (Enclosing::Loop(jumps), Keyword::Break) => {
                    jumps.breaks = true;
                    return Ok(Stmt::Break(span));
                }
                (Enclosing::Loop(jumps), _) => {
                    jumps.continues = true;
                    return Ok(Stmt::Continue(span));
                }
            }
        }
        self.fail(
            span,
            if keyword == Keyword::Break {
                "`break` is not inside a loop or `switch`"
            } else {
                "`continue` is not inside a loop"
            },
        )
    }

    fn return_value(&mut self, span: Span) -> Result<Option<ExprId>> {
        let result = self.state()?.result;
        if self.at(Kind::Semicolon) {
            return if result == Type::Void { Ok(None) } else { self.fail(span, "this function must return a value") };
        }
        let value = self.expression()?;
        if result == Type::Void && self.type_of(value) != Type::Void {
            return self.fail(self.program[value].span, "a `void` function cannot return a value");
        }
        self.assigned(value, result).map(Some)
    }
}
