//! Initialisers (C99 6.7.8), flattened to a list of values and the offsets at which they go.

use std::collections::BTreeSet;

use cruller_syntax::{Kind, Span};
use smallvec::{SmallVec, smallvec};

use super::{Parser, Result};
use crate::limits;
use crate::tree::{ExprId, ExprKind, Initializer};
use crate::types::{Array, Scalar, Type};

/// An aggregate that is being filled, and which of its parts is next.
#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    offset: u64,
    next: u64,
}

/// The values of one braced list, which are `parts[first..]`.
struct List {
    first: usize,
    /// Those before `noted` have their offsets here, so that designators may come in any order at no cost.
    offsets: BTreeSet<u64>,
    noted: usize,
}

/// GNU's `[first ... last]`.
struct Range {
    first: u64,
    last: u64,
    stride: u64,
    span: Span,
}

impl Range {
    /// Gives the rest of the range the values of its first element, which are `parts[start..]`.
    fn repeat(&self, parts: &mut Initializer, start: usize) {
        let element = parts[start..].to_vec();
        for step in 1..=self.last - self.first {
            parts.extend(element.iter().map(|&(offset, value)| (offset + step * self.stride, value)));
        }
    }
}

/// A value in a range counts once more for each time that it has this many tokens.
const TOKENS_IN_A_VALUE: usize = 16;

/// The aggregate whose braces are open, then those within it whose braces were left out.
type Levels = SmallVec<[Level; 4]>;

