//! Moves loads and stores whose address does not vary out of a loop.
//!
//! ```text
//! loop (%i = 0) {                    %t = alloca
//!   if %i >= %n { break }            if 0 < %n { store %t, (load %p) }
//!   %x = load %p              =>     loop (%i = 0) {
//!   store %p, %x + %i                  if %i >= %n { break }
//!   yield %i + 1                       ... %t in place of %p ...
//! }                                  }
//!                                    if 0 < %n { store %p, (load %t) }
//! ```
//!
//! Promotion then turns `%t` into a value. Nothing is accessed that the loop might have left alone, unless it is
//! known to exist and is only read. Pure nodes need no pass, since the simplifier never puts them inside.

use cruller_ir::kernel::ArgumentKind;
use cruller_ir::{
    EntitySet, Exit, Flags, Function, Label, Location, Module, Op, Region, Space, Target, Type, Value, Values,
};
use rustc_hash::FxHashMap;

use super::alias::{Aliases, Place, split_offset};
use crate::counted::guard;
use crate::edit::{Editor, contains};

/// A class with more accesses than this in one loop is left alone, if any of them writes.
const MOST_ACCESSES: usize = 128;
/// With more places than this to cache, the values would only be spilled.
const MOST_HOISTED: usize = 64;

/// Returns whether it changed anything.
pub(crate) fn hoist_accesses(module: &Module, aliases: &Aliases, function: &mut Function) -> bool {
    if !contains(function, function.body, &|node| matches!(node.op, Op::Loop(_))) {
        return false;
    }
    let body = function.body;
    let mut hoister = Hoister { module, aliases, editor: Editor::new(function), changed: false };
    hoister.region(body);
    hoister.changed
}

struct Hoister<'a> {
    module: &'a Module,
    aliases: &'a Aliases,
    editor: Editor<'a>,
    changed: bool,
}

/// When an access is sure to happen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Whenever the loop is reached.
    Always,
    /// If the first trip gets past the loop's first guard.
    PastGuard,
    Unsure,
}

#[derive(Clone, Copy)]
struct Access {
    node: Value,
    place: Place,
    is_write: bool,
    certainty: Certainty,
    /// It comes before the first guard, or in its arm, so it may happen even if no trip gets further.
    is_early: bool,
}

/// What a loop does.
#[derive(Default)]
struct Survey {
    /// In order of class.
    accesses: Vec<Access>,
    defined: EntitySet<Value>,
    labels: Vec<Label>,
    is_opaque: bool,
    leaves_far: bool,
    /// The first guard, with the value of its condition that leaves.
    guard: Option<(Value, bool)>,
}

/// A place that lives in a temporary while the loop runs.
struct Cached {
    /// One of its accesses, with the best certainty of those that matter.
    model: Access,
    nodes: Vec<Value>,
    is_written: bool,
}

/// A copy of one value from memory to memory.
#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    from: Value,
    ty: Type,
    align: u32,
    location: Location,
}

