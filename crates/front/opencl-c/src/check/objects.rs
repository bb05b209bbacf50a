//! Expressions that designate objects, and those that change them or take their address.

use cruller_syntax::{Kind, Span, Token};

use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind, NO_COMPONENT};
use crate::types::{Modifiers, Qualified, Space, Type};

impl Parser<'_> {
    /// The whole of which `expression` is a member, element or component, at any depth.
    fn outermost(&self, mut expression: ExprId) -> ExprKind {
        use ExprKind::*;
        while let Field(whole, _) | Element(whole, _) | Swizzle(whole, _) | Component(whole, _) =
            self.program[expression].kind
        {
            expression = whole;
        }
        self.program[expression].kind
    }

    pub(super) fn is_lvalue(&self, expression: ExprId) -> bool {
        matches!(self.outermost(expression), ExprKind::Variable(_) | ExprKind::Literal(_) | ExprKind::Deref(_))
    }

    fn note_change(&mut self, object: ExprId) {
        if let ExprKind::Variable(variable) | ExprKind::Literal(variable) = self.outermost(object) {
            self.program.variables[variable].may_change = true;
        }
    }

    /// The address of `object`, as a pointer to `pointee`.
    pub(super) fn address(&mut self, object: ExprId, pointee: Qualified, span: Span) -> ExprId {
        self.note_change(object);
        let ty = self.program.types.pointer_to(pointee);
        self.add(ExprKind::AddressOf(object), ty, span)
    }

    pub fn address_of(&mut self, object: ExprId, span: Span) -> Result<ExprId> {
        let ty = self.program[object].ty;
        match (self.program[object].kind, ty.ty) {
            (ExprKind::Swizzle(..) | ExprKind::Component(..), _) => {
                self.fail(span, "a vector's component has no address")
            }
            (_, Type::Image(..) | Type::Sampler) => self.fail(span, format!("`{}` has no address", self.spell(ty.ty))),
            _ if self.is_lvalue(object) => Ok(self.address(object, ty, span)),
            _ => self.fail(span, "only an object has an address"),
        }
    }

    pub fn dereference(&mut self, pointer: ExprId, span: Span) -> Result<ExprId> {
        let pointer = self.rvalue(pointer)?;
        match self.program.types.pointee(self.type_of(pointer)) {
            Some(pointee) => Ok(self.add(ExprKind::Deref(pointer), pointee, span)),
            None => self.fail(span, format!("`{}` is not a pointer", self.spell(self.type_of(pointer)))),
        }
    }

    pub fn subscript(&mut self, whole: ExprId, index: ExprId, span: Span) -> Result<ExprId> {
        let (whole, index) = if self.type_of(whole).is_integer() { (index, whole) } else { (whole, index) };
        let ty = self.program[whole].ty;
        if !matches!(ty.ty, Type::Array(_) | Type::Pointer(..) | Type::Number(_, 2..)) {
            return self.fail(span, "only an array, pointer or vector can be subscripted");
        }
        let index = self.rvalue(index)?;
        self.integer_operand(index)?;
        match ty.ty {
            Type::Array(array) => {
                let element = self.program.types.arrays[array].element;
                let offset = self.scaled(index, element, span)?;
                Ok(self.add(ExprKind::Element(whole, offset), Qualified { ty: element, ..ty }, span))
            }
            Type::Number(scalar, width) => Ok(match self.bits_of(index).filter(|&index| index < width.into()) {
                Some(index) => self.swizzle(whole, scalar, &[index as u8], span),
                None => {
                    let index = self.convert(index, Type::INT);
                    self.add(ExprKind::Component(whole, index), ty.part(Type::Number(scalar, 1)), span)
                }
            }),
            _ => {
                let address = self.binary(Kind::Plus, whole, index)?;
                self.dereference(address, span)
            }
        }
    }

    pub fn member(&mut self, whole: ExprId, name: Token) -> Result<ExprId> {
        let (ty, span) = (self.program[whole].ty, self.span_of(whole).to(name.span()));
        match ty.ty {
            Type::Number(scalar, width @ 2..) => self.components(whole, scalar, width, name),
            Type::Record(record) => {
                self.layout(ty, span)?;
                let Some(field) = self.program.types.field(record, name.name, &mut |_| ()) else {
                    return self.no_member(ty.ty, name);
                };
                Ok(self.add(ExprKind::Field(whole, field.offset), ty.part(field.ty), span))
            }
            Type::Pointer(..) => self.fail(span, format!("`{}` is a pointer; try `->`", self.spell(ty.ty))),
            _ => self.no_member(ty.ty, name),
        }
    }

    pub fn no_member<T>(&mut self, ty: Type, name: Token) -> Result<T> {
        self.fail(name.span(), format!("`{}` has no member `{}`", self.spell(ty), self.spelling(name)))
    }

    pub fn increment(&mut self, operator: Kind, target: ExprId, gives_previous: bool, span: Span) -> Result<ExprId> {
        let one = self.constant(Type::INT, 1, span);
        self.assign(
            target,
            Some(if operator == Kind::PlusPlus { Kind::Plus } else { Kind::Minus }),
            one,
            gives_previous,
        )
    }

    /// `target = value`, or with an operator, `target += value` and its kin.
    pub fn assign(
        &mut self,
        target: ExprId,
        operator: Option<Kind>,
        value: ExprId,
        gives_previous: bool,
    ) -> Result<ExprId> {
        let (ty, span) = (self.type_of(target), self.span_of(target).to(self.span_of(value)));
        if let Some(complaint) = self.unassignable(target) {
            return self.fail(self.span_of(target), complaint);
        }
        self.note_change(target);
        let value = match operator {
            Some(operator) => {
                let previous = self.add(ExprKind::Previous, ty, self.span_of(target));
                self.binary(operator, previous, value)?
            }
            None => value,
        };
        let value = self.assigned(value, ty)?;
        Ok(self.add(ExprKind::Assign { target, value, gives_previous }, ty, span))
    }

    fn unassignable(&self, target: ExprId) -> Option<&'static str> {
        let ty = self.program[target].ty;
        Some(match (self.program[target].kind, ty.ty) {
            _ if !self.is_lvalue(target) => "only an object can be assigned to",
            _ if ty.is(Modifiers::CONST) => "this is `const`, so it cannot be assigned to",
            _ if ty.space() == Space::Constant => "this is in `constant` memory, so it cannot be assigned to",
            (_, Type::Array(_)) => "an array cannot be assigned to",
            (_, Type::Atomic(_)) => "an atomic object changes only through the `atomic_` functions",
            (_, Type::Void | Type::Image(..)) => "an object of this type cannot be assigned to",
            (ExprKind::Swizzle(_, components), Type::Number(_, width)) => {
                let named = &components[..width.into()];
                let repeats = |(index, component)| component != &NO_COMPONENT && named[..index].contains(component);
                named
                    .iter()
                    .enumerate()
                    .any(repeats)
                    .then_some("a swizzle that repeats a component cannot be assigned to")?
            }
            _ => return None,
        })
    }
}
