//! Accesses small arrays at irregular indices without gathers or scatters.

use cruller_ir::{Op, Space, Type, Value};

use super::memory::Loaded;
use super::{Vectors, Widener};
use crate::BUFFER_PADDING;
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

    /// Loads a whole table and permutes it, if the bits of the indices show that it is small.
    pub(super) fn look_up(&mut self, access: &Access) -> Option<Loaded> {
        let (table, indices) = (self.as_scalar(access.root)?, self.vectors(access.index));
        let greatest = indices.iter().fold(0, |bits, &indices| bits | self.b.ones(indices));
        let length = greatest.saturating_add(1).saturating_mul(access.scale.into());
        let count = length.div_ceil(4 * u64::from(self.block.lanes));
        let end = access.displacement.saturating_add_unsigned(length);
        let is_readable = match self.routine.global_sizes.get(&access.root) {
            Some(&size) if access.displacement >= 0 && end <= size as i64 => true,
            _ => access.space == Space::Local || length <= BUFFER_PADDING as u64,
        };
        let most = if self.program.shape.has_cheap_masks() { 8 } else { 2 };
        (count <= most && is_readable && self.suits_windows(access, indices[0])).then_some(())?;
        self.skip_if_idle();
        let start = self.pointer(table, access.displacement);
        let windows = self.load_windows(start, count as u32);
        Some(indices.into_iter().map(|indices| self.pick(&windows, indices, access.ty)).collect())
    }

    /// Whether [`Self::pick`] can do a load at these indices.
    pub(super) fn suits_windows(&self, access: &Access, indices: Value) -> bool {
        access.stored.is_none()
            && access.ty.bytes() <= 4
            && u32::from(access.scale) == access.ty.bytes()
            && self.b.ty(indices) == self.vector_type(Type::I32)
            && self.may_read_past(access)
    }

    /// So many consecutive vectors of words.
    pub(super) fn load_windows(&mut self, start: Value, count: u32) -> Vectors {
        let load = |window: u32| {
            let (pointer, ty) =
                (self.b.offset(start, (4 * window * self.block.lanes).into()), self.vector_type(Type::I32));
            self.b.load(ty, pointer, 1)
        };
        (0..count).map(load).collect()
    }

    /// The elements of type `ty` at some indices into consecutive windows.
    pub(super) fn pick(&mut self, windows: &[Value], indices: Value, ty: Type) -> Value {
        let (words, word_type) =
            (self.b.with_constant(Op::LShr, indices, (4 / ty.bytes()).ilog2().into()), self.b.ty(indices));
        let within = |pair: &[Value]| {
            self.b.emit(if pair.len() == 1 { Op::Swizzle } else { Op::Shuffle }, word_type, &[pair, &[words]].concat())
        };
        let (mut found, mut bit): (Vectors, _) = (windows.chunks(2).map(within).collect(), 2 * self.block.lanes);
        while found.len() > 1 {
            let (tested, zero) = (self.b.with_constant(Op::And, words, bit.into()), self.b.constant(word_type, 0));
            let is_first = self.b.compare(Op::IEq, tested, zero);
            found = found.chunks(2).map(|pair| self.b.select(is_first, pair[0], pair[pair.len() - 1])).collect();
            bit *= 2;
        }
        let bits = self.b.with_constant(Op::IMul, indices, 8 * u64::from(ty.bytes()));
        let bits = self.b.with_constant(Op::And, bits, 31);
        let moved = self.b.binary(Op::LShr, found[0], bits);
        self.low_part(moved, ty)
    }
}
