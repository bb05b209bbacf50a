//! Evaluates the expression of `#if` (C99 6.10.1).

use super::{Preprocessor, Rules, limits};
use crate::{Diagnostic, Kind, Names, Span, Token, literal};

impl Preprocessor<'_> {
    /// Reads the rest of the line as a condition.
    pub(super) fn condition(&mut self, directive: Span) -> bool {
        let line = self.rest_of_line();
        self.expansion.in_condition = true;
        let line = self.expand_line(&line);
        self.expansion.in_condition = false;
        let mut rest = &line[..];
        let value = self.evaluate(directive, &mut rest);
        if let (Some(_), [extra, ..]) = (value, rest) {
            self.error(extra.span(), format!("expected an operator, found `{}`", self.spelling(*extra)));
        }
        value.is_some_and(|value| value != 0)
    }

    /// Takes one expression from the front of `tokens`.
    pub(super) fn evaluate(&mut self, directive: Span, tokens: &mut &[Token]) -> Option<i64> {
        let mut evaluator = Evaluator { tokens, names: &self.context.names, rules: self.rules, directive, depth: 0 };
        let result = evaluator.conditional(true);
        *tokens = evaluator.tokens;
        result.map(|number| number.value).map_err(|diagnostic| self.report(diagnostic)).ok()
    }
}

#[derive(Clone, Copy)]
struct Number {
    value: i64,
    unsigned: bool,
}

fn signed(value: impl Into<i64>) -> Number {
    Number { value: value.into(), unsigned: false }
}

/// Each method takes `live`, which is false within an operand that `&&`, `||` or `?:` leaves unevaluated.
struct Evaluator<'t, 'n> {
    tokens: &'t [Token],
    names: &'n Names,
    rules: Rules,
    directive: Span,
    depth: usize,
}

type Result = std::result::Result<Number, Diagnostic>;

impl Evaluator<'_, '_> {
    fn eat(&mut self, kind: Kind) -> bool {
        self.tokens.first().is_some_and(|token| token.kind == kind) && self.tokens.split_off_first().is_some()
    }

    fn error(&self, message: impl Into<String>) -> Result {
        Err(Diagnostic::error(self.tokens.first().map_or(self.directive, |token| token.span()), message))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.depth == limits::NESTING {
            return self.error(format!("this expression is nested more than {} deep", limits::NESTING));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    fn conditional(&mut self, live: bool) -> Result {
        let condition = self.binary(0, live)?;
        if self.rules.glsl || !self.eat(Kind::Question) {
            return Ok(condition);
        }
        let holds = condition.value != 0;
        let then = self.nested(|this| this.conditional(live && holds))?;
        if !self.eat(Kind::Colon) {
            return self.error("expected `:`");
        }
        let otherwise = self.nested(|this| this.conditional(live && !holds))?;
        Ok(Number {
            value: if holds { then.value } else { otherwise.value },
            unsigned: then.unsigned | otherwise.unsigned,
        })
    }

    fn binary(&mut self, above: u8, live: bool) -> Result {
        let mut left = self.nested(|this| this.unary(live))?;
        while let Some(&operator) = self.tokens.first().filter(|token| token.kind != Kind::CaretCaret)
            && let Some(precedence) = operator.kind.precedence().filter(|&precedence| precedence > above)
        {
            self.eat(operator.kind);
            let settled = operator.kind == if left.value == 0 { Kind::AndAnd } else { Kind::OrOr };
            let right = self.binary(precedence, live && !settled)?;
            if live && right.value == 0 && matches!(operator.kind, Kind::Slash | Kind::Percent) {
                return Err(Diagnostic::error(operator.span(), "division by zero"));
            }
            left = apply(operator.kind, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result {
        let Some(&token) = self.tokens.split_off_first() else { return self.error("this expression is cut short") };
        let text = self.names.spelling(token);
        let invalid = |what| Err(Diagnostic::error(token.span(), format!("`{text}` {what}")));
        match token.kind {
            Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Bang => {
                let operand = self.nested(|this| this.unary(live))?;
                Ok(match token.kind {
                    Kind::Minus => Number { value: operand.value.wrapping_neg(), ..operand },
                    Kind::Tilde => Number { value: !operand.value, ..operand },
                    Kind::Bang => signed(operand.value == 0),
                    _ => operand,
                })
            }
            Kind::LeftParen => {
                let mut inner = self.conditional(live)?;
                while !self.rules.glsl && self.eat(Kind::Comma) {
                    inner = self.conditional(live)?;
                }
                if self.eat(Kind::RightParen) { Ok(inner) } else { self.error("expected `)`") }
            }
            Kind::Identifier if live && self.rules.undefined_is_error => invalid("is not defined"),
            Kind::Identifier => Ok(signed(text == "true" && !self.rules.glsl)),
            Kind::Character if !self.rules.glsl => Ok(signed(literal::character(text).unwrap_or(0))),
            Kind::Number => {
                let integer = literal::integer(text);
                let (Some(value), Some((unsigned, _))) = (integer.value, integer.c_suffix()) else {
                    return invalid("is not a 64-bit integer");
                };
                Ok(Number { value: value as i64, unsigned: unsigned || (value as i64) < 0 })
            }
            _ => invalid("cannot start an expression here"),
        }
    }
}

fn apply(operator: Kind, left: Number, right: Number) -> Number {
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let unsigned = left.unsigned || (right.unsigned && !is_shift);
    let widen = |number: Number| if unsigned { i128::from(number.value as u64) } else { i128::from(number.value) };
    let (a, b) = (widen(left), widen(right));
    let value = match operator {
        Kind::OrOr => return signed(a != 0 || b != 0),
        Kind::AndAnd => return signed(a != 0 && b != 0),
        Kind::EqualEqual => return signed(a == b),
        Kind::BangEqual => return signed(a != b),
        Kind::Less => return signed(a < b),
        Kind::Greater => return signed(a > b),
        Kind::LessEqual => return signed(a <= b),
        Kind::GreaterEqual => return signed(a >= b),
        Kind::Pipe => a | b,
        Kind::Caret => a ^ b,
        Kind::Ampersand => a & b,
        Kind::ShiftLeft => a << b.clamp(0, 64),
        Kind::ShiftRight => a >> b.clamp(0, 64),
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Number { value: value as i64, unsigned }
}
