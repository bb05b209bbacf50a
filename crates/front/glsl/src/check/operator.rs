//! Operators (GLSL 4.60, section 5.9), spelled out in the IR's ops.

use cruller_ir::shader::Intrinsic;
use cruller_ir::{Op, Type};
use cruller_syntax::{Kind as Token, Span};

use super::{Checked, Checker, Reported};
use crate::language::feature::{GLSL_120, GLSL_130};
use crate::limits;
use crate::tree::{ExprId, Exprs, Kind};
use crate::types::{Holds, by_class, scalar_of};

fn spelling(operator: Token) -> &'static str {
    operator.punctuation().unwrap_or("")
}

fn is_numeric(ty: Type) -> bool {
    scalar_of(ty).is_some() && !ty.is_bool()
}

impl Checker<'_> {
    pub fn unary(&mut self, operator: Token, operand: ExprId, span: Span) -> Checked<ExprId> {
        let ty = self.ty(operand);
        let span = span.to(self.span(operand));
        match operator {
            Token::Plus if is_numeric(ty) => self.snapshot(operand),
            Token::Minus if is_numeric(ty) => {
                self.componentwise(if ty.is_int() { Op::INeg } else { Op::FNeg }, ty, &[operand], span)
            }
            Token::Bang if ty == Type::BOOL => self.op(Op::Not, ty, &[operand], span),
            Token::Tilde if ty.is_int() => {
                self.require(GLSL_130, span, "`~`")?;
                self.op(Op::Not, ty, &[operand], span)
            }
            _ => bail!(self, span, "`{}` does not apply to `{}`", spelling(operator), self.spell(ty)),
        }
    }

    /// `at` is the operator's span.
    pub fn binary(&mut self, operator: Token, left: ExprId, right: ExprId, at: Span) -> Checked<ExprId> {
        let span = self.span(left).to(self.span(right));
        let written = [self.ty(left), self.ty(right)];
        if matches!(
            operator,
            Token::Percent | Token::Ampersand | Token::Pipe | Token::Caret | Token::ShiftLeft | Token::ShiftRight
        ) {
            self.require(GLSL_130, at, "this operator")?;
        }
        let result = match operator {
            Token::AndAnd | Token::OrOr | Token::CaretCaret => self.logical(operator, left, right, span)?,
            Token::ShiftLeft | Token::ShiftRight => self.shift(operator, left, right, span)?,
            _ => {
                let (left, right) = self.balance(left, right)?;
                match operator {
                    Token::EqualEqual | Token::BangEqual => self.equality(operator, left, right, span)?,
                    Token::Less | Token::Greater | Token::LessEqual | Token::GreaterEqual => {
                        self.relation(operator, left, right, span)?
                    }
                    _ => self.arithmetic(operator, left, right, span)?,
                }
            }
        };
        result.ok_or_else(|| self.mismatch(operator, written, at))
    }

    #[cold]
    fn mismatch(&mut self, operator: Token, types: [Type; 2], span: Span) -> Reported {
        let [left, right] = types.map(|ty| self.spell(ty));
        self.error(span, format!("`{}` does not apply to `{left}` and `{right}`", spelling(operator)))
    }

    /// This and the next few give `None` if the operands' types do not suit the operator.
    fn arithmetic(&mut self, operator: Token, left: ExprId, right: ExprId, span: Span) -> Checked<Option<ExprId>> {
        use Type::{Matrix, Number};
        let (a, b) = (self.ty(left), self.ty(right));
        let Some(scalar) = scalar_of(a).filter(|&scalar| is_numeric(a) && Some(scalar) == scalar_of(b)) else {
            return Ok(None);
        };
        if operator == Token::Star {
            let (product, scale) = (Op::Intrinsic(Intrinsic::MatrixProduct), Op::Intrinsic(Intrinsic::MatrixScale));
            let (fits, ty) = match (a, b) {
                (Matrix { .. }, Number(_, 1)) => return self.op(scale, a, &[left, right], span).map(Some),
                (Number(_, 1), Matrix { .. }) => return self.reversed_op(scale, b, &[left, right], span).map(Some),
                (Matrix { columns, rows, .. }, Number(_, lanes)) => (columns == lanes, Number(scalar, rows)),
                (Number(_, lanes), Matrix { columns, rows, .. }) => (lanes == rows, Number(scalar, columns)),
                (Matrix { columns: inner, rows, .. }, Matrix { columns, rows: other, .. }) => {
                    (inner == other, Matrix { scalar, columns, rows })
                }
                _ => (true, Type::Void),
            };
            if ty != Type::Void {
                return fits.then(|| self.op(product, ty, &[left, right], span)).transpose();
            }
        }
        let ops = match operator {
            Token::Plus => [Op::FAdd, Op::IAdd, Op::IAdd],
            Token::Minus => [Op::FSub, Op::ISub, Op::ISub],
            Token::Star => [Op::FMul, Op::IMul, Op::IMul],
            Token::Slash => [Op::FDiv, Op::SDiv, Op::UDiv],
            _ if scalar.is_float() => return Ok(None),
            Token::Percent => [Op::SRem, Op::SRem, Op::URem],
            Token::Ampersand => [Op::And; 3],
            Token::Pipe => [Op::Or; 3],
            _ => [Op::Xor; 3],
        };
        let ty = match (a, b) {
            (Number(_, 1), _) => b,
            _ if a == b || b == scalar.into() => a,
            _ => return Ok(None),
        };
        self.componentwise(by_class(scalar, ops), ty, &[left, right], span).map(Some)
    }

    /// Applies an op lane by lane, and to a matrix column by column. A scalar operand serves every lane.
    pub(super) fn componentwise(&mut self, op: Op, ty: Type, args: &[ExprId], span: Span) -> Checked<ExprId> {
        let Type::Matrix { scalar, columns, rows } = ty else {
            let mut spread = Exprs::new();
            for &arg in args {
                spread.push(self.splat(arg, ty.lanes())?);
            }
            return self.op(op, ty, &spread, span);
        };
        let mut operands = Vec::new();
        for &arg in args {
            let is_matrix = self.ty(arg) == ty;
            operands.push(if is_matrix {
                self.parts(arg)?
            } else {
                Exprs::from_elem(self.splat(arg, rows)?, columns.into())
            });
        }
        let column = |index: usize| {
            self.op(op, Type::Number(scalar, rows), &operands.iter().map(|parts| parts[index]).collect::<Exprs>(), span)
        };
        let columns = (0..columns.into()).map(column).collect::<Checked<Exprs>>()?;
        self.op(Op::Construct, ty, &columns, span)
    }

    fn shift(&mut self, operator: Token, left: ExprId, right: ExprId, span: Span) -> Checked<Option<ExprId>> {
        let (ty, count) = (self.ty(left), self.ty(right));
        let suits = ty.is_int() && count.is_int() && (!count.is_vector() || count.lanes() == ty.lanes());
        let Some(scalar) = ty.scalar().filter(|_| suits) else { return Ok(None) };
        let op = if operator == Token::ShiftLeft { Op::Shl } else { by_class(scalar, [Op::AShr, Op::AShr, Op::LShr]) };
        let right = self.convert(right, scalar)?;
        self.componentwise(op, ty, &[left, right], span).map(Some)
    }

    fn relation(&mut self, operator: Token, left: ExprId, right: ExprId, span: Span) -> Checked<Option<ExprId>> {
        let ty @ Type::Number(scalar, 1) = self.ty(left) else { return Ok(None) };
        if ty != self.ty(right) || ty.is_bool() {
            return Ok(None);
        }
        let is_strict = matches!(operator, Token::Less | Token::Greater);
        let op = by_class(scalar, if is_strict { [Op::FLt, Op::SLt, Op::ULt] } else { [Op::FLe, Op::SLe, Op::ULe] });
        let make = if matches!(operator, Token::Less | Token::LessEqual) { Self::op } else { Self::reversed_op };
        make(self, op, Type::BOOL, &[left, right], span).map(Some)
    }

    fn equality(&mut self, operator: Token, left: ExprId, right: ExprId, span: Span) -> Checked<Option<ExprId>> {
        let ty = self.ty(left);
        let facts = self.program.types.facts(ty);
        if ty != self.ty(right)
            || ty == Type::Void
            || facts.holds.intersects(Holds::OPAQUE | Holds::SPECIALIZED | Holds::UNSIZED)
        {
            return Ok(None);
        }
        if facts.holds.contains(Holds::ARRAY) {
            self.require(GLSL_120, span, "comparing arrays")?;
        }
        let limit = limits::COMPARED_COMPONENTS;
        self.compared = self.compared.saturating_add(if facts.depth > 0 { facts.components } else { 0 });
        if self.compared > limit {
            return Err(self.give_up(span, format!("the comparisons are over the limit of {limit} scalars")));
        }
        self.compare(operator == Token::EqualEqual, left, right, span).map(Some)
    }

    fn compare(&mut self, is_equal: bool, left: ExprId, right: ExprId, span: Span) -> Checked<ExprId> {
        let (ops, across_lanes, across_parts) = match is_equal {
            true => ([Op::FEq, Op::IEq, Op::IEq], Op::All, Op::And),
            false => ([Op::FNe, Op::INe, Op::INe], Op::Any, Op::Or),
        };
        if let Type::Number(scalar, lanes) = self.ty(left) {
            let each = self.op(by_class(scalar, ops), Type::BOOL.with_lanes(lanes), &[left, right], span)?;
            return if lanes == 1 { Ok(each) } else { self.op(across_lanes, Type::BOOL, &[each], span) };
        }
        let pairs = self.parts(left)?.into_iter().zip(self.parts(right)?);
        let mut results = pairs.map(|(a, b)| self.compare(is_equal, a, b, span)).collect::<Checked<Exprs>>()?;
        // A balanced tree keeps the comparison of long arrays shallow.
        while results.len() > 1 {
            let join = |pair: &[ExprId]| {
                if let &[only] = pair { Ok(only) } else { self.op(across_parts, Type::BOOL, pair, span) }
            };
            results = results.chunks(2).map(join).collect::<Checked<_>>()?;
        }
        Ok(results[0])
    }

    fn logical(&mut self, operator: Token, left: ExprId, right: ExprId, span: Span) -> Checked<Option<ExprId>> {
        if self.ty(left) != Type::BOOL || self.ty(right) != Type::BOOL {
            return Ok(None);
        }
        let op = match operator {
            Token::AndAnd => Op::And,
            Token::OrOr => Op::Or,
            _ => Op::Xor,
        };
        if op == Op::Xor || self.program[right].is_harmless {
            return self.op(op, Type::BOOL, &[left, right], span).map(Some);
        }
        let settled = self.number(Type::BOOL, (op == Op::Or).into(), span);
        let args = if op == Op::Or { [left, settled, right] } else { [left, right, settled] };
        self.add(Kind::Conditional, Type::BOOL, &args, span).map(Some)
    }

    pub fn conditional(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, at: Span) -> Checked<ExprId> {
        self.check_condition(condition)?;
        let (if_true, if_false) = self.balance(if_true, if_false)?;
        let (ty, other) = (self.ty(if_true), self.ty(if_false));
        ensure!(self, ty == other, at, "the arms of `?:` are `{}` and `{}`", self.spell(ty), self.spell(other));
        ensure!(self, !self.program.types.holds(ty, Holds::OPAQUE), at, "`?:` cannot choose between handles");
        if self.program.types.holds(ty, Holds::ARRAY) {
            self.require(GLSL_120, at, "choosing between arrays")?;
        }
        let is_cheap = ty.scalar().is_some() && self.program[if_true].is_harmless && self.program[if_false].is_harmless;
        let kind = if is_cheap { Kind::Op(Op::Select) } else { Kind::Conditional };
        self.add(kind, ty, &[condition, if_true, if_false], self.span(condition).to(self.span(if_false)))
    }

    pub fn comma(&mut self, items: &[ExprId]) -> Checked<ExprId> {
        let (steps, last) = items.split_at(items.len() - 1);
        let sequence = self.after(steps, last[0])?;
        if self.language.since(430, 300) {
            self.program.exprs[sequence].constant = None;
        }
        Ok(sequence)
    }
}
