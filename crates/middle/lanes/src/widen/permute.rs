//! Accesses strided elements and the fields of records as windows of consecutive elements, with permutes between the
//! windows and the items' vectors. A window never reaches past the elements at the two ends of its class.

use std::ops::Range;
use std::rc::Rc;

use cruller_ir::{Op, Scalar, Space, Type, Value, Values};
use smallvec::SmallVec;

use super::form::Form;
use super::interleaved::Origin;
use super::irregular::Place;
use super::memory::Loaded;
use super::route::{Pick, Picks, route};
use super::{Vectors, Widener};
use crate::Remark;
use crate::routine::Access;

/// A vector's worth of memory.
struct Window {
    class: usize,
    start: i64,
    /// The lanes that hold something wanted.
    used: u32,
    /// Whether all of it may be read.
    is_inside: bool,
}

pub(super) struct Windows {
    windows: Vec<Window>,
    /// Where the lanes of each vector of each field are, vector by vector.
    picks: Vec<Picks>,
}

/// Scratch memory has room to spare at its end, and no other thread.
fn is_scratch(access: &Access) -> bool {
    matches!(access.space, Space::Local | Space::Private)
}

impl Windows {
    /// `place` gives the class and byte offset of an item. There are no windows if elements overlap in part.
    fn new(fields: &[Access], items: usize, lanes: usize, place: impl Fn(usize) -> (usize, i64)) -> Option<Self> {
        let (size, is_load) = (i64::from(fields[0].ty.bytes()), fields[0].stored.is_none());
        let reach = size * (lanes as i64 - 1);
        let mut elements = Vec::with_capacity(items * fields.len());
        for (item, (class, offset)) in (0..items).map(|item| (item, place(item))) {
            for (index, field) in fields.iter().enumerate() {
                elements.push((
                    class,
                    offset.checked_add(field.displacement)?,
                    item / lanes * fields.len() + index,
                    item % lanes,
                ));
            }
        }
        elements.sort_unstable();
        let mut plan =
            Self { windows: Vec::new(), picks: vec![Picks::from_elem(None, lanes); items / lanes * fields.len()] };
        for class in elements.chunk_by(|a, b| a.0 == b.0) {
            let (least, greatest, opened) = (class[0].1, class[class.len() - 1].1, plan.windows.len());
            let span = greatest.checked_sub(least)?;
            for &(class, offset, vector, lane) in class {
                if (offset - least) % size != 0 {
                    return None;
                }
                if plan.windows[opened..].last().is_none_or(|window| offset - window.start > reach) {
                    let is_padded = is_scratch(&fields[0]);
                    let start =
                        if is_load && !is_padded && span >= reach { offset.min(greatest - reach) } else { offset };
                    plan.windows.push(Window { class, start, used: 0, is_inside: is_padded || span >= reach });
                }
                let source = plan.windows.len() - 1;
                let at = ((offset - plan.windows[source].start) / size) as u8;
                plan.windows[source].used |= 1 << at;
                plan.picks[vector][lane] = Some(Pick { source: source as u16, lane: at });
            }
        }
        Some(plan)
    }

    /// Where the lanes of each window are among the vectors.
    fn inverse(&self) -> Vec<Picks> {
        let mut inverse = vec![Picks::from_elem(None, self.picks[0].len()); self.windows.len()];
        for (picks, source) in self.picks.iter().zip(0..) {
            for (pick, lane) in picks.iter().flatten().zip(0..) {
                inverse[usize::from(pick.source)][usize::from(pick.lane)] = Some(Pick { source, lane });
            }
        }
        inverse
    }
}

impl Widener<'_, '_> {
    /// Records with this many fields are cheaper to load one by one than to gather field by field.
    const RECORD_FIELDS: usize = 3;

    /// The windows of a set of fields, if they are few enough to beat gathers.
    pub(super) fn windows(&self, fields: &[Access], addresses: &Form) -> Option<Windows> {
        let lanes = self.block.lanes as usize;
        let plan =
            Windows::new(fields, self.block.items(), lanes, |item| (addresses.class(item), addresses.offset(item)))?;
        (plan.windows.len() * 2 <= plan.picks.len() * lanes).then_some(plan)
    }

