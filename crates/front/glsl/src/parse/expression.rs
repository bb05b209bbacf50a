//! Expressions.

use cruller_ir::Type;
use cruller_syntax::Kind;

use super::Parser;
use crate::check::Checked;
use crate::language::feature::PACK_420;
use crate::language::keyword::Word;
use crate::tree::{ExprId, Exprs};

impl Parser<'_> {
    /// `expression = assignment ("," assignment)*`
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let first = self.assignment()?;
        if self.kind() != Kind::Comma {
            return Ok(first);
        }
        let mut items = Exprs::from_slice(&[first]);
        while self.eat(Kind::Comma) {
            items.push(self.assignment()?);
        }
        self.checker.comma(&items)
    }

    /// `assignment = conditional (("=" | "+=" | ...) assignment)?`
    pub(super) fn assignment(&mut self) -> Checked<ExprId> {
        let target = self.conditional()?;
        let operator = self.kind().compound_operator();
        if operator.is_none() && self.kind() != Kind::Equal {
            return Ok(target);
        }
        let span = self.advance().span();
        let value = self.nested(Self::assignment)?;
        self.checker.assign(target, operator, value, span)
    }

    /// `conditional = binary ("?" expression ":" assignment)?`
    pub(super) fn conditional(&mut self) -> Checked<ExprId> {
        let condition = self.binary(1)?;
        if self.kind() != Kind::Question {
            return Ok(condition);
        }
        let span = self.advance().span();
        let if_true = self.controlled(|parser| parser.nested(Self::expression))?;
        self.expect(Kind::Colon)?;
        let if_false = self.controlled(|parser| parser.nested(Self::assignment))?;
        self.checker.conditional(condition, if_true, if_false, span)
    }

    /// Binary operators that bind at least as tightly as `lowest`.
    fn binary(&mut self, lowest: u8) -> Checked<ExprId> {
        let mut left = self.unary()?;
        while let Some(precedence) = self.kind().precedence().filter(|&precedence| precedence >= lowest) {
            let operator = self.advance();
            let right = self.binary(precedence + 1)?;
            left = self.checker.binary(operator.kind, left, right, operator.span())?;
        }
        Ok(left)
    }

    /// `unary = ("+" | "-" | "!" | "~" | "++" | "--") unary | postfix`
    fn unary(&mut self) -> Checked<ExprId> {
        use Kind::{Bang, Minus, MinusMinus, Plus, PlusPlus, Tilde};
        if !matches!(self.kind(), Plus | Minus | Bang | Tilde | PlusPlus | MinusMinus) {
            return self.postfix();
        }
        let operator = self.advance();
        let operand = self.nested(Self::unary)?;
        match operator.kind {
            PlusPlus | MinusMinus => self.checker.increment(operator.kind, operand, false, operator.span()),
            _ => self.checker.unary(operator.kind, operand, operator.span()),
        }
    }

    /// `postfix = primary ("[" expression "]" | "." name ("(" ")")? | arguments | "++" | "--")*`
    fn postfix(&mut self) -> Checked<ExprId> {
        let start = self.span();
        let mut operand = self.primary()?;
        loop {
            operand = match self.kind() {
                Kind::LeftBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(Kind::RightBracket)?;
                    self.checker.index(operand, index, self.span_from(start))?
                }
                Kind::Dot => {
                    self.advance();
                    let (name, span) = self.identifier()?;
                    if self.kind() == Kind::LeftParen {
                        let args = self.arguments()?;
                        self.checker.method(operand, name, &args, span)?
                    } else {
                        self.checker.field(operand, name, span)?
                    }
                }
                Kind::LeftParen if self.checker.is_subroutine(operand) => {
                    let args = self.arguments()?;
                    self.checker.call_subroutine(operand, &args, self.span_from(start))?
                }
                Kind::PlusPlus | Kind::MinusMinus => {
                    let operator = self.advance();
                    self.checker.increment(operator.kind, operand, true, operator.span())?
                }
                _ => return Ok(operand),
            };
        }
    }

    /// `primary = literal | "(" expression ")" | type arguments | name arguments | name`
    fn primary(&mut self) -> Checked<ExprId> {
        let token = self.token();
        let span = token.span();
        match (token.kind, self.word()) {
            (Kind::Number, _) => {
                self.advance();
                self.number(token)
            }
            (Kind::LeftParen, _) => self.nested(Self::parenthesized),
            (_, Some(Word::NonUniform)) => {
                self.advance();
                let operand = self.nested(Self::parenthesized)?;
                self.checker.nonuniform(operand)
            }
            (_, Some(Word::Bool(value))) => {
                self.advance();
                Ok(self.checker.literal(Type::BOOL, &[value.into()], span))
            }
            _ if self.named_type().is_some() => {
                let ty = self.type_specifier()?;
                let args = self.arguments()?;
                self.checker.construct(ty, &args, span)
            }
            (_, Some(Word::Identifier)) => {
                self.advance();
                if self.kind() != Kind::LeftParen || self.checker.names_subroutine_uniform(token.name) {
                    return self.checker.variable(token.name, span);
                }
                let args = self.arguments()?;
                self.checker.call(token.name, &args, span)
            }
            _ => Err(self.unexpected("an expression")),
        }
    }

    /// `arguments = "(" ("void" | assignment ("," assignment)*)? ")"`
    fn arguments(&mut self) -> Checked<Exprs> {
        self.expect(Kind::LeftParen)?;
        let mut args = Exprs::new();
        if !self.eat_empty_list() {
            self.separated(|parser| parser.nested(Self::assignment).map(|arg| args.push(arg)))?;
            self.expect(Kind::RightParen)?;
        }
        Ok(args)
    }

    /// `"void"? ")"`
    pub(super) fn eat_empty_list(&mut self) -> bool {
        if self.kind_ahead(1) == Kind::RightParen {
            self.eat_word(Word::Type(Type::Void));
        }
        self.eat(Kind::RightParen)
    }

    /// `initializer = assignment | "{" initializer ("," initializer)* ","? "}"`
    pub(super) fn initializer(&mut self, ty: Type) -> Checked<ExprId> {
        let start = self.span();
        if !self.eat(Kind::LeftBrace) {
            return self.assignment();
        }
        self.checker.require(PACK_420, start, "an initialiser list")?;
        let mut items = Exprs::new();
        while items.is_empty() || self.eat(Kind::Comma) && self.kind() != Kind::RightBrace {
            let part = self.checker.listed_part(ty, items.len(), self.span())?;
            items.push(self.nested(|parser| parser.initializer(part))?);
        }
        self.expect(Kind::RightBrace)?;
        self.checker.aggregate(ty, &items, start)
    }
}