impl Parser<'_> {
    /// initializer = assignment | "{" (designator* "=")? initializer ("," ...)* ","? "}"
    ///
    /// Completes `ty` if it is an array of unknown length.
    pub(super) fn initializer(&mut self, ty: &mut Type) -> Result<Initializer> {
        let start = self.peek().span();
        let mut parts = Initializer::new();
        let length = if self.at(Kind::LeftBrace) {
            self.braced(*ty, 0, &mut parts)?
        } else {
            let value = self.assignment()?;
            self.initialize(*ty, 0, value, &mut parts)?
        };
        let end =
            |&(offset, part): &(u64, ExprId)| Some(offset + self.program.types.layout(self.program[part].ty)?.size);
        if ty.is_aggregate() {
            self.initial_bytes += parts.iter().filter_map(end).max().unwrap_or(0);
            if self.initial_bytes > limits::INITIAL_BYTES {
                return self.give_up(
                    start,
                    format!("the initial values are over the limit of {} bytes", limits::INITIAL_BYTES),
                );
            }
        }
        if let Type::Array(array) = *ty
            && let unknown @ Array { length: None, .. } = self.program.types.arrays[array]
        {
            if unknown.element_layout.size.saturating_mul(length) > limits::TYPE_BYTES {
                return self.too_large(start);
            }
            *ty = self.program.types.array(Array { length: Some(length), ..unknown });
        }
        Ok(parts)
    }

    /// Returns how many elements the braces reached.
    fn braced(&mut self, ty: Type, offset: u64, parts: &mut Initializer) -> Result<u64> {
        let open = self.next().span();
        if let Type::Number(scalar, width @ 2..) = ty {
            let components = self.nested(|this| this.expression_list(Kind::RightBrace))?;
            parts.push((offset, self.padded_vector(scalar, width, components, self.since(open))?));
            return Ok(1);
        }
        let mut levels: Levels = smallvec![Level { ty, offset, next: 0 }];
        let (mut length, mut list) = (0, List { first: parts.len(), noted: parts.len(), offsets: BTreeSet::new() });
        while !self.at(Kind::RightBrace) {
            let range = self.designators(&mut levels)?;
            if levels[0].next < length && self.at(Kind::LeftBrace) {
                self.forget(&levels, parts, &mut list);
            }
            let (start, depth, first_token) = (parts.len(), levels.len(), self.cursor);
            length = length.max(self.nested(|this| this.element(&mut levels, parts))?);
            if let Some(range) = range {
                // Each copy is evaluated anew.
                let weight = (parts.len() - start).max(1 + (self.cursor - first_token) / TOKENS_IN_A_VALUE);
                self.count_range((range.last - range.first).saturating_mul(weight as u64), range.span)?;
                range.repeat(parts, start);
                levels.truncate(depth);
                levels[depth - 1].next = range.last + 1;
                length = length.max(levels[0].next);
            }
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace)?;
        Ok(length)
    }

    /// Braces initialise the whole of the next part, so they undo what the list gave it before.
    fn forget(&self, levels: &Levels, parts: &mut Initializer, list: &mut List) {
        let Some(part) = self.part(levels) else { return };
        let bytes = part.offset..part.offset + self.program.types.layout(part.ty).map_or(0, |layout| layout.size);
        list.offsets.extend(parts[list.noted..].iter().map(|part| part.0));
        if list.offsets.range(bytes.clone()).next().is_some() {
            let kept: Vec<_> = parts.drain(list.first..).filter(|(offset, _)| !bytes.contains(offset)).collect();
            parts.extend(kept);
        }
        list.noted = parts.len();
    }

    /// Counts the values that a range adds.
    pub(super) fn count_range(&mut self, values: u64, span: Span) -> Result<()> {
        self.range_values = self.range_values.saturating_add(values);
        if self.range_values > limits::RANGE_VALUES {
            return self.give_up(span, format!("the ranges are over the limit of {} values", limits::RANGE_VALUES));
        }
        Ok(())
    }

    /// Reads one element of a braced list, and moves `levels` on. Returns how many outermost elements that reaches.
    fn element(&mut self, levels: &mut Levels, parts: &mut Initializer) -> Result<u64> {
        while levels.len() > 1 && self.part(levels).is_none() {
            levels.pop();
            self.step(levels);
        }
        let (start, reached) = (self.peek().span(), levels[0].next + 1);
        let Some(mut part) = self.part(levels) else {
            self.warn(start, "there are more initialisers than parts to initialise");
            if self.at(Kind::LeftBrace) {
                self.skip_brackets()
            } else {
                _ = self.assignment()?
            }
            return Ok(0);
        };
        if self.at(Kind::LeftBrace) {
            self.braced(part.ty, part.offset, parts)?;
        } else {
            let value = self.assignment()?;
            if let [whole @ Level { next: 0, .. }] = &mut levels[..]
                && self.string_for(whole.ty, value).is_some()
            {
                whole.next = self.initialize(whole.ty, whole.offset, value, parts)?;
                return Ok(whole.next);
            }
            while part.ty.is_aggregate() && !self.fills(part.ty, value) {
                levels.push(part);
                let Some(first) = self.part(levels) else {
                    return self.fail(start, "an empty part needs its own `{}`");
                };
                part = first;
            }
            self.initialize(part.ty, part.offset, value, parts)?;
        }
        self.step(levels);
        Ok(reached)
    }

    /// designator = "[" expr ("..." expr)? "]" | "." name, where only the last may be a range
    fn designators(&mut self, levels: &mut Levels) -> Result<Option<Range>> {
        let (mut first, mut range) = (true, None);
        while range.is_none() && (self.at(Kind::LeftBracket) || self.at(Kind::Dot)) {
            let opener = self.next();
            if std::mem::take(&mut first) {
                levels.truncate(1);
            } else {
                levels.extend(self.part(levels));
            }
            let top = levels.len() - 1;
            match (opener.kind, levels[top].ty) {
                (Kind::LeftBracket, Type::Array(array)) => {
                    let first = self.designate_index(levels, 0)?;
                    if self.eat(Kind::Ellipsis) {
                        let last = self.designate_index(levels, first)?;
                        let stride = self.program.types.arrays[array].element_layout.size;
                        range = Some(Range { first, last, stride, span: self.since(opener.span()) });
                        levels[top].next = first;
                    }
                    self.expect(Kind::RightBracket)?;
                }
                (Kind::Dot, Type::Record(record)) => {
                    let name = self.expect_name()?;
                    let mut path = SmallVec::<[usize; 4]>::new();
                    if self.program.types.field(record, name.name, &mut |index| path.push(index)).is_none() {
                        return self.no_member(Type::Record(record), name);
                    }
                    for (depth, &index) in path.iter().rev().enumerate() {
                        levels.extend(self.part(levels).filter(|_| depth > 0));
                        levels[top + depth].next = index as u64;
                    }
                }
                (_, ty) => return self.fail(opener.span(), format!("this designates no part of `{}`", self.spell(ty))),
            }
        }
        if !first {
            self.eat(Kind::Equal);
        }
        Ok(range)
    }

    /// Reads an index of at least `least`, and moves the innermost level to it.
    fn designate_index(&mut self, levels: &mut Levels, least: u64) -> Result<u64> {
        let (index, span) = self.integer_constant()?;
        let (index, top) = (u64::try_from(index).unwrap_or(u64::MAX), levels.len() - 1);
        levels[top].next = index;
        if index < least || self.part(levels).is_none() {
            return self.fail(span, "this index is outside the array");
        }
        Ok(index)
    }

    /// The next part of the innermost level, unless that is full. A scalar in braces is its own only part.
    fn part(&self, levels: &Levels) -> Option<Level> {
        let &Level { ty, offset, next } = levels.last()?;
        let (ty, within) = match ty {
            Type::Array(array) => {
                let Array { element, element_layout, length } = self.program.types.arrays[array];
                let length = length.unwrap_or(limits::TYPE_BYTES / element_layout.size.max(1));
                (next < length).then(|| (element, next * element_layout.size))?
            }
            Type::Record(record) => {
                let field = self.program.types.records[record].fields.get(next as usize)?;
                // A flexible array member has no room.
                self.program.types.layout(field.ty).map(|_| (field.ty.ty, field.offset))?
            }
            _ => (next == 0).then_some((ty, 0))?,
        };
        Some(Level { ty, offset: offset + within, next: 0 })
    }

    fn step(&self, levels: &mut Levels) {
        if let Some(level) = levels.last_mut() {
            level.next = match level.ty {
                Type::Record(record) if self.program.types.records[record].is_union => u32::MAX.into(),
                _ => level.next + 1,
            };
        }
    }

    /// Whether `value` initialises the whole of an aggregate rather than its first part.
    fn fills(&self, ty: Type, value: ExprId) -> bool {
        matches!(ty, Type::Record(_)) && self.type_of(value) == ty || self.string_for(ty, value).is_some()
    }

    /// The array and the bytes, if `ty` is an array of characters and `value` is a string literal.
    fn string_for(&self, ty: Type, value: ExprId) -> Option<(Array, &[u8])> {
        let (Type::Array(array), ExprKind::Variable(variable)) = (ty, self.program[value].kind) else { return None };
        let array = self.program.types.arrays[array];
        let bytes = self.program.variables[variable].string()?;
        matches!(array.element, Type::Number(Scalar::Char | Scalar::Uchar, 1)).then_some((array, bytes))
    }

    /// Gives the whole object at `offset` one value. Returns how many elements that is.
    fn initialize(&mut self, ty: Type, offset: u64, value: ExprId, parts: &mut Initializer) -> Result<u64> {
        let span = self.program[value].span;
        if let Some((array, bytes)) = self.string_for(ty, value) {
            let length = array.length.unwrap_or(bytes.len() as u64);
            for (at, byte) in (offset..offset + length).zip(bytes.to_vec()) {
                parts.push((at, self.constant(array.element, byte.into(), span)));
            }
            return Ok(length);
        }
        let ty = if let Type::Atomic(scalar) = ty { Type::Number(scalar, 1) } else { ty };
        parts.push((offset, self.assigned(value, ty)?));
        Ok(1)
    }
}