    /// Accesses some of the block's vectors, all of whose items are running. `bases` has each class's address.
    pub(super) fn access_windows(
        &mut self,
        fields: &[Access],
        bases: &[Value],
        plan: &Windows,
        vectors: Range<usize>,
    ) -> Loaded {
        let element = Scalar::int(fields[0].ty.bytes() * 8).unwrap_or(Scalar::I64);
        let ty = self.vector_type(element.into());
        let pointers: Values =
            plan.windows.iter().map(|window| self.pointer(bases[window.class], window.start)).collect();
        let used =
            |this: &mut Self, window: &Window| this.pattern(Scalar::Bool, |lane| (window.used >> lane & 1).into());
        if fields[0].stored.is_some() {
            let values: SmallVec<[Vectors; 4]> =
                fields.iter().flat_map(|field| field.stored).map(|value| self.vectors(value)).collect();
            let sources = vectors.flat_map(|vector| values.iter().map(move |field| field[vector]));
            let routed = self.interleave(&sources.collect::<Vec<_>>(), fields.len(), &plan.inverse());
            for ((window, pointer), value) in plan.windows.iter().zip(pointers).zip(routed) {
                let mask = used(self, window);
                let is_padded = is_scratch(&fields[0]) && !self.program.shape.has_cheap_masks();
                self.store_vector(&fields[0], pointer, value, mask, is_padded);
            }
            return Loaded::new();
        }
        let load = |(window, pointer): (&Window, Value)| {
            let loaded = if window.used == 1 {
                let scalar = self.b.load(element.into(), pointer, element.bytes());
                self.splat(scalar)
            } else if window.is_inside || self.may_read_past(&fields[0]) {
                self.b.load(ty, pointer, element.bytes())
            } else {
                let mask = used(self, window);
                self.b.emit(Op::MaskedLoad, ty, &[pointer, mask])
            };
            self.put_in_carrier(loaded)
        };
        let sources: Rc<[Value]> = plan.windows.iter().zip(pointers).map(load).collect();
        let routed = route(&mut self.b, &sources, &plan.picks);
        let mut loaded = Loaded::new();
        for (index, field) in fields.iter().enumerate() {
            for (&value, picks) in routed.iter().zip(&plan.picks).skip(index).step_by(fields.len()) {
                loaded.push(self.low_part(value, field.ty));
                self.origins
                    .insert(loaded[loaded.len() - 1], Origin { windows: sources.clone(), picks: picks.clone() });
            }
        }
        loaded
    }

    /// Permutes move integers of 32 or 64 bits.
    pub(super) fn put_in_carrier(&mut self, value: Value) -> Value {
        let bits = self.bits_type(self.b.ty(value).with_lanes(1));
        let value = self.b.emit(Op::Bitcast, bits, &[value]);
        let word = bits.with_scalar(Scalar::I32);
        if bits.bytes() < word.bytes() { self.b.emit(Op::ZExt, word, &[value]) } else { value }
    }

    /// Accesses a record at each item's own address, and transposes.
    pub(super) fn access_records(&mut self, fields: &[Access], places: &[Place]) -> Option<Loaded> {
        let (lanes, is_load) = (self.block.lanes as usize, fields[0].stored.is_none());
        if fields.len() < Self::RECORD_FIELDS || !is_load && !self.all_are_running() {
            return None;
        }
        let plan = Windows::new(fields, lanes, lanes, |item| (item, 0))?;
        self.remark(if is_load { Remark::PermutedLoad } else { Remark::PermutedStore });
        let mut by_vector = Vec::new();
        for (vector, (&Place { address, displacement, indices, scale }, mask)) in
            places.iter().zip(self.mask()).enumerate()
        {
            let access = |this: &mut Self| {
                // Items that are not running read the record of one that is.
                let (lane, ty) = (this.last_lane(mask), this.b.ty(indices).with_lanes(1));
                let stand_in = this.b.emit(Op::ExtractDynamic, ty, &[indices, lane]);
                let stand_in = this.splat(stand_in);
                let indices = this.b.select(mask, indices, stand_in);
                let indices = this.lanes_of(indices);
                let base = |index: Value| {
                    let bytes = this.scaled(index, scale);
                    let start = this.b.binary(Op::IAdd, address, bytes);
                    this.b.with_constant(Op::IAdd, start, displacement as u64)
                };
                let bases: Vectors = indices.into_iter().map(base).collect();
                this.access_windows(fields, &bases, &plan, vector..vector + 1)
            };
            let unset = |this: &mut Self| {
                let types: Vec<Type> = fields.iter().map(|field| this.vector_type(field.ty)).collect();
                types.into_iter().map(|ty| this.b.undef(ty)).collect()
            };
            let is_wanted = self.reduce(Op::Any, &[mask]);
            by_vector.push(self.branch(is_wanted, access, unset));
        }
        let count = if is_load { fields.len() } else { 0 };
        Some((0..count).flat_map(|field| by_vector.iter().map(move |loaded| loaded[field])).collect())
    }
}
