//! Accesses small arrays at irregular indices without gathers or scatters.

use cruller_ir::{Op, Scalar, Space, Type, Value};

use super::memory::Loaded;
use super::{Vectors, Widener};
use crate::routine::Access;

impl Widener<'_, '_> {
    /// Goes through every element of a small private array, for the items that want it.
    pub(super) fn access_by_selects(&mut self, value: Value, access: &Access) -> Option<Loaded> {
        let (lanes, rows) = (i64::from(self.block.lanes), self.routine.private_rows.get(&value)?.clone());
        let limit = if access.stored.is_some() { lanes + 4 } else { lanes * lanes / 16 };
        let frames = self.form(access.root).filter(|_| rows.end - rows.start <= limit)?;
        let (ty, stored) = (self.vector_type(access.ty), access.stored.map(|stored| self.vectors(stored)));
        let (index_type, mut loaded) = (self.vector_type(Type::I32), Loaded::new());
        for (vector, (indices, mask)) in self.vectors(access.index).into_iter().zip(self.mask()).enumerate() {
            let (first, mut found) = (vector * lanes as usize, self.b.undef(ty));
            // An index is the row times the lanes, plus the lane.
            let wanted = self.b.with_constant(Op::AShr, indices, lanes.ilog2().into());
            for row in rows.clone() {
                let bytes = frames.offset(first) + access.displacement + row * lanes * i64::from(access.scale);
                let (pointer, row) = (self.pointer(frames.base(first), bytes), self.b.int(index_type, row));
                let (is_wanted, old) =
                    (self.b.compare(Op::IEq, wanted, row), self.b.load(ty, pointer, access.ty.bytes()));
                match &stored {
                    None => found = self.b.select(is_wanted, old, found),
                    Some(stored) => {
                        let is_stored = self.b.binary(Op::And, mask, is_wanted);
                        let new = self.b.select(is_stored, stored[vector], old);
                        self.b.store(pointer, new, access.ty.bytes());
                    }
                }
            }
            loaded.extend(stored.is_none().then_some(found));
        }
        Some(loaded)
    }

    /// Loads a whole table of words and permutes it, if the bits of the indices show that it is small.
    pub(super) fn look_up(&mut self, access: &Access) -> Option<Loaded> {
        let (lanes, table) = (u64::from(self.block.lanes), self.as_scalar(access.root)?);
        let size = match access.space {
            // Scratch memory has room to spare at its end.
            Space::Local => u64::MAX,
            _ => *self.routine.global_sizes.get(&access.root)?,
        };
        let length = size.checked_sub(access.displacement.try_into().ok()?)? / 4;
        if access.stored.is_some() || access.ty.bytes() != 4 || access.scale != 4 {
            return None;
        }
        let indices = self.vectors(access.index);
        let greatest = indices.iter().fold(0, |bits, &indices| bits | self.b.ones(indices));
        if greatest >= 2 * lanes || self.b.ty(indices[0]) != self.vector_type(Type::I32) {
            return None;
        }
        let ty = self.vector_type(access.ty);
        let load = |part: u64| {
            let pointer = self.pointer(table, access.displacement + (part * lanes * 4) as i64);
            if (part + 1) * lanes <= length {
                return self.b.load(ty, pointer, 4);
            }
            let inside = self.pattern(Scalar::Bool, |lane| (part * lanes + (lane as u64) < length).into());
            self.b.emit(Op::MaskedLoad, ty, &[pointer, inside])
        };
        let parts: Vectors = (0..=greatest / lanes).map(load).collect();
        let op = if parts.len() == 1 { Op::Swizzle } else { Op::Shuffle };
        Some(indices.into_iter().map(|indices| self.b.emit(op, ty, &[&parts[..], &[indices]].concat())).collect())
    }
}
