//! Cuts a shader's variables into slots by type: one for each scalar, vector, matrix or handle in them.

use std::ops::Range;

use cruller_ir::{EntityRef, Flags, Function, Name, Op, Properties, Type, Types, Value, Values};

use super::{Objects, Slot, Tracker};

/// A variable with more slots than this stays in memory.
const MOST_SLOTS: usize = 256;

/// What a reference refers to.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Variable 0 stands for all other memory.
    variable: usize,
    first_slot: usize,
    ty: Type,
    /// It is a column or a lane of its slot.
    is_part: bool,
}

pub(super) struct Paths<'a> {
    types: &'a Types,
    places: Vec<Place>,
    is_promoted: Vec<bool>,
}

pub(super) fn survey<'a>(types: &'a Types, function: &Function) -> Option<(Paths<'a>, Vec<Slot>)> {
    if !function.nodes.values().any(|node| node.op == Op::Variable) {
        return None;
    }
    let mut paths = Paths { types, places: vec![Place::default(); function.nodes.len()], is_promoted: vec![false] };
    let mut slots = Vec::new();
    function.walk(function.body, &mut |value| paths.note(function, value, &mut slots));
    function.walk_regions(function.body, &mut |region| paths.escape(&function[region].exit.values));
    paths.is_promoted.contains(&true).then_some((paths, slots))
}

fn is_aggregate(ty: Type) -> bool {
    matches!(ty, Type::Array(_) | Type::Struct(_))
}

impl Paths<'_> {
    /// The types of the elements or members of an aggregate.
    fn parts(&self, ty: Type) -> impl Iterator<Item = Type> {
        (0..self.types.part_count(ty).unwrap_or(0)).filter_map(move |index| self.types.part(ty, index))
    }

    fn slot_count(&self, ty: Type) -> usize {
        match ty {
            Type::Array(id) => {
                let length = self.types[id].length.map_or(usize::MAX, |length| length as usize);
                length.saturating_mul(self.slot_count(self.types[id].element))
            }
            Type::Struct(_) => self.parts(ty).fold(0, |count, part| count.saturating_add(self.slot_count(part))),
            _ => 1,
        }
    }

    fn add_slots(&self, ty: Type, name: Name, flags: Flags, slots: &mut Vec<Slot>) {
        match ty {
            Type::Array(_) => self.parts(ty).for_each(|part| self.add_slots(part, name, flags, slots)),
            Type::Struct(id) => {
                for member in &self.types[id].members {
                    self.add_slots(member.ty, member.name, flags | precision(&member.qualifiers), slots);
                }
            }
            _ => slots.push(Slot::new(ty, name, flags)),
        }
    }

    fn note(&mut self, function: &Function, value: Value, slots: &mut Vec<Slot>) {
        let node = &function[value];
        match (node.op, self.types.pointee(node.ty)) {
            (Op::Variable, Some(ty)) if self.slot_count(ty) <= MOST_SLOTS => {
                let variable = self.is_promoted.len();
                self.places[value.index()] = Place { variable, first_slot: slots.len(), ty, is_part: false };
                self.is_promoted.push(true);
                self.add_slots(ty, node.name, node.flags, slots);
            }
            (Op::Access, Some(ty)) if self.place(node.args[0]).is_some() => {
                let whole = self.places[node.args[0].index()];
                let count = self.types.part_count(whole.ty).unwrap_or(0);
                self.places[value.index()] = match function.as_constant(node.args[1]) {
                    Some(index) if index >= count.into() => return self.escape(&node.args),
                    None if !whole.ty.is_vector() => return self.escape(&node.args),
                    Some(index) if is_aggregate(whole.ty) => {
                        let before = self.parts(whole.ty).take(index as usize).map(|part| self.slot_count(part));
                        Place { first_slot: whole.first_slot + before.sum::<usize>(), ty, ..whole }
                    }
                    _ => Place { ty, is_part: true, ..whole },
                };
            }
            (Op::Load(_) | Op::Store(_), _) => {}
            _ => self.escape(&node.args),
        }
    }

    fn escape(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.is_promoted[self.places[value.index()].variable] = false);
    }

    /// What a reference refers to, if that is in a promoted variable.
    fn place(&self, reference: Value) -> Option<Place> {
        self.places.get(reference.index()).copied().filter(|place| self.is_promoted[place.variable])
    }

    fn slots_of(&self, place: Place) -> Range<usize> {
        place.first_slot..place.first_slot + self.slot_count(place.ty)
    }

    fn load(&self, tracker: &mut Tracker, reference: Value) -> Value {
        let mut place = self.places[reference.index()];
        if !place.is_part {
            return self.gather(tracker, &mut place.first_slot, place.ty);
        }
        let (outer, index) = (tracker.editor[reference].args[0], tracker.editor[reference].args[1]);
        let whole = self.load(tracker, outer);
        match tracker.editor.as_constant(index) {
            Some(index) => tracker.editor.emit(Op::Extract(index as u32), place.ty, &[whole]),
            None => tracker.editor.emit(Op::ExtractDynamic, place.ty, &[whole, index]),
        }
    }

    fn store(&self, tracker: &mut Tracker, reference: Value, value: Value) {
        let mut place = self.places[reference.index()];
        if !place.is_part {
            return self.scatter(tracker, &mut place.first_slot, value);
        }
        let (outer, index) = (tracker.editor[reference].args[0], tracker.editor[reference].args[1]);
        let old = self.load(tracker, outer);
        let ty = tracker.editor.ty(old);
        let new = match tracker.editor.as_constant(index) {
            Some(index) => tracker.editor.emit(Op::Insert(index as u32), ty, &[old, value]),
            None => tracker.editor.emit(Op::InsertDynamic, ty, &[old, value, index]),
        };
        tracker.editor[new].flags = tracker.slots[place.first_slot].flags;
        self.store(tracker, outer, new);
    }

    /// Builds a value from the slots that start at `next`, and moves that past them.
    fn gather(&self, tracker: &mut Tracker, next: &mut usize, ty: Type) -> Value {
        if !is_aggregate(ty) {
            *next += 1;
            return tracker.get(*next - 1);
        }
        let parts: Values = self.parts(ty).map(|part| self.gather(tracker, next, part)).collect();
        tracker.editor.emit(Op::Construct, ty, &parts)
    }

    /// The reverse of [`Self::gather`].
    fn scatter(&self, tracker: &mut Tracker, next: &mut usize, value: Value) {
        let node = &mut tracker.editor[value];
        let ty = node.ty;
        if !is_aggregate(ty) {
            if node.name == Name::NONE && !node.op.is(Properties::FLOATING) {
                node.name = tracker.slots[*next].name;
            }
            *next += 1;
            return tracker.set(*next - 1, value);
        }
        for (part, index) in self.parts(ty).zip(0..) {
            let extracted = tracker.editor.emit(Op::Extract(index), part, &[value]);
            if !is_aggregate(part) {
                tracker.editor[extracted].flags = tracker.slots[*next].flags;
            }
            self.scatter(tracker, next, extracted);
        }
    }
}

