//! Sees through the ops that build vectors and aggregates and take them apart.

use cruller_ir::{Op, Scalar, Type, Value, Values};
use smallvec::SmallVec;

use super::{Simplifier, Style};

/// How far back a chain of inserts is searched.
const CHAIN_LIMIT: usize = 64;

impl Simplifier {
    pub(super) fn simplify_parts(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Extract(index), &[whole]) => self.find_part(whole, index, ty),
            (Op::Construct, _) => self.simplify_construct(ty, args),
            (Op::Insert(index), &[whole, part]) => self.simplify_insert(whole, part, index),
            (Op::Splat, &[lane]) if self.is_constant(lane) => Some(self.import_leaf(lane, ty)),
            (Op::ExtractDynamic, &[whole, index]) => {
                let index = self.index_in_range(whole, index)?;
                Some(self.emit(Op::Extract(index), ty, &[whole]))
            }
            (Op::InsertDynamic, &[whole, part, index]) => {
                let index = self.index_in_range(whole, index)?;
                Some(self.emit(Op::Insert(index), ty, &[whole, part]))
            }
            (Op::Swizzle, &[vector, indices]) => self.simplify_swizzle(vector, indices, ty),
            _ => None,
        }
    }

    /// A uniform constant or `undef` like this one, in another type.
    fn import_leaf(&mut self, leaf: Value, ty: Type) -> Value {
        let op = self[leaf].op;
        self.floating(op, ty)
    }

    /// A constant index that is known to name a part.
    fn index_in_range(&self, whole: Value, index: Value) -> Option<u32> {
        let index = self.as_constant(index)?;
        let count = match (self.ty(whole), self[whole].op) {
            (Type::Number(_, count) | Type::Matrix { columns: count, .. }, _) => count.into(),
            (_, Op::Construct) => self[whole].args.len() as u64,
            _ => 1,
        };
        (index < count).then_some(index as u32)
    }

    fn find_part(&mut self, start: Value, start_index: u32, ty: Type) -> Option<Value> {
        let (mut whole, mut index) = (start, start_index);
        for _ in 0..CHAIN_LIMIT {
            let node = &self[whole];
            let lanes = |value: Value| u32::from(self.ty(value).lanes());
            match node.op {
                Op::Const(_) | Op::Undef => return Some(self.import_leaf(whole, ty)),
                Op::ConstVector(_) => {
                    return self.constant_lane(whole, index as usize).map(|bits| self.constant(ty, bits));
                }
                Op::Splat => return Some(node.args[0]),
                Op::Insert(at) if at == index => return Some(node.args[1]),
                Op::Insert(_) => whole = node.args[0],
                Op::Construct if !node.ty.is_vector() || node.args.len() == node.ty.lanes().into() => {
                    return node.args.get(index as usize).copied();
                }
                Op::Construct => (whole, index) = self.locate(&node.args, index)?,
                Op::Swizzle | Op::Shuffle => {
                    let (&indices, sources) = node.args.split_last()?;
                    let Some(picked) = self.constant_lane(indices, index as usize) else { break };
                    let length: u32 = sources.iter().map(|&source| lanes(source)).sum();
                    (whole, index) = self.locate(sources, picked as u32 % length)?;
                }
                _ => break,
            }
            if self.ty(whole) == ty {
                return Some(whole);
            }
        }
        (whole != start).then(|| self.emit(Op::Extract(index), ty, &[whole]))
    }

    /// Which of the vectors laid end to end has this lane, and where.
    pub(super) fn locate(&self, vectors: &[Value], mut lane: u32) -> Option<(Value, u32)> {
        for &vector in vectors {
            match lane.checked_sub(self.ty(vector).lanes().into()) {
                Some(rest) => lane = rest,
                None => return Some((vector, lane)),
            }
        }
        None
    }

    fn simplify_construct(&mut self, ty: Type, parts: &[Value]) -> Option<Value> {
        let &first = parts.first()?;
        if self.ty(first) == ty {
            return Some(first);
        }
        if parts.iter().all(|&part| self[part].op == Op::Undef) {
            return Some(self.undef(ty));
        }
        if ty.is_vector() && parts.len() == ty.lanes().into() && parts.iter().all(|&part| part == first) {
            return Some(self.emit(Op::Splat, ty, &[first]));
        }
        let &source = self[first].args.first()?;
        let indices = parts.iter().map(|&part| match self[part].op {
            Op::Extract(index) if self[part].args[0] == source => Some(u64::from(index)),
            _ => None,
        });
        let indices: SmallVec<[u64; 16]> = indices.collect::<Option<_>>()?;
        if self.ty(source) == ty && indices.iter().copied().eq(0..indices.len() as u64) {
            return Some(source);
        }
        (self.style == Style::Source && ty.is_vector() && self.ty(source).is_vector())
            .then(|| self.swizzle(source, &indices, ty))
    }

    fn indices(&self, list: Value) -> Option<SmallVec<[u64; 16]>> {
        (0..self.ty(list).lanes().into()).map(|lane| self.constant_lane(list, lane)).collect()
    }

    fn swizzle(&mut self, vector: Value, indices: &[u64], ty: Type) -> Value {
        let indices = self.constant_vector(Scalar::I32, indices);
        self.emit(Op::Swizzle, ty, &[vector, indices])
    }

    fn simplify_insert(&mut self, whole: Value, part: Value, index: u32) -> Option<Value> {
        let ty = self.ty(whole);
        if self[part].op == Op::Extract(index) && self[part].args[0] == whole {
            return Some(whole);
        }
        if self[whole].op == Op::Insert(index) {
            return Some(self.emit(Op::Insert(index), ty, &[self[whole].args[0], part]));
        }
        let (Type::Number(_, count) | Type::Matrix { columns: count, .. }) = ty else { return None };
        let is_spelled_out = self.is_constant(whole) || matches!(self[whole].op, Op::Construct | Op::Splat);
        if !is_spelled_out && self.parts_inserted(whole, index) < count.into() {
            return None;
        }
        let part_ty = self.ty(part);
        let parts =
            (0..count.into()).map(|at| if at == index { part } else { self.emit(Op::Extract(at), part_ty, &[whole]) });
        let parts: Values = parts.collect();
        Some(self.emit(Op::Construct, ty, &parts))
    }

    /// How many different parts a chain of inserts replaces, with one more at `index`.
    fn parts_inserted(&self, mut whole: Value, index: u32) -> u32 {
        let mut replaced = 1u64 << (index % 64);
        for _ in 0..CHAIN_LIMIT {
            let Op::Insert(at) = self[whole].op else { break };
            replaced |= 1 << (at % 64);
            whole = self[whole].args[0];
        }
        replaced.count_ones()
    }

    fn simplify_swizzle(&mut self, vector: Value, indices: Value, ty: Type) -> Option<Value> {
        let (op, length) = (self[vector].op, u64::from(self.ty(vector).lanes()));
        match op {
            Op::Const(_) | Op::Undef => return Some(self.import_leaf(vector, ty)),
            Op::Splat => return Some(self.emit(Op::Splat, ty, &[self[vector].args[0]])),
            _ => {}
        }
        let mut picks = self.indices(indices)?;
        picks.iter_mut().for_each(|pick| *pick %= length);
        match op {
            _ if ty == self.ty(vector) && picks.iter().copied().eq(0..length) => Some(vector),
            Op::Swizzle => {
                let inner = self.indices(self[vector].args[1])?;
                picks.iter_mut().for_each(|pick| *pick = inner[*pick as usize]);
                Some(self.swizzle(self[vector].args[0], &picks, ty))
            }
            Op::Construct => {
                let parts: Values = picks.iter().map(|&pick| self.lane(vector, pick as u32)).collect();
                Some(self.emit(Op::Construct, ty, &parts))
            }
            _ => None,
        }
    }
}
