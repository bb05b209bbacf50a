//! Computes on records as they lie in memory, where every field gets the same treatment.
//!
//! ```text
//! %x, %y = split (load %p)
//! store %q, merge (fmul %x, %k), (fmul %y, %k)     =>     store %q, fmul (load %p), %k
//! ```
//!
//! The permutes before a store move up through the ops that all its fields share, and cancel against those after loads.
//! They do the same before the end of a trip that carries a [pack](crate::packs).

use std::rc::Rc;

use cruller_ir::{Op, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Widener;
use super::route::{Pick, Picks, route};

/// The most ops that the permutes of one store move through.
const DEPTH_BUDGET: usize = 256;

/// Where the lanes of a loaded field came from.
pub(super) struct Origin {
    pub windows: Rc<[Value]>,
    pub picks: Picks,
}

/// What the fields of some vectors have in common.
enum Kinship {
    /// They were loaded together.
    Loaded,
    /// They are the same for all items, or for all fields, and so are cheap to permute.
    Plain,
    /// They are one op on these operands.
    Computed(Vec<Vec<Value>>),
}

impl Widener<'_, '_> {
    /// The windows to store, given the `fields` vectors of each item vector in turn.
    pub(super) fn interleave(&mut self, sources: &[Value], fields: usize, windows: &[Picks]) -> Vec<Value> {
        let (mut kinships, mut pending) = (FxHashMap::default(), vec![sources.to_vec()]);
        let mut cancels = fields > 1 && windows.len() == sources.len() && !self.origins.is_empty();
        while let Some(values) = pending.pop().filter(|_| cancels) {
            if !kinships.contains_key(&values) {
                let kinship = self.kinship(&values, fields).filter(|_| kinships.len() < DEPTH_BUDGET);
                if let Some(Kinship::Computed(operands)) = &kinship {
                    pending.extend(operands.iter().cloned());
                }
                cancels = kinship.map(|kinship| kinships.insert(values, kinship)).is_some();
            }
        }
        if !(cancels && kinships.values().any(|kinship| matches!(kinship, Kinship::Loaded))) {
            return self.permute(sources, windows);
        }
        let outer = self.b.flags;
        let stored = self.compute_windows(sources, windows, &kinships, &mut FxHashMap::default());
        self.b.flags = outer;
        stored
    }

    /// Lays the vectors of each of some fields in turn out as records with no gaps.
    pub(super) fn join_records(&mut self, loaded: &[Value]) -> Vec<Value> {
        let (count, lanes) = (self.block.vectors(), self.block.lanes as usize);
        let fields = loaded.len() / count;
        if fields == 1 {
            return loaded.to_vec();
        }
        let by_vector: Vec<Value> =
            (0..loaded.len()).map(|index| loaded[index % fields * count + index / fields]).collect();
        let pick = |element: usize| {
            let (item, field) = (element / fields, element % fields);
            Some(Pick { source: (item / lanes * fields + field) as u16, lane: (item % lanes) as u8 })
        };
        let windows: Vec<Picks> =
            (0..loaded.len()).map(|window| (window * lanes..).take(lanes).map(pick).collect()).collect();
        self.interleave(&by_vector, fields, &windows)
    }

    /// The reverse of [`Self::join_records`].
    pub(super) fn split_records(&mut self, records: &[Value]) -> Vec<Value> {
        if records.len() == self.block.vectors() {
            return records.to_vec();
        }
        let loaded = self.permute(records, &self.places_in_records(records.len()));
        self.note_records(&loaded, records);
        loaded
    }

    /// If a value completes a pack that several loads went into, computes that as records and takes it apart once.
    pub(super) fn finish_blend(&mut self, last: Value) {
        let Some(pack) = self.packs.blended.get(&last).filter(|_| self.block.lanes > 1).cloned() else { return };
        let fields: Vec<Value> = pack.iter().flat_map(|&value| self.vectors(value)).collect();
        let records = self.join_records(&fields);
        for (&value, vectors) in pack.iter().zip(self.split_records(&records).chunks(self.block.vectors())) {
            self.hold_vectors(value, vectors);
        }
    }

    /// Notes that the vectors of some fields are also at hand as records.
    pub(super) fn note_records(&mut self, loaded: &[Value], records: &[Value]) {
        let windows: Rc<[Value]> = records.iter().map(|&record| self.put_in_carrier(record)).collect();
        for (&vector, picks) in loaded.iter().zip(self.places_in_records(records.len())) {
            self.origins.insert(vector, Origin { windows: windows.clone(), picks });
        }
    }

    /// For the vectors of each field in turn, where their lanes are in so many windows of records.
    fn places_in_records(&self, windows: usize) -> Vec<Picks> {
        let (lanes, fields) = (self.block.lanes as usize, windows / self.block.vectors());
        let pick = |element: usize| Some(Pick { source: (element / lanes) as u16, lane: (element % lanes) as u8 });
        let vector =
            |(field, first): (usize, usize)| (first..first + lanes).map(|item| pick(item * fields + field)).collect();
        (0..fields)
            .flat_map(|field| (0..self.block.items()).step_by(lanes).map(move |first| (field, first)))
            .map(vector)
            .collect()
    }

    fn kinship(&self, values: &[Value], fields: usize) -> Option<Kinship> {
        let first = &self.b[values[0]];
        let windows = |value: &Value| self.origins.get(value).map(|origin| Rc::as_ptr(&origin.windows));
        let is_flat = |&value: &Value| matches!(self.b[value].op, Op::Splat | Op::Const(_));
        let is_alike = |&value: &Value| {
            let node = &self.b[value];
            (node.op, node.ty, node.flags) == (first.op, first.ty, first.flags)
                && node.args.iter().zip(&first.args).all(|(&a, &b)| self.b.ty(a) == self.b.ty(b))
        };
        let is_repeated = || values.chunks(fields).all(|vector| vector.iter().all(|&value| value == vector[0]));
        if !first.ty.is_vector() {
            values.iter().all(|&value| value == values[0]).then_some(Kinship::Plain)
        } else if windows(&values[0]).is_some() && values.iter().all(|value| windows(value) == windows(&values[0])) {
            Some(Kinship::Loaded)
        } else if values.iter().all(is_flat) || is_repeated() {
            (!first.ty.is_bool()).then_some(Kinship::Plain)
        } else if (first.op.signature().is_some() || matches!(first.op, Op::Select | Op::Bitcast))
            && values.iter().all(is_alike)
        {
            let operand = |index: usize| values.iter().map(|&value| self.b[value].args[index]).collect();
            Some(Kinship::Computed((0..first.args.len()).map(operand).collect()))
        } else {
            None
        }
    }

    fn compute_windows<'k>(
        &mut self,
        values: &'k [Value],
        windows: &[Picks],
        kinships: &'k FxHashMap<Vec<Value>, Kinship>,
        done: &mut FxHashMap<&'k [Value], Vec<Value>>,
    ) -> Vec<Value> {
        if let Some(made) = done.get(values) {
            return made.clone();
        }
        let model = self.b[values[0]].clone();
        let made: Vec<Value> = match &kinships[values] {
            Kinship::Plain if !model.ty.is_vector() => vec![values[0]; windows.len()],
            Kinship::Plain => self.permute(values, windows),
            Kinship::Loaded => {
                let origin = |source: u16| &self.origins[&values[usize::from(source)]];
                let trace = |picks: &Picks| {
                    picks
                        .iter()
                        .map(|pick| pick.and_then(|pick| origin(pick.source).picks[usize::from(pick.lane)]))
                        .collect()
                };
                let (loaded, picks): (_, Vec<Picks>) = (origin(0).windows.clone(), windows.iter().map(trace).collect());
                let routed = route(&mut self.b, &loaded, &picks);
                routed.into_iter().map(|window| self.low_part(window, model.ty.with_lanes(1))).collect()
            }
            Kinship::Computed(operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|operand| self.compute_windows(operand, windows, kinships, done)).collect();
                self.b.flags = model.flags;
                let apply = |window: usize| {
                    let args: Values = operands.iter().map(|operand| operand[window]).collect();
                    self.b.emit(model.op, model.ty, &args)
                };
                (0..windows.len()).map(apply).collect()
            }
        };
        done.insert(values, made.clone());
        made
    }

    /// [`route`], for vectors of any numbers. The outputs have the type of the first.
    fn permute(&mut self, sources: &[Value], outputs: &[Picks]) -> Vec<Value> {
        let element: Type = self.b.ty(sources[0]).with_lanes(1);
        let carriers: Vec<Value> = sources.iter().map(|&source| self.put_in_carrier(source)).collect();
        route(&mut self.b, &carriers, outputs).into_iter().map(|output| self.low_part(output, element)).collect()
    }
}
