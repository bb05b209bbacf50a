//! Conversions, implicit (C99 6.3, OpenCL C 6.4) and explicit.

use std::cmp::Ordering;

use cruller_ir::Op;
use cruller_syntax::{Diagnostic, Span};

use crate::limits;
use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Arithmetic, Modifiers, Qualified, Scalar, Space, Type};

impl Parser<'_> {
    /// Makes an expression fit to be used as a value: an array becomes a pointer, and a named constant its value.
    #[inline]
    pub fn rvalue(&mut self, expression: ExprId) -> Result<ExprId> {
        let (ty, span) = (self.program[expression].ty, self.span_of(expression));
        match (ty.ty, self.program[expression].kind) {
            (Type::Array(array), _) => {
                let element = self.program.types.arrays[array].element;
                Ok(self.address(expression, Qualified { ty: element, ..ty }, span))
            }
            (Type::Record(_), _) => self.check_passable(ty.ty, span).map(|()| expression),
            (_, ExprKind::Variable(variable)) => Ok(match self.program.variables[variable].value {
                Some(value) => self.add(self.program[value].kind, ty.ty, span),
                None => expression,
            }),
            _ => Ok(expression),
        }
    }

    /// Checks that values of this type can be copied about.
    pub fn check_passable(&mut self, ty: Type, span: Span) -> Result<()> {
        if self.layout(ty, span)?.size > limits::VARIABLE_BYTES {
            return self.fail(span, format!("this value is over the limit of {} bytes", limits::VARIABLE_BYTES));
        }
        Ok(())
    }

    pub fn integer_operand(&mut self, value: ExprId) -> Result<Scalar> {
        match self.type_of(value) {
            Type::Number(scalar, 1) if !scalar.is_float() => Ok(scalar),
            ty => self.fail(self.span_of(value), format!("expected an integer, found `{}`", self.spell(ty))),
        }
    }

    /// A scalar as a `bool`.
    pub fn condition(&mut self, expression: ExprId) -> Result<ExprId> {
        let value = self.rvalue(expression)?;
        match self.type_of(value) {
            Type::Number(_, 1) | Type::Pointer(..) => Ok(self.convert(value, Type::BOOL)),
            ty => {
                let mut diagnostic = Diagnostic::error(
                    self.span_of(value),
                    format!("a condition cannot have type `{}`", self.spell(ty)),
                );
                diagnostic.label = matches!(ty, Type::Number(..)).then(|| "try `any` or `all`".into());
                self.reject(diagnostic)
            }
        }
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let ty = self.type_of(value);
        self.bits_of(value) == Some(0) && (ty.is_integer() || matches!(ty, Type::Pointer(..)))
    }

    /// Whether `value` converts to `to` without a cast. If so, whether that deserves a warning.
    pub(super) fn implicit(&self, value: ExprId, to: Type) -> Option<bool> {
        let (from, types) = (self.type_of(value), &self.program.types);
        match (from, to) {
            _ if from == to => Some(false),
            (Type::Number(_, 1), Type::Number(..)) | (Type::Pointer(..), Type::BOOL) => Some(false),
            (_, Type::Pointer(..) | Type::Event) if self.is_null(value) => Some(false),
            (Type::Pointer(source, _), Type::Pointer(target, _)) if encloses(target, source) => {
                let (from, to) = (types.pointee(from)?, types.pointee(to)?);
                let drops_const = from.is(Modifiers::CONST) && !to.is(Modifiers::CONST) && target != Space::Constant;
                let signless = |ty: Type| if let Type::Number(..) = ty { Err(ty.to_ir()) } else { Ok(ty) };
                Some(
                    drops_const || signless(from.ty) != signless(to.ty) && from.ty != Type::Void && to.ty != Type::Void,
                )
            }
            (_, Type::Sampler) if from.is_integer() => Some(false),
            (_, Type::Pointer(..)) if from.is_integer() => Some(true),
            (Type::Pointer(..), _) if to.is_integer() => Some(true),
            _ => None,
        }
    }

    /// Converts as if by assignment.
    #[inline]
    pub fn assigned(&mut self, expression: ExprId, to: Type) -> Result<ExprId> {
        let value = self.rvalue(expression)?;
        let (from, span) = (self.type_of(value), self.span_of(value));
        if from == to {
            return Ok(value);
        }
        match self.implicit(value, to) {
            None => return self.cannot_convert(from, to, span),
            Some(true) => {
                self.warn(span, format!("`{}` becomes `{}` without a cast", self.spell(from), self.spell(to)))
            }
            Some(false) => {}
        }
        Ok(self.convert(value, to))
    }

    pub fn explicit_cast(&mut self, expression: ExprId, to: Type, span: Span) -> Result<ExprId> {
        let value = self.rvalue(expression)?;
        let from = self.type_of(value);
        let allowed = match (from, to) {
            (_, Type::Void) => true,
            (Type::Pointer(source, _), Type::Pointer(target, _)) if encloses(source, target) => true,
            (Type::Sampler | Type::Event, _) if to.is_integer() => true,
            _ => self.implicit(value, to).is_some(),
        };
        if !allowed {
            return self.cannot_convert(from, to, span);
        }
        let mut result = self.convert(value, to);
        if self.is_lvalue(result) {
            result = self.add(ExprKind::Retype(result), to, span);
        }
        self.program.expressions[result].span = span;
        Ok(result)
    }

    #[cold]
    fn cannot_convert<T>(&mut self, from: Type, to: Type, span: Span) -> Result<T> {
        let mut diagnostic =
            Diagnostic::error(span, format!("cannot convert `{}` to `{}`", self.spell(from), self.spell(to)));
        diagnostic.label = match (from, to) {
            (Type::Number(_, a), Type::Number(_, b)) if a == b => Some(format!("try `convert_{}`", self.spell(to))),
            (Type::Pointer(..), Type::Pointer(..)) => Some("the address spaces differ".into()),
            _ => None,
        };
        self.reject(diagnostic)
    }

    /// Carries out a conversion that has been found legal. Vectors convert component by component.
    #[inline]
    pub fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        if self.type_of(value) == to { value } else { self.change_type(value, to) }
    }

    fn change_type(&mut self, value: ExprId, to: Type) -> ExprId {
        let (from, span) = (self.type_of(value), self.span_of(value));
        let (op, operand) = match (from, to) {
            // `true` sets every bit of a vector's components.
            (Type::BOOL, Type::Number(scalar, 2..)) if scalar != Scalar::Bool => {
                let mask = self.op(Op::SExt, Type::CHAR, &[value], span);
                return self.convert(mask, to);
            }
            (Type::Number(_, 1), Type::Number(scalar, 2..)) => {
                (Op::Splat, self.convert(value, Type::Number(scalar, 1)))
            }
            (Type::Number(..), Type::Number(Scalar::Bool, _)) => return self.is_nonzero(value, to),
            (Type::Number(source, _), Type::Number(target, _)) => match arithmetic_op(source, target) {
                Some(Op::UToF) if source == Scalar::Bool => {
                    (Op::SToF, self.convert(value, Type::Number(Scalar::Int, to.to_ir().lanes())))
                }
                Some(op) => (op, value),
                None => return self.retype(value, to),
            },
            (Type::Pointer(source, _), Type::Pointer(target, _)) if source != target => (Op::SpaceCast, value),
            (Type::Pointer(..), Type::Number(..)) => {
                let address = self.op(Op::PtrToInt, Type::ULONG, &[value], span);
                return self.convert(address, to);
            }
            (Type::Number(..), Type::Pointer(..)) => (Op::IntToPtr, self.convert(value, Type::ULONG)),
            (Type::Number(..) | Type::Pointer(..), Type::Sampler | Type::Event) => {
                let bits = self.convert(value, Type::UINT);
                return self.retype(bits, to);
            }
            (Type::Sampler | Type::Event, Type::Number(..)) => {
                let bits = self.retype(value, Type::UINT);
                return self.convert(bits, to);
            }
            _ => return self.retype(value, to),
        };
        self.op(op, to, &[operand], span)
    }

    pub(super) fn retype(&mut self, value: ExprId, to: Type) -> ExprId {
        let kind = self.bits_of(value).map_or(ExprKind::Retype(value), ExprKind::Constant);
        self.add(kind, to, self.span_of(value))
    }

    fn is_nonzero(&mut self, value: ExprId, to: Type) -> ExprId {
        // A comparison is an `int` in C; take back the `bool` that it was made from.
        if let ExprKind::Op(Op::ZExt | Op::SExt, operands) = self.program[value].kind
            && self.type_of(self.program[operands][0]) == to
        {
            return self.program[operands][0];
        }
        let (from, span) = (self.type_of(value), self.span_of(value));
        let zero = self.constant(from, 0, span);
        self.op(if from.to_ir().is_float() { Op::FNe } else { Op::INe }, to, &[value, zero], span)
    }
}

/// Whether a pointer into `inner` is also a pointer into `outer`.
pub(super) fn encloses(outer: Space, inner: Space) -> bool {
    outer == inner || (outer == Space::Generic && inner != Space::Constant)
}

/// None if the bits stay as they are.
fn arithmetic_op(from: Scalar, to: Scalar) -> Option<Op> {
    Some(match (from.is_float(), to.is_float()) {
        (true, true) => Op::FConvert,
        (true, false) if to.is_signed() => Op::FToS,
        (true, false) => Op::FToU,
        (false, true) if from.is_signed() => Op::SToF,
        (false, true) => Op::UToF,
        (false, false) => match from.to_ir().bits().cmp(&to.to_ir().bits()) {
            Ordering::Greater => Op::Trunc,
            Ordering::Less if from.is_signed() => Op::SExt,
            Ordering::Less => Op::ZExt,
            Ordering::Equal => return None,
        },
    })
}
