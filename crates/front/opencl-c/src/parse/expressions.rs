//! The grammar of expressions. What each form means is in `check`.

use cruller_syntax::{Kind, Span, Token};

use super::scope::{Binding, Keyword};
use super::{Parser, Reported, Result};
use crate::tree::{ExprId, ExprKind, Exprs, Stmt};
use crate::types::{Layout, Qualified, Type};

impl Parser<'_> {
    /// expr = assignment ("," assignment)*
    pub(crate) fn expression(&mut self) -> Result<ExprId> {
        let mut last = self.assignment()?;
        if !self.at(Kind::Comma) {
            return Ok(last);
        }
        let (start, mut earlier) = (self.program[last].span, Vec::new());
        last = self.rvalue(last)?;
        while self.eat(Kind::Comma) {
            earlier.push(self.program.statements.push(Stmt::Expr(last)));
            last = self.value()?;
        }
        let block = self.program.statements.push(Stmt::Block(earlier.into()));
        Ok(self.add(ExprKind::Then(block, last), self.type_of(last), self.since(start)))
    }

    /// assignment = conditional (("=" | "+=" | ...) assignment)?
    pub(crate) fn assignment(&mut self) -> Result<ExprId> {
        let target = self.conditional()?;
        let operator = self.peek().kind.compound_operator();
        if operator.is_none() && !self.at(Kind::Equal) {
            return Ok(target);
        }
        self.next();
        let value = self.nested(Self::assignment)?;
        self.assign(target, operator, value, false)
    }

    /// An assignment-expression, as a value.
    pub(crate) fn value(&mut self) -> Result<ExprId> {
        let expression = self.assignment()?;
        self.rvalue(expression)
    }

    /// Values between commas, and the bracket that closes them.
    pub(crate) fn expression_list(&mut self, close: Kind) -> Result<Exprs> {
        let mut values = Exprs::new();
        // Only braces allow a comma after the last.
        while !(self.at(close) && (values.is_empty() || close == Kind::RightBrace)) {
            values.push(self.value()?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(close).map(|()| values)
    }

    pub(crate) fn integer_constant(&mut self) -> Result<(i128, Span)> {
        let expression = self.nested(Self::conditional)?;
        let span = self.program[expression].span;
        self.program
            .integer(expression)
            .map_or_else(|| self.fail(span, "expected an integer constant"), |value| Ok((value, span)))
    }

    /// conditional = binary ("?" expr? ":" conditional)?
    fn conditional(&mut self) -> Result<ExprId> {
        let first = self.unary()?;
        let condition = self.binary_operators(first, 0)?;
        if !self.eat(Kind::Question) {
            return Ok(condition);
        }
        let then = if self.at(Kind::Colon) { None } else { Some(self.nested(Self::expression)?) };
        self.expect(Kind::Colon)?;
        let otherwise = self.nested(Self::conditional)?;
        match then {
            Some(then) => self.choose(condition, then, otherwise),
            None => self.evaluated_once(condition, |this, value| this.choose(value, value, otherwise)),
        }
    }

    /// Extends `left` with the operators that bind more tightly than `above`.
    #[inline]
    fn binary_operators(&mut self, mut left: ExprId, above: u8) -> Result<ExprId> {
        while let Some(precedence) = self.peek().kind.precedence().filter(|&precedence| precedence > above) {
            let operator = self.next().kind;
            let first = self.unary()?;
            let right = self.binary_operators(first, precedence)?;
            left = self.binary(operator, left, right)?;
        }
        Ok(left)
    }

    /// unary = ("+" | "-" | "!" | "~" | "*" | "&" | "++" | "--") unary | cast | postfix
    fn unary(&mut self) -> Result<ExprId> {
        use Kind::*;
        let token = self.peek();
        let primary = match token.kind {
            Identifier => self.identifier(token)?,
            Number => self.number(token).inspect(|_| self.cursor += 1)?,
            Character => self.character(token).inspect(|_| self.cursor += 1)?,
            String => {
                let bytes = self.string_bytes();
                self.string(bytes, self.since(token.span()))?
            }
            LeftParen if self.starts_type(1) => return self.cast(),
            LeftParen if self.peek_ahead(1).kind == LeftBrace => self.parenthesized(Self::statement_expression)?,
            LeftParen => self.parenthesized(Self::expression)?,
            Plus | Minus | Bang | Tilde | Star | Ampersand | PlusPlus | MinusMinus => {
                self.next();
                let operand = self.nested(Self::unary)?;
                return self.prefix(token.kind, operand, self.since(token.span()));
            }
            _ => return self.expected("an expression"),
        };
        self.postfix(primary)
    }

    /// cast = "(" type-name ")" (unary | "(" assignment ("," assignment)* ")" | "{" ... "}")
    fn cast(&mut self) -> Result<ExprId> {
        let start = self.peek().span();
        let ty = self.parenthesized(Self::type_name)?;
        let literal = match ty.ty {
            _ if self.at(Kind::LeftBrace) => self.compound_literal(ty, start)?,
            Type::Number(scalar, width @ 2..)
                if self.at(Kind::LeftParen) && !self.starts_type(1) && self.peek_ahead(1).kind != Kind::LeftBrace =>
            {
                self.next();
                let parts = self.nested(|this| this.expression_list(Kind::RightParen))?;
                self.vector_literal(scalar, width, parts, self.since(start))?
            }
            _ => {
                let operand = self.nested(Self::unary)?;
                return self.explicit_cast(operand, ty.ty, self.since(start));
            }
        };
        self.postfix(literal)
    }

    /// postfix = primary ("[" expr "]" | "." name | "->" name | "++" | "--")*
    #[inline]
    pub(crate) fn postfix(&mut self, mut operand: ExprId) -> Result<ExprId> {
        use Kind::*;
        while let operator @ (LeftBracket | Dot | Arrow | PlusPlus | MinusMinus | LeftParen) = self.peek().kind {
            let start = self.program[operand].span;
            self.next();
            operand = match operator {
                LeftBracket => {
                    let index = self.nested(Self::expression)?;
                    self.expect(RightBracket)?;
                    self.subscript(operand, index, self.since(start))?
                }
                Dot | Arrow => {
                    let whole = if operator == Arrow { self.dereference(operand, start)? } else { operand };
                    let name = self.expect_name()?;
                    self.member(whole, name)?
                }
                LeftParen => return self.fail(start, "this is not a function"),
                _ => self.increment(operator, operand, true, self.since(start))?,
            };
        }
        Ok(operand)
    }

    fn identifier(&mut self, token: Token) -> Result<ExprId> {
        let (binding, span) = (self.binding_ahead(0), token.span());
        if matches!(binding, Binding::Typedef(_)) {
            return self.expected("an expression");
        }
        self.next();
        match binding {
            Binding::Variable(variable) => {
                Ok(self.add(ExprKind::Variable(variable), self.program.variables[variable].ty, span))
            }
            Binding::Enumerator(scalar, bits) => Ok(self.constant(Type::Number(scalar, 1), bits, span)),
            Binding::Function(latest) if self.at(Kind::LeftParen) => self.nested(|this| this.call(token, Some(latest))),
            Binding::Function(_) => self.fail(span, "OpenCL C has no function pointers; a function can only be called"),
            Binding::Keyword(Keyword::Bool(value)) => Ok(self.constant(Type::BOOL, value.into(), span)),
            Binding::Keyword(Keyword::Extension) => self.nested(Self::unary),
            Binding::Keyword(Keyword::Generic) => self.parenthesized(Self::generic_selection),
            Binding::Keyword(keyword @ (Keyword::Sizeof | Keyword::Alignof | Keyword::VecStep)) => {
                self.measure(keyword, span)
            }
            Binding::Keyword(_) => {
                self.cursor -= 1;
                self.expected("an expression")
            }
            Binding::Poisoned => Err(Reported),
            _ if self.at(Kind::LeftParen) => self.nested(|this| this.call(token, None)),
            _ => match (self.spelling(token), &self.function) {
                ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) => {
                    self.string(self.context.names[function.name].into(), span)
                }
                _ => self.undeclared(token),
            },
        }
    }

    pub(crate) fn undeclared<T>(&mut self, name: Token) -> Result<T> {
        self.names.declare(name.name, Binding::Poisoned);
        self.fail(name.span(), format!("`{}` is not declared", self.spelling(name)))
    }

    /// ("sizeof" | "_Alignof" | "vec_step") ("(" type-name ")" | unary)
    fn measure(&mut self, keyword: Keyword, start: Span) -> Result<ExprId> {
        let (mut ty, mut least_align) = (None, None);
        if self.at(Kind::LeftParen) && self.starts_type(1) {
            ty = Some(self.parenthesized(Self::type_name)?);
        }
        if ty.is_none() || self.at(Kind::LeftBrace) {
            let operand = match ty {
                Some(ty) => self.compound_literal(ty, start)?,
                None => self.nested(Self::unary)?,
            };
            ty = Some(self.program[operand].ty);
            if let ExprKind::Variable(variable) = self.program[operand].kind {
                least_align = self.program.variables[variable].align;
            }
        }
        let (ty, span): (Qualified, _) = (ty.ok_or(Reported)?, self.since(start));
        let layout = if ty.ty == Type::Void { Layout { size: 1, align: 1 } } else { self.layout(ty, span)? };
        match (keyword, ty.ty) {
            (Keyword::Sizeof, _) => Ok(self.constant(Type::ULONG, layout.size, span)),
            (Keyword::Alignof, _) => {
                Ok(self.constant(Type::ULONG, layout.align.max(least_align.unwrap_or(1)).into(), span))
            }
            (_, Type::Number(_, width)) => Ok(self.constant(Type::INT, width.next_power_of_two().into(), span)),
            _ => self.fail(span, "`vec_step` needs a scalar or vector"),
        }
    }

    /// generic-selection = assignment ("," (type-name | "default") ":" assignment)+
    fn generic_selection(&mut self) -> Result<ExprId> {
        let control = self.value()?;
        let (wanted, mut chosen, mut fallback) = (self.type_of(control), None, None);
        while self.eat(Kind::Comma) {
            let ty = if self.eat_keyword(Keyword::Default) { None } else { Some(self.type_name()?.ty) };
            self.expect(Kind::Colon)?;
            let value = Some(self.assignment()?);
            match ty {
                None => fallback = value,
                Some(ty) if ty == wanted => chosen = value,
                Some(_) => {}
            }
        }
        let span = self.program[control].span;
        chosen
            .or(fallback)
            .map_or_else(|| self.fail(span, format!("no association matches `{}`", self.spell(wanted))), Ok)
    }
}
