//! Keeps private variables and aggregates in values, so that using them touches no memory.
//!
//! ```text
//! %a = alloca
//! store %a, 1                        %x = if %c {
//! if %c {                              yield 2
//!   store %a, 2             =>       } else {
//! }                                    yield 1
//! %x = load %a                       }
//! ```
//!
//! An object qualifies if its address goes nowhere and every access is at a constant place. It is cut into slots, by
//! [`bytes`] in a kernel and by [`paths`] in a shader. One walk then tracks each slot's value, and gives a construct
//! a result, or a loop a parameter, for each slot that it changes. Dead code removal takes those that nothing reads.

mod bytes;
mod paths;

use std::ops::Range;

use cruller_ir::{Flags, Function, Label, Module, Name, Op, Region, Target, Type, Value};

pub(crate) use self::paths::precision;
use crate::edit::Editor;

/// Returns whether it changed anything. What it leaves unused is for [`remove_dead_code`](crate::remove_dead_code).
pub fn promote(module: &Module, function: &mut Function) -> bool {
    match module.shader {
        Some(_) => paths::survey(&module.types, function).map(|(objects, slots)| run(function, &objects, slots)),
        None => bytes::survey(function).map(|(objects, slots)| run(function, &objects, slots)),
    }
    .is_some()
}

/// The objects to promote, and how their accesses map to slots.
trait Objects {
    /// The slots that a node may change.
    fn written(&self, function: &Function, value: Value) -> Range<usize>;

    /// Does with slots what the node did with memory. Returns false if it has nothing to do with these objects.
    fn absorb(&self, tracker: &mut Tracker, value: Value) -> bool;
}

struct Slot {
    ty: Type,
    name: Name,
    flags: Flags,
    /// `None` while it is undefined.
    value: Option<Value>,
    /// How many constructs enclose its object. It is the largest number until the walk gets there.
    depth: usize,
    /// The region that last saved its value in the log.
    logged_in: Option<Region>,
    /// Its place in the list that is being gathered, if it is in it.
    position: usize,
}

impl Slot {
    fn new(ty: Type, name: Name, flags: Flags) -> Self {
        Self { ty, name, flags, value: None, depth: usize::MAX, logged_in: None, position: 0 }
    }
}

/// A construct that the walk is inside.
struct Enclosing {
    label: Label,
    log_start: usize,
    /// Each region that leaves it, with the slots that have changed on the way there.
    arrivals: Vec<(Region, Vec<(usize, Value)>)>,
}

struct Tracker<'a> {
    editor: Editor<'a>,
    slots: Vec<Slot>,
    /// What to restore on leaving a region: a slot, its value and its `logged_in`.
    log: Vec<(usize, Option<Value>, Option<Region>)>,
    enclosing: Vec<Enclosing>,
    region: Region,
}

fn run(function: &mut Function, objects: &dyn Objects, slots: Vec<Slot>) {
    let region = function.body;
    let mut tracker = Tracker { editor: Editor::new(function), slots, log: Vec::new(), enclosing: Vec::new(), region };
    tracker.region(objects, region, None);
}

