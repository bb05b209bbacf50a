//! Conversions between scalars, implicit (GLSL 4.60, section 4.1.10) and written.

use cruller_ir::{Op, Scalar, Type};

use super::{Checked, Checker};
use crate::language::feature::{IMPLICIT_CONVERSIONS, RANKED_CONVERSIONS, SIZED_TYPES};
use crate::tree::{ExprId, Exprs};
use crate::types::{by_class, scalar_of, with_scalar};

impl Checker<'_> {
    pub(super) fn converts_scalar(&self, from: Scalar, to: Scalar) -> bool {
        let is_onward = match (from.is_float(), to.is_float()) {
            _ if from == to => return true,
            _ if from == Scalar::Bool => return false,
            (true, false) => return false,
            (false, false) => (from.bits(), from.is_unsigned()) < (to.bits(), to.is_unsigned()),
            (_, true) => from.bits() <= to.bits(),
        };
        let feature = if (from, to) == (Scalar::I32, Scalar::U32) { RANKED_CONVERSIONS } else { IMPLICIT_CONVERSIONS };
        is_onward && self.language.has(feature.or(SIZED_TYPES.extensions))
    }

    pub(super) fn converts(&self, from: Type, to: Type) -> bool {
        let scalars = || scalar_of(from).zip(scalar_of(to));
        from == to || scalars().is_some_and(|(old, new)| with_scalar(from, new) == to && self.converts_scalar(old, new))
    }

    /// Converts a value implicitly. `what` says what needs the type, as in "the initialiser".
    pub(super) fn coerce(&mut self, expr: ExprId, to: Type, what: &str) -> Checked<ExprId> {
        self.check_readable(expr)?;
        let from = self.ty(expr);
        if from == to {
            return Ok(expr);
        }
        match scalar_of(to).filter(|_| self.converts(from, to)) {
            Some(scalar) => self.convert(expr, scalar),
            None => bail!(self, self.span(expr), "{what} must be `{}`, not `{}`", self.spell(to), self.spell(from)),
        }
    }

    /// Converts two operands to whichever scalar of theirs both can become. They stay as they are if there is none.
    pub(super) fn balance(&mut self, left: ExprId, right: ExprId) -> Checked<(ExprId, ExprId)> {
        Ok(match scalar_of(self.ty(left)).zip(scalar_of(self.ty(right))) {
            Some((a, b)) if self.converts_scalar(a, b) => (self.convert(left, b)?, right),
            Some((a, b)) if self.converts_scalar(b, a) => (left, self.convert(right, a)?),
            // An integer that is too wide for the float beside it.
            Some((a, b)) if a.is_int() && b.is_float() || a.is_float() && b.is_int() => {
                let wide = if a.bits().max(b.bits()) == 64 { Scalar::F64 } else { Scalar::F32 };
                let is_reached = self.converts_scalar(a, wide) && self.converts_scalar(b, wide);
                if is_reached { (self.convert(left, wide)?, self.convert(right, wide)?) } else { (left, right) }
            }
            _ => (left, right),
        })
    }

    /// Converts each component of a scalar, vector or matrix, as a constructor does.
    pub(super) fn convert(&mut self, expr: ExprId, to: Scalar) -> Checked<ExprId> {
        let (ty, span) = (self.ty(expr), self.span(expr));
        let Some(from) = scalar_of(ty).filter(|&from| from != to) else { return Ok(expr) };
        let result = with_scalar(ty, to);
        let op = match (from, to) {
            _ if matches!(ty, Type::Matrix { .. }) => {
                let columns = self.parts(expr)?.into_iter().map(|column| self.convert(column, to));
                let columns = columns.collect::<Checked<Exprs>>()?;
                return self.op(Op::Construct, result, &columns, span);
            }
            (_, Scalar::Bool) => {
                let zero = self.number(ty, 0, span);
                return self.op(by_class(from, [Op::FNe, Op::INe, Op::INe]), result, &[expr, zero], span);
            }
            (Scalar::Bool, _) if to.is_float() => {
                let [one, zero] = [1, 0].map(|value| self.number(result, value, span));
                return self.op(Op::Select, result, &[expr, one, zero], span);
            }
            _ if to.is_float() => by_class(from, [Op::FConvert, Op::SToF, Op::UToF]),
            _ if from.is_float() => by_class(to, [Op::FConvert, Op::FToS, Op::FToU]),
            _ if from.bits() == to.bits() => Op::Bitcast,
            _ if from.bits() > to.bits() => Op::Trunc,
            _ => by_class(from, [Op::FConvert, Op::SExt, Op::ZExt]),
        };
        self.op(op, result, &[expr], span)
    }

    /// Spreads a scalar over this many lanes. A vector stays as it is.
    pub(super) fn splat(&mut self, expr: ExprId, lanes: u8) -> Checked<ExprId> {
        match self.ty(expr) {
            Type::Number(scalar, 1) if lanes > 1 => {
                self.op(Op::Splat, Type::Number(scalar, lanes), &[expr], self.span(expr))
            }
            _ => Ok(expr),
        }
    }
}
