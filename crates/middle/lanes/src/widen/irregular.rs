//! Accesses memory at indices that have no form, with as few gathers as it can.

use cruller_ir::{Op, Scalar, Space, Type, Value};
use smallvec::SmallVec;

use super::memory::Loaded;
use super::{Widener, machine_type};
use crate::routine::Access;
use crate::{Remark, Tactics};

/// Where the items of one vector go: to `address + displacement + indices * scale`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub address: Value,
    pub displacement: i64,
    pub indices: Value,
    pub scale: u8,
}

impl Widener<'_, '_> {
    /// `is_expected` unless this is the slow way behind a guess.
    pub(super) fn access_irregularly(&mut self, fields: &[Access], is_expected: bool) -> Loaded {
        let places = self.places(&fields[0]);
        if fields[0].stored.is_some() {
            return self.access_records(fields, &places).unwrap_or_else(|| self.scatter(fields, &places, is_expected));
        }
        let may_read_past = self.may_read_past(&fields[0]);
        if fields[0].ty.bytes() < 4 && may_read_past && fields.len() > 1 {
            return self.load_in_words(fields, Scalar::I32, |this, words| this.gather(words, &places, is_expected));
        }
        self.gather(fields, &places, is_expected)
    }

    /// Whether the memory that follows an access's object can be read.
    pub(super) fn may_read_past(&self, access: &Access) -> bool {
        access.space == Space::Local || self.is_own(access.root)
    }

    /// Whether a root is in memory that the driver allocated.
    pub(super) fn is_own(&self, root: Value) -> bool {
        self.routine.global_sizes.contains_key(&root)
            || self.program.shape.has_own_buffers && self.routine.is_input(root)
    }

    fn places(&mut self, access: &Access) -> SmallVec<[Place; 4]> {
        let (lanes, indices) = (self.block.lanes as usize, self.vectors(access.index));
        match self.form(access.root) {
            Some(root) if root.guard.is_none() && root.has_step(self.block, 0) => {
                let place = |(vector, indices)| {
                    let (address, displacement) = (root.base(vector * lanes), root.offset(vector * lanes));
                    Place { address, displacement, indices, scale: access.scale }
                };
                indices.into_iter().enumerate().map(place).collect()
            }
            _ => {
                let (null, roots) = (self.b.constant(Type::I64, 0), self.vectors(access.root));
                let place = |(root, index)| {
                    let bytes = self.scaled(index, access.scale);
                    Place { address: null, displacement: 0, indices: self.b.binary(Op::IAdd, root, bytes), scale: 1 }
                };
                roots.into_iter().zip(indices).map(place).collect()
            }
        }
    }

    fn start_of(&mut self, place: Place, field: &Access) -> Value {
        self.pointer(place.address, place.displacement.wrapping_add(field.displacement))
    }

    fn scatter(&mut self, fields: &[Access], places: &[Place], is_expected: bool) -> Loaded {
        if is_expected {
            self.remark(Remark::Scatter);
        }
        for (field, stored) in fields.iter().filter_map(|field| Some((field, field.stored?))) {
            for ((&place, value), mask) in places.iter().zip(self.vectors(stored)).zip(self.mask()) {
                let start = self.start_of(place, field);
                self.b.emit(Op::Scatter(place.scale), Type::Void, &[start, place.indices, value, mask]);
            }
        }
        Loaded::new()
    }

    fn gather(&mut self, fields: &[Access], places: &[Place], is_expected: bool) -> Loaded {
        if let Some(loaded) = self.access_records(fields, places) {
            return loaded;
        }
        let tries_nearby = is_expected
            && self.program.tactics.contains(Tactics::NEARBY)
            && self.suits_windows(&fields[0], places[0].indices);
        if is_expected {
            self.remark(if tries_nearby { Remark::NearbyLoad } else { Remark::Gather });
        }
        let by_vector = self.load_each(places, |this, vector, mask| {
            let gather = |this: &mut Self| this.gather_vector(fields, places[vector], mask);
            if tries_nearby { this.load_nearby(fields, places[vector], mask, gather) } else { gather(this) }
        });
        (0..fields.len()).flat_map(|field| by_vector.iter().map(move |loaded| loaded[field])).collect()
    }

