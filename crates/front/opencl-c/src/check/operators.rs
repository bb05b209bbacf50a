//! Unary, binary and conditional operators on scalars, vectors and pointers (OpenCL C 6.5).

use cruller_ir::Op;
use cruller_syntax::{Kind, Span};

use super::conversions::encloses;
use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind};
use crate::types::{Arithmetic, Qualified, Scalar, Type};

/// The op for an operator on signed integers, unsigned integers and floats. `>` and `>=` swap their operands.
fn op_for(operator: Kind, scalar: Scalar) -> Option<Op> {
    use Op::*;
    let (signed, unsigned, float) = match operator {
        Kind::Plus => (IAdd, IAdd, Some(FAdd)),
        Kind::Minus => (ISub, ISub, Some(FSub)),
        Kind::Star => (IMul, IMul, Some(FMul)),
        Kind::Slash => (SDiv, UDiv, Some(FDiv)),
        Kind::Percent => (SRem, URem, None),
        Kind::Ampersand => (And, And, None),
        Kind::Pipe => (Or, Or, None),
        Kind::Caret => (Xor, Xor, None),
        Kind::ShiftLeft => (Shl, Shl, None),
        Kind::ShiftRight => (AShr, LShr, None),
        Kind::EqualEqual => (IEq, IEq, Some(FEq)),
        Kind::BangEqual => (INe, INe, Some(FNe)),
        Kind::Less | Kind::Greater => (SLt, ULt, Some(FLt)),
        Kind::LessEqual | Kind::GreaterEqual => (SLe, ULe, Some(FLe)),
        _ => return None,
    };
    if scalar.is_float() { float } else { Some(if scalar.is_signed() { signed } else { unsigned }) }
}

fn is_comparison(operator: Kind) -> bool {
    use Kind::*;
    matches!(operator, EqualEqual | BangEqual | Less | Greater | LessEqual | GreaterEqual)
}

/// The usual arithmetic conversions. A scalar takes the type of a vector, unless that would lose its fraction.
fn common_type(left: Type, right: Type) -> Option<(Scalar, u8)> {
    match (left, right) {
        (Type::Number(a, 1), Type::Number(b, 1)) => Some((if a.rank() > b.rank() { a } else { b }.promoted(), 1)),
        (Type::Number(element, width), Type::Number(scalar, 1))
        | (Type::Number(scalar, 1), Type::Number(element, width)) => {
            (element.is_float() || !scalar.is_float()).then_some((element, width))
        }
        (Type::Number(element, width), _) if left == right => Some((element, width)),
        _ => None,
    }
}

