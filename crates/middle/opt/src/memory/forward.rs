//! Removes loads whose value is at hand, and stores that change nothing or that nothing sees.
//!
//! ```text
//! store %p, %a                       store %q, %b
//! store %q, %b              =>       store %p, %a
//! %x = load %p
//! store %p, %x
//! ```
//!
//! One walk logs each class's reads and writes in order. An earlier access to the same address counts if nothing that
//! has been logged since may overlap it.

use cruller_ir::{EntitySet, Flags, Function, Module, Op, Region, Target, Type, Value};
use rustc_hash::FxHashMap;

use super::alias::{Aliases, Effect, Place};
use super::globals::initial_value;
use crate::edit::Editor;

/// How many accesses of its class an access can see past.
const REACH: usize = 64;

/// Returns whether it changed anything.
pub(crate) fn forward_accesses(module: &Module, aliases: &Aliases, function: &mut Function) -> bool {
    let body = function.body;
    let logs = || aliases.classes.iter().map(|_| Vec::new()).collect();
    let mut forwarder = Forwarder {
        module,
        editor: Editor::new(function),
        reads: logs(),
        writes: logs(),
        aliases,
        latest: FxHashMap::default(),
        open: EntitySet::new(),
        overwritten: EntitySet::new(),
        now: 0,
        last_opaque: 0,
        last_exit: 0,
        changed: false,
    };
    forwarder.region(body);
    forwarder.changed
}

/// The latest access to an address.
#[derive(Clone, Copy)]
struct Access {
    node: Value,
    contents: Value,
    region: Region,
    time: u32,
}

type Log = Vec<(u32, Place)>;

struct Forwarder<'a> {
    module: &'a Module,
    editor: Editor<'a>,
    aliases: &'a Aliases,
    reads: Vec<Log>,
    writes: Vec<Log>,
    latest: FxHashMap<Value, Access>,
    open: EntitySet<Region>,
    overwritten: EntitySet<Value>,
    now: u32,
    last_opaque: u32,
    last_exit: u32,
    changed: bool,
}

impl Forwarder<'_> {
    fn region(&mut self, region: Region) {
        self.open.insert(region);
        let (nodes, outer) = self.editor.enter(region);
        for value in nodes {
            self.editor.visit(value);
            if let Some(label) = self.editor[value].op.label() {
                self.construct(value, &self.editor[label].regions.clone());
            } else if self.is_needless(value, region) {
                self.changed = true;
                continue;
            }
            self.editor.keep(value);
        }
        self.editor.leave(region, outer);
        self.open.remove(region);
        if !self.overwritten.is_empty() {
            self.editor[region].nodes.retain(|&value| !self.overwritten.contains(value));
        }
        if self.editor[region].exit.target != Target::Yield {
            self.last_exit = self.now + 1;
        }
    }

    fn construct(&mut self, value: Value, regions: &[Region]) {
        if matches!(self.editor[value].op, Op::Loop(_)) {
            // Earlier trips come between whatever is before the loop and anything in it.
            let mut effects = Vec::new();
            self.editor.walk(regions[0], &mut |inner| {
                let effect = self.aliases.effect(&self.editor, inner);
                effects.extend((effect.write.is_some() || effect.is_opaque).then_some(effect));
            });
            effects.into_iter().for_each(|effect| self.log(effect));
        }
        regions.iter().for_each(|&region| self.region(region));
    }

    fn log(&mut self, effect: Effect) {
        self.now += 2;
        effect.read.into_iter().for_each(|place| self.reads[place.class].push((self.now, place)));
        effect.write.into_iter().for_each(|place| self.writes[place.class].push((self.now, place)));
        if effect.is_opaque {
            self.last_opaque = self.now;
        }
    }

    /// Whether nothing in a class's log, nor anything opaque, may have touched a place after this time.
    fn is_untouched(&self, logs: &[Log], place: Place, since: u32) -> bool {
        let later = logs[place.class].iter().rev().take_while(|&&(time, _)| time > since);
        let is_apart = |(count, &(_, other))| count < REACH && !self.aliases.may_overlap(&self.editor, place, other);
        !(self.aliases.classes[place.class].is_exposed && self.last_opaque > since) && later.enumerate().all(is_apart)
    }

    /// The value that a place is known to hold.
    fn contents(&self, place: Place) -> Option<Value> {
        let (access, class) = (self.latest.get(&place.address)?, self.aliases.classes[place.class]);
        let is_current = self.open.contains(access.region)
            && self.editor.ty(access.contents).bytes() == place.bytes
            && (!class.is_written || self.is_untouched(&self.writes, place, access.time));
        is_current.then_some(access.contents)
    }

    fn is_needless(&mut self, node: Value, region: Region) -> bool {
        let effect = self.aliases.effect(&self.editor, node);
        let Some(place) = effect.write.or(effect.read) else {
            if effect.is_opaque {
                self.log(effect);
            }
            return false;
        };
        let class = self.aliases.classes[place.class];
        let contents = match self.editor[node].op {
            _ if self.editor[node].flags.contains(Flags::VOLATILE) || class.is_volatile => None,
            _ if effect.write.is_some() && !class.is_read => return true,
            Op::Load(_) => {
                if let Some(known) = self.known_load(node, place) {
                    self.editor.replace(node, known);
                    return true;
                }
                Some(node)
            }
            Op::Store(_) => {
                let stored = self.editor[node].args[1];
                if self.contents(place) == Some(stored) {
                    return true;
                }
                self.overwrite(place, region);
                Some(stored)
            }
            _ => None,
        };
        self.log(effect);
        self.latest.extend(contents.map(|contents| (place.address, Access { node, contents, region, time: self.now })));
        false
    }

    fn known_load(&mut self, load: Value, place: Place) -> Option<Value> {
        let (ty, class) = (self.editor.ty(load), self.aliases.classes[place.class]);
        match self.contents(place) {
            Some(value) if self.editor.ty(value) == ty => Some(value),
            Some(value) if matches!((self.editor.ty(value), ty), (Type::Number(_, 1), Type::Number(_, 1))) => {
                Some(self.editor.emit(Op::Bitcast, ty, &[value]))
            }
            None if !class.is_written && !class.is_exposed => {
                initial_value(self.module, &mut self.editor, place.address)
            }
            _ => None,
        }
    }

    /// Drops the latest store to a place that is about to be written again, if nothing can have seen it.
    fn overwrite(&mut self, place: Place, region: Region) {
        if let Some(&earlier) = self.latest.get(&place.address)
            && earlier.node != earlier.contents
            && earlier.region == region
            && earlier.time > self.last_exit
            && self.editor.ty(earlier.contents).bytes() <= place.bytes
            && self.is_untouched(&self.reads, place, earlier.time)
        {
            self.overwritten.insert(earlier.node);
            self.changed = true;
        }
    }
}