/// The flags that stand for the precision and exactness of a declaration.
pub(crate) fn precision(qualifiers: &cruller_ir::shader::Qualifiers) -> Flags {
    use cruller_ir::shader::Qualifier::{HighP, LowP, MediumP, Precise};

    let meanings = [(LowP, Flags::LOWP), (MediumP, Flags::MEDIUMP), (HighP, Flags::HIGHP), (Precise, Flags::PRECISE)];
    meanings.into_iter().filter(|&(word, _)| qualifiers.has(word)).map(|(_, flag)| flag).collect()
}

impl Objects for Paths<'_> {
    fn written(&self, function: &Function, value: Value) -> Range<usize> {
        match function[value].op {
            Op::Store(_) => self.place(function[value].args[0]).map_or(0..0, |place| self.slots_of(place)),
            _ => 0..0,
        }
    }

    fn absorb(&self, tracker: &mut Tracker, value: Value) -> bool {
        let node = &tracker.editor[value];
        match (node.op, &node.args[..]) {
            (Op::Variable, _) if let Some(place) = self.place(value) => tracker.declare(self.slots_of(place)),
            (Op::Access, _) if self.place(value).is_some() => {}
            (Op::Load(_), &[reference]) if self.place(reference).is_some() => {
                let loaded = self.load(tracker, reference);
                tracker.editor.replace(value, loaded);
            }
            (Op::Store(_), &[reference, stored]) if self.place(reference).is_some() => {
                self.store(tracker, reference, stored);
            }
            _ => return false,
        }
        true
    }
}