impl Parser<'_> {
    pub fn prefix(&mut self, operator: Kind, operand: ExprId, span: Span) -> Result<ExprId> {
        let value = match operator {
            Kind::Star => return self.dereference(operand, span),
            Kind::Ampersand => return self.address_of(operand, span),
            Kind::PlusPlus | Kind::MinusMinus => return self.increment(operator, operand, false, span),
            _ => self.rvalue(operand)?,
        };
        match (operator, self.type_of(value)) {
            (Kind::Bang, Type::Number(_, 1) | Type::Pointer(..)) => Ok(self.negated(value, Scalar::Int, 1, span)),
            (Kind::Bang, Type::Number(scalar, width)) => Ok(self.negated(value, scalar, width, span)),
            (_, Type::Number(scalar, width)) if !(operator == Kind::Tilde && scalar.is_float()) => {
                let ty = Type::Number(if width == 1 { scalar.promoted() } else { scalar }, width);
                let value = self.convert(value, ty);
                Ok(match operator {
                    Kind::Plus => self.retype(value, ty),
                    Kind::Minus => self.op(if scalar.is_float() { Op::FNeg } else { Op::INeg }, ty, &[value], span),
                    _ => self.op(Op::Not, ty, &[value], span),
                })
            }
            (_, ty) => {
                let symbol = operator.punctuation().unwrap_or_default();
                self.fail(span, format!("`{symbol}` cannot be applied to `{}`", self.spell(ty)))
            }
        }
    }

    fn negated(&mut self, value: ExprId, scalar: Scalar, width: u8, span: Span) -> ExprId {
        let mask = Type::Number(Scalar::Bool, width);
        let holds = self.convert(value, mask);
        let fails = self.op(Op::Not, mask, &[holds], span);
        self.truth(fails, scalar, width, span)
    }

    /// The result of a test on operands of this type: an `int` that is 1, or a vector in which true is -1.
    fn truth(&mut self, mask: ExprId, scalar: Scalar, width: u8, span: Span) -> ExprId {
        match width {
            1 => self.op(Op::ZExt, Type::INT, &[mask], span),
            _ => self.op(Op::SExt, Type::Number(scalar.integer(true), width), &[mask], span),
        }
    }

    pub fn binary(&mut self, operator: Kind, left: ExprId, right: ExprId) -> Result<ExprId> {
        let span = self.span_of(left).to(self.span_of(right));
        let (left, right) = (self.rvalue(left)?, self.rvalue(right)?);
        let (left_type, right_type) = (self.type_of(left), self.type_of(right));
        let result = match (left_type, right_type) {
            _ if matches!(operator, Kind::AndAnd | Kind::OrOr) => self.logical(operator, left, right, span)?,
            (Type::Number(..), Type::Number(..)) => self.arithmetic(operator, left, right, span),
            _ => self.pointer_arithmetic(operator, left, right, span)?,
        };
        result.map_or_else(|| self.mismatch(operator.punctuation().unwrap_or_default(), left, right, span), Ok)
    }

    #[cold]
    fn mismatch<T>(&mut self, operator: &str, left: ExprId, right: ExprId, span: Span) -> Result<T> {
        let (left, right) = (self.spell(self.type_of(left)), self.spell(self.type_of(right)));
        self.fail(span, format!("`{operator}` cannot be applied to `{left}` and `{right}`"))
    }

    /// Converts an operand to the common type. Unlike in a cast, `true` stays 1 in a vector.
    #[inline]
    fn operand(&mut self, mut value: ExprId, ty: Type) -> ExprId {
        if self.type_of(value) == Type::BOOL {
            value = self.convert(value, Type::INT);
        }
        self.convert(value, ty)
    }

    fn arithmetic(&mut self, operator: Kind, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
        let (scalar, width) = match (operator, self.type_of(left), self.type_of(right)) {
            (Kind::ShiftLeft | Kind::ShiftRight, Type::Number(scalar, width), Type::Number(count, counts)) => {
                let fits = !count.is_float() && (counts == 1 || counts == width);
                fits.then_some((if width == 1 { scalar.promoted() } else { scalar }, width))?
            }
            (_, left, right) => common_type(left, right)?,
        };
        let (op, ty) = (op_for(operator, scalar)?, Type::Number(scalar, width));
        // A compound assignment reads its target after a call on the right has had the chance to change it.
        let reads_last = matches!(self.program[left].kind, ExprKind::Previous);
        let (left, right) = (self.operand(left, ty), self.operand(right, ty));
        if is_comparison(operator) {
            let mask = Type::Number(Scalar::Bool, width);
            let holds = match operator {
                Kind::Greater | Kind::GreaterEqual => self.rotated_op(op, mask, &[right, left], span),
                _ => self.op(op, mask, &[left, right], span),
            };
            return Some(self.truth(holds, scalar, width, span));
        }
        if matches!(op, Op::FAdd | Op::FSub)
            && self.may_contract()
            && let Some(fused) = self.contract(op == Op::FSub, left, right, reads_last, span)
        {
            self.program.contracted.insert(fused);
            return Some(fused);
        }
        if matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) && self.bits_of(right) == Some(0) {
            self.warn(span, "division by zero");
        }
        Some(if reads_last {
            self.rotated_op(op, ty, &[left, right], span)
        } else {
            self.op(op, ty, &[left, right], span)
        })
    }

    /// Fuses a sum or difference with a product on either side, preferring the left as clang does.
    fn contract(
        &mut self,
        subtracts: bool,
        left: ExprId,
        right: ExprId,
        reads_last: bool,
        span: Span,
    ) -> Option<ExprId> {
        let ty = self.type_of(left);
        let factors = |value: ExprId| match self.program[value].kind {
            ExprKind::Op(Op::FMul, factors) => Some((self.program[factors][0], self.program[factors][1])),
            _ => None,
        };
        let (on_left, on_right) = (factors(left), factors(right));
        let mut signed = |value| if subtracts { self.op(Op::FNeg, ty, &[value], span) } else { value };
        if let Some((a, b)) = on_left {
            let operands = [a, b, signed(right)];
            return Some(self.op(Op::Fma, ty, &operands, span));
        }
        let (a, b) = on_right?;
        let operands = [signed(a), b, left];
        Some(if reads_last {
            self.op(Op::Fma, ty, &operands, span)
        } else {
            self.rotated_op(Op::Fma, ty, &operands, span)
        })
    }

    /// `&&` and `||`, which on vectors evaluate both sides.
    fn logical(&mut self, operator: Kind, left: ExprId, right: ExprId, span: Span) -> Result<Option<ExprId>> {
        let is_and = operator == Kind::AndAnd;
        if self.type_of(left).to_ir().is_vector() || self.type_of(right).to_ir().is_vector() {
            return Ok(common_type(self.type_of(left), self.type_of(right)).map(|(scalar, width)| {
                let mask = Type::Number(Scalar::Bool, width);
                let sides = [self.convert(left, mask), self.convert(right, mask)];
                let holds = self.op(if is_and { Op::And } else { Op::Or }, mask, &sides, span);
                self.truth(holds, scalar, width, span)
            }));
        }
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        let settled = self.constant(Type::BOOL, (!is_and).into(), span);
        let holds =
            if is_and { self.branch(left, right, settled, span) } else { self.branch(left, settled, right, span) };
        Ok(Some(self.truth(holds, Scalar::Int, 1, span)))
    }

    fn branch(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId, span: Span) -> ExprId {
        match self.bits_of(condition).map(|bits| if bits != 0 { then } else { otherwise }) {
            Some(chosen) if self.is_lvalue(chosen) => self.retype(chosen, self.type_of(chosen)),
            Some(chosen) => chosen,
            None => self.add(ExprKind::Conditional(condition, then, otherwise), self.type_of(then), span),
        }
    }

    /// `?:`
    pub fn choose(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> Result<ExprId> {
        let span = self.span_of(condition).to(self.span_of(otherwise));
        let (condition, then, otherwise) = (self.rvalue(condition)?, self.rvalue(then)?, self.rvalue(otherwise)?);
        let (a, b) = (self.type_of(then), self.type_of(otherwise));
        if let Type::Number(selector, width @ 2..) = self.type_of(condition) {
            // Each component is chosen by its top bit. Equal scalars are not promoted.
            let common =
                if let (Type::Number(scalar, 1), true) = (a, a == b) { Some((scalar, 1)) } else { common_type(a, b) };
            let Some((scalar, _)) = common.filter(|&(_, own)| (own == 1 || own == width) && !selector.is_float())
            else {
                return self.fail(
                    span,
                    "a vector condition must be of integers, and as long as the vectors it chooses between",
                );
            };
            let (ty, zero) = (Type::Number(scalar, width), self.constant(self.type_of(condition), 0, span));
            let mask = self.op(Op::SLt, Type::Number(Scalar::Bool, width), &[condition, zero], span);
            let operands = [mask, self.operand(then, ty), self.operand(otherwise, ty)];
            return Ok(self.op(Op::Select, ty, &operands, span));
        }
        let condition = self.condition(condition)?;
        let ty = match (a, b) {
            (Type::Number(..), Type::Number(..)) => {
                common_type(a, b).map(|(scalar, width)| Type::Number(scalar, width))
            }
            (Type::Void, _) | (_, Type::Void) => Some(Type::Void),
            _ if a == b => Some(a),
            _ => self.common_pointer(then, otherwise),
        };
        let Some(ty) = ty else { return self.mismatch("?:", then, otherwise, span) };
        let (then, otherwise) = (self.operand(then, ty), self.operand(otherwise, ty));
        Ok(self.branch(condition, then, otherwise, span))
    }

    /// The type in which two pointers, or a pointer and an integer, meet.
    fn common_pointer(&mut self, left: ExprId, right: ExprId) -> Option<Type> {
        let (a, b) = (self.type_of(left), self.type_of(right));
        match (self.program.types.pointee(a), self.program.types.pointee(b)) {
            (Some(_), _) if b.is_integer() || self.is_null(right) => Some(a),
            (_, Some(_)) if a.is_integer() || self.is_null(left) => Some(b),
            (Some(a), Some(b)) => {
                let spaces = [a.space(), b.space(), self.default_space()];
                let space =
                    spaces.into_iter().find(|&space| encloses(space, a.space()) && encloses(space, b.space()))?;
                let mut pointee = Qualified { ty: if a.ty == b.ty { a.ty } else { Type::Void }, ..a };
                pointee.qualifiers.modifiers |= b.qualifiers.modifiers;
                Some(self.program.types.pointer_to(pointee.in_space(space)))
            }
            _ => None,
        }
    }

    fn pointer_arithmetic(
        &mut self,
        operator: Kind,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Result<Option<ExprId>> {
        let (a, b) = (self.type_of(left), self.type_of(right));
        match (operator, self.program.types.pointee(a), self.program.types.pointee(b)) {
            (Kind::Plus | Kind::Minus, Some(pointee), _) if b.is_integer() => {
                let mut bytes = self.scaled(right, pointee.ty, span)?;
                if operator == Kind::Minus {
                    bytes = self.op(Op::INeg, Type::LONG, &[bytes], span);
                }
                Ok(Some(self.op(Op::PtrAdd, a, &[left, bytes], span)))
            }
            (Kind::Plus, _, Some(pointee)) if a.is_integer() => {
                let bytes = self.scaled(left, pointee.ty, span)?;
                Ok(Some(self.rotated_op(Op::PtrAdd, b, &[right, bytes], span)))
            }
            (Kind::Minus, Some(pointee), Some(other)) if pointee.ty == other.ty => {
                let Some(addresses) = self.addresses(left, right) else { return Ok(None) };
                let bytes = self.op(Op::ISub, Type::LONG, &addresses, span);
                let size = self.stride(pointee.ty, span)?.max(1);
                let (op, by) = if size.is_power_of_two() { (Op::AShr, size.ilog2().into()) } else { (Op::SDiv, size) };
                let by = self.constant(Type::LONG, by, span);
                Ok(Some(self.op(op, Type::LONG, &[bytes, by], span)))
            }
            _ if is_comparison(operator) => {
                Ok(self.addresses(left, right).and_then(|[left, right]| self.arithmetic(operator, left, right, span)))
            }
            _ => Ok(None),
        }
    }

    /// Two pointers as integers that can be compared.
    fn addresses(&mut self, left: ExprId, right: ExprId) -> Option<[ExprId; 2]> {
        let common = self.common_pointer(left, right)?;
        Some([left, right].map(|side| {
            let pointer = self.convert(side, common);
            self.convert(pointer, Type::ULONG)
        }))
    }

    /// The distance between elements. GNU C takes that of `void` to be one.
    fn stride(&mut self, element: Type, span: Span) -> Result<u64> {
        if element == Type::Void { Ok(1) } else { self.layout(element, span).map(|layout| layout.size) }
    }

    /// An index as an offset in bytes.
    pub(super) fn scaled(&mut self, index: ExprId, element: Type, span: Span) -> Result<ExprId> {
        let stride = self.stride(element, span)?;
        // Unrolled code is mostly constant subscripts, so this spares a third of its tree.
        if let (Some(bits), Type::Number(scalar, _)) = (self.bits_of(index), self.type_of(index)) {
            return Ok(self.constant(Type::LONG, (scalar.value(bits) as u64).wrapping_mul(stride), span));
        }
        // The index keeps its signedness until it is 64 bits wide.
        let wide = if self.type_of(index) == Type::ULONG { index } else { self.convert(index, Type::LONG) };
        if stride == 1 {
            return Ok(wide);
        }
        let stride = self.constant(Type::LONG, stride, span);
        Ok(self.op(Op::IMul, Type::LONG, &[wide, stride], span))
    }
}