    /// One vector of each field.
    fn gather_vector(&mut self, fields: &[Access], place: Place, mask: Value) -> Loaded {
        let gather_each = |this: &mut Self, fields: &[Access]| {
            let gather = |field: &Access| {
                let (start, ty) = (this.start_of(place, field), this.vector_type(field.ty));
                this.b.emit(Op::Gather(place.scale), ty, &[start, place.indices, mask])
            };
            fields.iter().map(gather).collect()
        };
        // A gather costs the same for each element, whatever its size.
        match fields {
            [a, b] if a.ty.bytes() == 4 && a.displacement.abs_diff(b.displacement) == 4 => {
                self.load_in_words(fields, Scalar::I64, gather_each)
            }
            [first, ..] if first.ty.bytes() < 4 && self.may_read_past(first) => {
                self.load_in_words(fields, Scalar::I32, gather_each)
            }
            _ => gather_each(self, fields),
        }
    }

    /// Has `load` fetch the fewest words that cover some fields, each starting at one, and takes them apart.
    fn load_in_words(
        &mut self,
        fields: &[Access],
        word: Scalar,
        load: impl FnOnce(&mut Self, &[Access]) -> Loaded,
    ) -> Loaded {
        let covers = |start: &Access, field: &Access| {
            (0..=i64::from(word.bytes() - field.ty.bytes())).contains(&(field.displacement - start.displacement))
        };
        let mut words = SmallVec::<[Access; 4]>::from_slice(fields);
        words.sort_by_key(|field| field.displacement);
        words.dedup_by(|field, start| covers(start, field));
        words.iter_mut().for_each(|start| start.ty = word.into());
        let loaded = load(self, &words);
        let (count, mut parts) = (loaded.len() / words.len(), Loaded::new());
        for field in fields {
            let index = words.iter().position(|start| covers(start, field)).expect("the words cover the fields");
            for &whole in &loaded[index * count..][..count] {
                let bits = 8 * (field.displacement - words[index].displacement) as u64;
                let moved = self.b.with_constant(Op::LShr, whole, bits);
                parts.push(self.low_part(moved, field.ty));
            }
        }
        parts
    }

    /// Vectors of integers as large as a scalar of type `ty`.
    pub(super) fn bits_type(&self, ty: Type) -> Type {
        self.vector_type(Scalar::int(ty.bytes() * 8).unwrap_or(Scalar::I64).into())
    }

    /// The low bits of a vector of integers, as elements of type `ty`.
    pub(super) fn low_part(&mut self, whole: Value, ty: Type) -> Value {
        let bits = self.bits_type(ty);
        let part = if self.b.ty(whole) == bits { whole } else { self.b.emit(Op::Trunc, bits, &[whole]) };
        let ty = self.vector_type(machine_type(ty));
        self.b.emit(Op::Bitcast, ty, &[part])
    }

    /// If all items run, and want elements within two vectors of the first or last one's, loads those and permutes.
    fn load_nearby(
        &mut self,
        fields: &[Access],
        place: Place,
        mask: Value,
        otherwise: impl FnOnce(&mut Self) -> Loaded,
    ) -> Loaded {
        let (lanes, ty) = (self.block.lanes, self.vector_type(Type::I32));
        let [first, last] = [0, lanes - 1].map(|lane| {
            let everywhere = self.b.constant(ty, lane.into());
            self.b.binary(Op::Swizzle, place.indices, everywhere)
        });
        let origin = self.b.binary(Op::SMin, first, last);
        let distances = self.b.binary(Op::ISub, place.indices, origin);
        let (reach, none) = (u64::from(8 * lanes) / u64::from(place.scale), self.b.constant(ty, 0));
        let excess = self.b.with_constant(Op::And, distances, !(reach - 1));
        let is_near = self.b.compare(Op::IEq, excess, none);
        let all_are_near = self.reduce(Op::All, &[is_near, mask]);
        let permute = |this: &mut Self| {
            let least = this.b.lane(origin, 0);
            let bytes = this.scaled(least, place.scale);
            let address = this.b.binary(Op::IAdd, place.address, bytes);
            let load = |field: &Access| {
                let start = this.start_of(Place { address, ..place }, field);
                let windows = this.load_windows(start, 2);
                this.pick(&windows, distances, field.ty)
            };
            fields.iter().map(load).collect()
        };
        self.branch(all_are_near, permute, otherwise)
    }
}