impl Hoister<'_> {
    fn region(&mut self, region: Region) {
        let (nodes, outer) = self.editor.enter(region);
        for value in nodes {
            self.editor.visit(value);
            let changed_before = std::mem::take(&mut self.changed);
            self.editor.regions_of(value).to_vec().into_iter().for_each(|inner| self.region(inner));
            match self.editor[value].op {
                // The analysis does not know an inner loop's temporaries, so an outer one waits for the next round.
                Op::Loop(label) if !self.changed => self.hoist(value, label),
                _ => self.editor.keep(value),
            }
            self.changed |= changed_before;
        }
        self.editor.leave(region, outer);
    }

    fn survey(&self, label: Label) -> Survey {
        let (function, mut survey) = (&*self.editor, Survey { labels: vec![label], ..Survey::default() });
        let (body, mut certainty) = (function[label].regions[0], Certainty::Always);
        survey.defined.extend(function[body].params.iter().copied());
        for &value in &function[body].nodes {
            if self.note(&mut survey, value, certainty) {
                let first = guard(function, value)
                    .filter(|_| certainty == Certainty::Always && is_plain_guard(function, value));
                certainty = if first.is_some() { Certainty::PastGuard } else { Certainty::Unsure };
                survey.guard = survey.guard.or(first);
            }
        }
        survey.accesses.sort_by_key(|access| access.place.class);
        survey
    }

    /// Returns whether control may leave the node other than by running on.
    fn note(&self, survey: &mut Survey, node: Value, certainty: Certainty) -> bool {
        let function = &*self.editor;
        survey.defined.insert(node);
        let Some(label) = function[node].op.label() else {
            let effect = self.aliases.effect(function, node);
            survey.is_opaque |= effect.is_opaque;
            let access =
                |place, is_write| Access { node, place, is_write, certainty, is_early: survey.guard.is_none() };
            let accesses =
                [effect.read.map(|place| access(place, false)), effect.write.map(|place| access(place, true))];
            survey.accesses.extend(accesses.into_iter().flatten());

            return false;
        };
        survey.labels.push(label);
        survey.defined.extend(function[label].results.iter().copied());
        let mut leaves = false;
        for &region in &function[label].regions {
            survey.defined.extend(function[region].params.iter().copied());
            function[region].nodes.iter().for_each(|&inner| leaves |= self.note(survey, inner, Certainty::Unsure));
            let depth = match function[region].exit.target {
                Target::Break(target) => survey.labels.iter().position(|&open| open == target),
                Target::Return => None,
                Target::Yield | Target::Unreachable => continue,
            };
            survey.leaves_far |= depth.is_none();
            leaves |= depth.is_none_or(|depth| depth == 0);
        }
        survey.labels.pop();
        leaves
    }

    /// The places of one class that can be cached.
    fn choose(&self, survey: &Survey, accesses: &[Access], chosen: &mut Vec<Cached>) {
        let (function, class) = (&*self.editor, self.aliases.classes[accesses[0].place.class]);
        let has_writes = accesses.iter().any(|access| access.is_write);
        if class.is_exposed && class.is_written && survey.is_opaque || has_writes && accesses.len() > MOST_ACCESSES {
            return;
        }
        let mut seen = EntitySet::new();
        for first in accesses.iter().filter(|access| !survey.defined.contains(access.place.address)) {
            let Some(ty) = accessed_type(function, first.node).filter(|_| chosen.len() <= MOST_HOISTED) else {
                continue;
            };
            if !seen.insert(first.place.address) {
                continue;
            }
            let is_same = |access: &&Access| {
                access.place.address == first.place.address && accessed_type(function, access.node) == Some(ty)
            };
            let is_written = has_writes && accesses.iter().filter(is_same).any(|access| access.is_write);
            let conflicts = |other: &Access| {
                (is_written || other.is_write)
                    && !is_same(&other)
                    && self.aliases.may_overlap(function, first.place, other.place)
            };
            let deciding = accesses.iter().filter(is_same).filter(|access| access.is_write == is_written);
            let Some(mut model) = deciding.min_by_key(|access| access.certainty).copied() else { continue };
            if (!is_written || !class.is_exposed) && self.exists(model.place) {
                model.certainty = Certainty::Always;
            }
            let is_covered = match model.certainty {
                Certainty::Always => true,
                Certainty::PastGuard => !accesses.iter().filter(is_same).any(|access| access.is_early),
                Certainty::Unsure => false,
            };
            if is_covered && !(is_written && survey.leaves_far) && !(has_writes && accesses.iter().any(conflicts)) {
                let nodes = accesses.iter().filter(is_same).map(|access| access.node).collect();
                chosen.push(Cached { model, nodes, is_written });
            }
        }
    }

    /// Whether a place is known to be inside its object.
    fn exists(&self, place: Place) -> bool {
        let function = &*self.editor;
        let (base, offset) = split_offset(function, place.address);
        let argument = || function.kernel.as_ref()?.arguments.get(function.params().iter().position(|&it| it == base)?);
        let size = match function[base].op {
            Op::Alloca(size, _) => size.into(),
            Op::Global(id) => self.module[id].size,
            Op::Param(_) => argument().filter(|it| it.kind == ArgumentKind::Struct).map_or(0, |it| it.size.into()),
            _ => 0,
        };
        offset.checked_add(place.bytes.into()).is_some_and(|end| end <= size)
    }

    fn hoist(&mut self, node: Value, label: Label) {
        let (survey, mut chosen) = (self.survey(label), Vec::new());
        for accesses in survey.accesses.chunk_by(|a, b| a.place.class == b.place.class) {
            self.choose(&survey, accesses, &mut chosen);
        }
        if chosen.len() > MOST_HOISTED {
            chosen.clear();
        }
        let is_guarded = |cached: &Cached| cached.model.certainty == Certainty::PastGuard;
        let skipped = survey.guard.filter(|_| chosen.iter().any(is_guarded)).and_then(|(condition, leaves_if)| {
            let params = self.editor[self.editor[label].regions[0]].params.iter().copied();
            let mut copies = params.zip(self.editor[node].args.iter().copied()).collect();
            Some((self.in_first_trip(&survey, condition, &mut copies)?, leaves_if))
        });
        chosen.retain(|cached| !is_guarded(cached) || skipped.is_some());
        let (mut loads, mut stores) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
        for cached in chosen {
            let (address, kind) = (cached.model.place.address, usize::from(is_guarded(&cached)));
            let (Op::Load(align) | Op::Store(align)) = self.editor[cached.model.node].op else { continue };
            let Some(ty) = accessed_type(&self.editor, cached.model.node) else { continue };
            let location = self.editor[cached.model.node].location;
            let temporary = self.editor.emit(Op::Alloca(ty.bytes(), align), Type::Ptr(Space::Private), &[]);
            let load = Transfer { to: temporary, from: address, ty, align, location };
            loads[kind].push(load);
            stores[kind].extend(cached.is_written.then_some(Transfer { to: address, from: temporary, ..load }));
            cached.nodes.iter().for_each(|&access| self.editor[access].args[0] = temporary);
            self.changed = true;
        }
        loads.iter().zip([None, skipped]).for_each(|(loads, unless)| self.copy(loads, unless));
        self.editor.keep(node);
        stores.iter().zip([None, skipped]).for_each(|(stores, unless)| self.copy(stores, unless));
    }

    /// Emits what a pure value of the loop is in the first trip.
    fn in_first_trip(&mut self, survey: &Survey, value: Value, copies: &mut FxHashMap<Value, Value>) -> Option<Value> {
        if let Some(&copy) = copies.get(&value).or((!survey.defined.contains(value)).then_some(&value)) {
            return Some(copy);
        }
        let node = self.editor[value].clone();
        (node.op.is_pure() && !node.args.is_empty() && copies.len() < 4 * MOST_ACCESSES).then_some(())?;
        copies.insert(value, value);
        let args: Option<Values> = node.args.iter().map(|&arg| self.in_first_trip(survey, arg, copies)).collect();
        let copy = self.editor.emit(node.op, node.ty, &args?);
        self.editor[copy].flags = node.flags;
        copies.insert(value, copy);
        Some(copy)
    }

    /// Makes some copies, unless the condition has the given value. They share one branch, so that lanes can do
    /// neighbouring ones together.
    fn copy(&mut self, transfers: &[Transfer], unless: Option<(Value, bool)>) {
        let emit = |editor: &mut Editor| {
            for &Transfer { to, from, ty, align, location } in transfers {
                editor.location = location;
                let value = editor.emit(Op::Load(align), ty, &[from]);
                editor.emit(Op::Store(align), Type::Void, &[to, value]);
            }
        };
        let Some((condition, skips_if)) = unless.filter(|_| !transfers.is_empty()) else {
            return emit(&mut self.editor);
        };
        let (label, arms) = (self.editor.add_label(), [(); 2].map(|()| self.editor.add_region(&[])));
        arms.into_iter().for_each(|arm| self.editor[arm].exit = Exit::yielding(&[]));
        let (_, outer) = self.editor.enter(arms[usize::from(skips_if)]);
        emit(&mut self.editor);
        self.editor.leave(arms[usize::from(skips_if)], outer);
        self.editor[label].regions.extend(arms);
        self.editor.emit(Op::If(label), Type::Void, &[condition]);
    }
}

/// Whether the arm of a guard that stays in the loop is empty, and so has no exit of its own.
fn is_plain_guard(function: &Function, node: Value) -> bool {
    function
        .regions_of(node)
        .iter()
        .all(|&arm| function[arm].exit.target != Target::Yield || function[arm].nodes.is_empty())
}

/// The type that a plain load or store moves.
fn accessed_type(function: &Function, access: Value) -> Option<Type> {
    let node = &function[access];
    match node.op {
        _ if node.flags.contains(Flags::VOLATILE) => None,
        Op::Load(_) => Some(node.ty),
        Op::Store(_) => Some(function.ty(node.args[1])),
        _ => None,
    }
}