impl Tracker<'_> {
    fn declare(&mut self, slots: Range<usize>) {
        self.slots[slots].iter_mut().for_each(|slot| slot.depth = self.enclosing.len());
    }

    fn get(&mut self, slot: usize) -> Value {
        let Slot { value, ty, .. } = self.slots[slot];
        value.unwrap_or_else(|| self.editor.undef(ty))
    }

    fn set(&mut self, index: usize, value: Value) {
        let slot = &mut self.slots[index];
        if slot.logged_in != Some(self.region) {
            self.log.push((index, slot.value, slot.logged_in.replace(self.region)));
        }
        slot.value = Some(value);
    }

    /// `carried` is what a loop's body yields to the next trip.
    fn region(&mut self, objects: &dyn Objects, region: Region, carried: Option<&[usize]>) {
        let (outer_region, log_start) = (std::mem::replace(&mut self.region, region), self.log.len());
        for &slot in carried.unwrap_or_default() {
            let param = self.editor.add_param(region, self.slots[slot].ty);
            self.receive(slot, param);
        }
        let (nodes, outer) = self.editor.enter(region);
        for value in nodes {
            self.editor.visit(value);
            if let Some(label) = self.editor[value].op.label() {
                self.construct(objects, value, label);
            } else if objects.absorb(self, value) {
                continue;
            }
            self.editor.keep(value);
        }
        self.editor.leave(region, outer);
        match (self.editor[region].exit.target, carried) {
            (Target::Yield, Some(carried)) => carried.iter().for_each(|&slot| {
                let value = self.get(slot);
                self.editor[region].exit.values.push(value);
            }),
            (Target::Yield, None) => self.arrive(region, self.enclosing.len().checked_sub(1)),
            (Target::Break(label), _) => self.arrive(region, self.enclosing.iter().rposition(|at| at.label == label)),
            (Target::Return | Target::Unreachable, _) => {}
        }
        for (slot, value, logged_in) in self.log.drain(log_start..).rev() {
            (self.slots[slot].value, self.slots[slot].logged_in) = (value, logged_in);
        }
        self.region = outer_region;
    }

    fn arrive(&mut self, region: Region, depth: Option<usize>) {
        let depth = depth.expect("an exit names an enclosing construct");
        let changed = self.log[self.enclosing[depth].log_start..].iter().filter_map(|&(index, ..)| {
            let slot = &self.slots[index];
            slot.value.filter(|_| slot.depth <= depth).map(|value| (index, value))
        });
        let changed = changed.collect();
        self.enclosing[depth].arrivals.push((region, changed));
    }

    fn construct(&mut self, objects: &dyn Objects, value: Value, label: Label) {
        let regions = self.editor[label].regions.clone();
        let carried = matches!(self.editor[value].op, Op::Loop(_)).then(|| {
            let (function, mut carried) = (&*self.editor, Vec::new());
            function.walk(regions[0], &mut |inner| {
                objects.written(function, inner).for_each(|slot| gather(&mut self.slots, &mut carried, slot));
            });
            carried.retain(|&slot| self.slots[slot].depth != usize::MAX);
            carried
        });
        for &slot in carried.iter().flatten() {
            let initial = self.get(slot);
            self.editor[value].args.push(initial);
        }
        self.enclosing.push(Enclosing { label, log_start: self.log.len(), arrivals: Vec::new() });
        regions.iter().for_each(|&region| self.region(objects, region, carried.as_deref()));
        let arrivals = self.enclosing.pop().map_or_else(Vec::new, |left| left.arrivals);

        let mut merged = Vec::new();
        arrivals
            .iter()
            .flat_map(|(_, changed)| changed)
            .for_each(|&(slot, _)| gather(&mut self.slots, &mut merged, slot));
        let before: Vec<Value> = merged.iter().map(|&slot| self.get(slot)).collect();
        for (region, changed) in arrivals {
            let values = &mut self.editor[region].exit.values;
            let first = values.len();
            values.extend_from_slice(&before);
            changed.into_iter().for_each(|(slot, value)| values[first + self.slots[slot].position] = value);
        }
        for slot in merged {
            let result = self.editor.add_result(label, self.slots[slot].ty);
            self.receive(slot, result);
        }
    }

    /// Makes a new parameter or result stand for a slot.
    fn receive(&mut self, slot: usize, receiver: Value) {
        let node = &mut self.editor[receiver];
        (node.name, node.flags) = (self.slots[slot].name, self.slots[slot].flags);
        self.set(slot, receiver);
    }
}

/// Adds a slot to a list that does not have it yet.
fn gather(slots: &mut [Slot], list: &mut Vec<usize>, slot: usize) {
    if list.get(slots[slot].position) != Some(&slot) {
        slots[slot].position = list.len();
        list.push(slot);
    }
}
