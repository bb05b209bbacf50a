//! The parts of vectors and aggregates. A vector of one lane is a scalar.

use cruller_ir::{Op, Type, Value, Values};

use crate::Result;
use crate::body::Body;
use crate::tokens::{Cursor, Kind};

impl<'a> Body<'_, 'a, '_> {
    pub fn lanes(&mut self, vector: Value) -> Values {
        match self.b.ty(vector) {
            ty if !ty.is_vector() => Values::from_elem(vector, 1),
            ty => (0..ty.lanes().into()).map(|at| self.b.emit(Op::Extract(at), ty.with_lanes(1), &[vector])).collect(),
        }
    }

    /// There must be at least one lane.
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        let ty = self.b.ty(lanes[0]).with_lanes(lanes.len() as u8);
        if lanes.len() == 1 { lanes[0] } else { self.b.emit(Op::Construct, ty, lanes) }
    }

    pub fn element(&mut self, text: &mut Cursor<'a>, inserts: bool) -> Result<Value> {
        let vector = self.operand(text)?.value;
        let (ty, new) = (self.b.ty(vector), inserts.then(|| self.next_operand(text)).transpose()?.map(|it| it.value));
        let (lane, index) = (ty.with_lanes(1), self.next_operand(text)?);
        self.check_types(new.as_slice(), &[lane][..inserts.into()])?;
        let index = self.widen(&index.ty, index.value, false);
        let constant = self.b.as_constant(index).map(|index| (index % u64::from(ty.lanes())) as u32);
        Ok(match (new, constant) {
            _ if !ty.is_vector() => new.unwrap_or(vector),
            (None, Some(at)) => self.b.emit(Op::Extract(at), lane, &[vector]),
            (None, None) => self.b.emit(Op::ExtractDynamic, lane, &[vector, index]),
            (Some(new), Some(at)) => self.b.emit(Op::Insert(at), ty, &[vector, new]),
            (Some(new), None) => self.b.emit(Op::InsertDynamic, ty, &[vector, new, index]),
        })
    }

    pub fn shuffle(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let sources = [self.operand(text)?.value, self.next_operand(text)?.value];
        let mask = self.next_operand(text)?.value;
        let all: Values = sources.into_iter().flat_map(|source| self.lanes(source)).collect();
        let pick = |lane| {
            let index = if self.b[mask].op == Op::Undef { Some(0) } else { self.b.constant_lane(mask, lane) };
            all.get(index? as usize).copied()
        };
        let picked: Option<Values> = (0..self.b.ty(mask).lanes().into()).map(pick).collect();
        Ok(self.vector(&picked.ok_or("the mask must be a constant that picks among the lanes")?))
    }

    pub fn member(&mut self, text: &mut Cursor<'a>, inserts: bool) -> Result<Values> {
        let (mut ty, mut leaves) = self.typed(text)?;
        let new = inserts.then(|| text.expect(",").and_then(|()| self.typed(text))).transpose()?;
        let mut start = 0;
        while text.eat(",") && text.peek().kind != Kind::Metadata {
            let index = text.number()?;
            let part = ty.part(index)?.0;
            for earlier in 0..index {
                start += ty.part(earlier)?.0.leaves()?.len();
            }
            ty = part;
        }
        let types: Vec<Type> = ty.leaf_types()?;
        let part = &mut leaves[start..start + types.len()];
        let Some((_, new)) = new else { return Ok(Values::from_slice(part)) };
        self.check_types(&new, &types)?;
        part.copy_from_slice(&new);
        Ok(leaves)
    }

    pub fn select(&mut self, text: &mut Cursor<'a>) -> Result<Values> {
        let condition = self.operand(text)?.value;
        let (ty, if_true) = text.expect(",").and_then(|()| self.typed(text))?;
        let (_, if_false) = text.expect(",").and_then(|()| self.typed(text))?;
        self.check_types(&if_false, &ty.leaf_types()?)?;
        Ok(if_true.into_iter().zip(if_false).map(|(a, b)| self.b.select(condition, a, b)).collect())
    }
}
