//! Vector literals, swizzles and reinterpretation (OpenCL C 6.3.6, 6.3.7 and 6.4.4).

use cruller_ir::Op;
use cruller_syntax::{Diagnostic, Span, Token};
use smallvec::SmallVec;

use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind, Exprs, NO_COMPONENT};
use crate::types::{Scalar, Type};

type Selection = SmallVec<[u8; 16]>;

/// The components that a name such as `xy`, `s0A` or `hi` selects.
fn selection(name: &str, width: u8) -> Option<Selection> {
    let half = width.div_ceil(2);
    let halved = |first: u8, step: u8| {
        Some((0..half).map(|index| first + step * index).map(|at| if at < width { at } else { NO_COMPONENT }).collect())
    };
    let lettered =
        |letters: &str| name.chars().map(|letter| Some(letters.find(letter)? as u8)).collect::<Option<Selection>>();
    let selected = match name {
        "lo" => return halved(0, 1),
        "hi" => return halved(half, 1),
        "even" => return halved(0, 2),
        "odd" => return halved(1, 2),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<_>>()?,
            None => lettered("xyzw").or_else(|| lettered("rgba"))?,
        },
    };
    selected.iter().all(|&at| at < width).then_some(selected)
}

impl Parser<'_> {
    /// `vector.name`
    pub(super) fn components(&mut self, vector: ExprId, scalar: Scalar, width: u8, name: Token) -> Result<ExprId> {
        let Some(selected) = selection(self.spelling(name), width) else {
            let message = format!("`{}` has no component `{}`", self.spell(self.type_of(vector)), self.spelling(name));
            let label = match width {
                2 => "it has only `x` and `y`".into(),
                3 => "it has only `x`, `y` and `z`".into(),
                _ => format!("it has `x` to `w`, and `s0` to `s{:x}`", width - 1),
            };
            return self.reject(Diagnostic::error(name.span(), message).with_label(label));
        };
        if !matches!(selected.len(), 1..=4 | 8 | 16) {
            return self.fail(name.span(), "a swizzle has 1, 2, 3, 4, 8 or 16 components");
        }
        Ok(self.swizzle(vector, scalar, &selected, self.span_of(vector).to(name.span())))
    }

    /// A swizzle of a swizzle is one swizzle, so that it can be assigned to.
    pub(super) fn swizzle(&mut self, vector: ExprId, scalar: Scalar, selected: &[u8], span: Span) -> ExprId {
        let (whole, inner) = match self.program[vector].kind {
            ExprKind::Swizzle(whole, inner) => (whole, inner),
            _ => (vector, std::array::from_fn(|index| index as u8)),
        };
        let mut components = [NO_COMPONENT; 16];
        for (component, &index) in components.iter_mut().zip(selected) {
            *component = inner.get(usize::from(index)).copied().unwrap_or(NO_COMPONENT);
        }
        let ty = self.program[vector].ty.part(Type::Number(scalar, selected.len() as u8));
        self.add(ExprKind::Swizzle(whole, components), ty, span)
    }

    /// `(float4)(a, b.xy, c)`, or with one scalar, that in every component.
    pub fn vector_literal(&mut self, scalar: Scalar, width: u8, parts: Exprs, span: Span) -> Result<ExprId> {
        match parts[..] {
            [only] => self.explicit_cast(only, Type::Number(scalar, width), span),
            _ => self.join(scalar, width, parts, span),
        }
    }

    /// A vector in braces, in which missing components are zero.
    pub fn padded_vector(&mut self, scalar: Scalar, width: u8, mut parts: Exprs, span: Span) -> Result<ExprId> {
        for _ in self.component_count(&parts)..width.into() {
            parts.push(self.constant(Type::Number(scalar, 1), 0, span));
        }
        self.join(scalar, width, parts, span)
    }

    fn component_count(&self, parts: &[ExprId]) -> usize {
        parts.iter().map(|&part| usize::from(self.type_of(part).to_ir().lanes())).sum()
    }

    fn join(&mut self, scalar: Scalar, width: u8, mut parts: Exprs, span: Span) -> Result<ExprId> {
        let (ty, count) = (Type::Number(scalar, width), self.component_count(&parts));
        if count != usize::from(width) {
            return self.fail(span, format!("`{}` has {width} components, but {count} are given", self.spell(ty)));
        }
        for part in &mut parts {
            *part = self.assigned(*part, Type::Number(scalar, self.type_of(*part).to_ir().lanes()))?;
        }
        Ok(if let [only] = parts[..] { only } else { self.op(Op::Construct, ty, &parts, span) })
    }

    /// `as_type`. A vector of three components has the size of four.
    pub(super) fn reinterpret(&mut self, value: ExprId, to: Type, span: Span) -> Result<ExprId> {
        let from = self.type_of(value);
        let size = |ty: Type| self.program.types.layout(ty).filter(|_| !ty.is_aggregate() && ty != Type::BOOL);
        if size(from).is_none() || size(from) != size(to) {
            return self.fail(
                span,
                format!("cannot reinterpret `{}` as `{}`: the sizes differ", self.spell(from), self.spell(to)),
            );
        }
        Ok(self.same_bits(value, to, span))
    }

    fn same_bits(&mut self, value: ExprId, to: Type, span: Span) -> ExprId {
        let from = self.type_of(value);
        let value = match (from, to) {
            _ if from.to_ir() == to.to_ir() => value,
            (Type::Pointer(..) | Type::Image(..), _) => {
                let address = self.op(Op::PtrToInt, Type::ULONG, &[value], span);
                self.same_bits(address, to, span)
            }
            (_, Type::Pointer(..) | Type::Image(..)) => {
                let address = self.same_bits(value, Type::ULONG, span);
                self.op(Op::IntToPtr, to, &[address], span)
            }
            (Type::Number(scalar, 3), _) if to.to_ir().lanes() != 3 => {
                let padded = self.swizzle(value, scalar, &[0, 1, 2, NO_COMPONENT], span);
                self.same_bits(padded, to, span)
            }
            (_, Type::Number(scalar, 3)) if from.to_ir().lanes() != 3 => {
                let padded = self.same_bits(value, Type::Number(scalar, 4), span);
                self.swizzle(padded, scalar, &[0, 1, 2], span)
            }
            _ => return self.op(Op::Bitcast, to, &[value], span),
        };
        self.retype(value, to)
    }
}
