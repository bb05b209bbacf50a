//! What expressions mean: each function takes checked operands, applies the language's rules and builds the node.

mod calls;
mod conversions;
mod intrinsics;
mod objects;
mod operators;
mod vectors;

pub use calls::Builtins;
use cruller_ir::Op;
use cruller_syntax::{Name, Span};
use smallvec::SmallVec;

use crate::parse::{Parser, Result};
use crate::tree::{Contents, Expr, ExprId, ExprKind, Stmt, Variable};
use crate::types::{Qualified, Space, Type};

impl Parser<'_> {
    #[inline]
    pub fn add(&mut self, kind: ExprKind, ty: impl Into<Qualified>, span: Span) -> ExprId {
        self.program.expressions.push(Expr { kind, ty: ty.into(), span })
    }

    #[inline]
    pub fn type_of(&self, expression: ExprId) -> Type {
        self.program[expression].ty.ty
    }

    #[inline]
    fn span_of(&self, expression: ExprId) -> Span {
        self.program[expression].span
    }

    #[inline]
    fn bits_of(&self, expression: ExprId) -> Option<u64> {
        if let ExprKind::Constant(bits) = self.program[expression].kind { Some(bits) } else { None }
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64, span: Span) -> ExprId {
        self.add(ExprKind::Constant(bits & ty.to_ir().scalar().map_or(u64::MAX, |scalar| scalar.mask())), ty, span)
    }

    /// Applies an IR op, at once if the operands are constants.
    #[inline]
    fn op(&mut self, op: Op, ty: Type, operands: &[ExprId], span: Span) -> ExprId {
        let kind = match self.fold(op, ty, operands) {
            Some(bits) => ExprKind::Constant(bits),
            None => ExprKind::Op(op, self.program.list(operands)),
        };
        self.add(kind, ty, span)
    }

    /// As [`Self::op`], but the last operand is evaluated first.
    fn rotated_op(&mut self, op: Op, ty: Type, operands: &[ExprId], span: Span) -> ExprId {
        if self.fold(op, ty, operands).is_some() {
            return self.op(op, ty, operands, span);
        }
        let mut rotated = SmallVec::<[ExprId; 4]>::from_slice(operands);
        rotated.rotate_right(1);
        let rotated = self.program.list(&rotated);
        self.add(ExprKind::Rotated(op, rotated), ty, span)
    }

    #[inline]
    fn fold(&self, op: Op, ty: Type, operands: &[ExprId]) -> Option<u64> {
        let mut bits = [self.bits_of(*operands.first()?)?; 3];
        for (slot, &operand) in bits.get_mut(..operands.len())?.iter_mut().zip(operands) {
            *slot = self.bits_of(operand)?;
        }
        let (from, to) = (self.type_of(operands[0]).to_ir(), ty.to_ir());
        match op {
            Op::Splat | Op::PtrToInt | Op::IntToPtr | Op::SpaceCast => Some(bits[0]),
            Op::Bitcast => (from.lanes() == to.lanes()).then_some(bits[0]),
            _ => op.evaluate(from.scalar()?, to.scalar()?, &bits[..operands.len()]),
        }
    }

    /// Lets `build` use `expression` many times while it is evaluated once.
    pub fn evaluated_once(
        &mut self,
        expression: ExprId,
        build: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let value = self.rvalue(expression)?;
        if self.bits_of(value).is_some() {
            return build(self, value);
        }
        let (ty, span) = (Qualified::from(self.type_of(value)).in_space(Space::Private), self.span_of(value));
        self.check_passable(ty.ty, span)?;
        let contents = Contents::Automatic(Some([(0, value)].into()));
        let variable = self.program.variables.push(Variable { contents, ..Variable::new(Name::default(), span, ty) });
        let declaration = self.program.statements.push(Stmt::Declare(variable));
        let copy = self.add(ExprKind::Variable(variable), ty, span);
        let result = build(self, copy)?;
        Ok(self.add(ExprKind::Then(declaration, result), self.type_of(result), span))
    }
}
