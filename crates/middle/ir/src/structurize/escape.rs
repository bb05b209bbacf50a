//! Makes dominance lexical: a value that is used after its region has ended leaves it as a result.
//!
//! ```text
//! loop ^0 {                         %r = loop ^0 {
//!   %x = load %p                      %x = load %p
//!   if %c { break ^0 }       =>       if %c { break ^0 %x }
//! }                                 }
//! return %x                         return %r
//! ```
//!
//! An exit that comes before the definition passes `undef`: control cannot get from there to the use.

use rustc_hash::FxHashMap;

use super::Aliases;
use crate::{Function, Label, Op, Region, SecondaryMap, Target, Value};

/// Counts nodes and exits in program order, from 1.
type Time = u32;

#[derive(Clone, Default)]
struct Construct {
    parent: Option<Region>,
    end: Time,
    /// The regions that give its results.
    exits: Vec<Region>,
}

pub(super) fn escape(function: &mut Function, root: Region, aliases: &Aliases) {
    let mut escaper = Escaper {
        function,
        time: 0,
        definitions: FxHashMap::default(),
        regions: FxHashMap::default(),
        constructs: SecondaryMap::new(),
        results: FxHashMap::default(),
    };
    escaper.region(root, None, aliases);
}

struct Escaper<'a> {
    function: &'a mut Function,
    time: Time,
    definitions: FxHashMap<Value, (Region, Time)>,
    /// The owner and the time of the exit, for each region that has ended.
    regions: FxHashMap<Region, (Label, Time)>,
    constructs: SecondaryMap<Label, Construct>,
    /// The result through which a value leaves a construct.
    results: FxHashMap<(Label, Value), Value>,
}

impl Escaper<'_> {
    fn region(&mut self, region: Region, owner: Option<Op>, aliases: &Aliases) {
        let time = self.time;
        self.definitions.extend(self.function[region].params.iter().map(|&param| (param, (region, time))));
        for index in 0..self.function[region].nodes.len() {
            let value = self.function[region].nodes[index];
            self.time += 1;
            for index in 0..self.function[value].args.len() {
                self.function[value].args[index] =
                    self.as_of(aliases.resolve(self.function[value].args[index]), self.time);
            }
            self.definitions.insert(value, (region, self.time));
            let op = self.function[value].op;
            let Some(label) = op.label() else { continue };
            for inner in self.function[label].regions.clone() {
                self.region(inner, Some(op), aliases);
            }
            let end = self.time;
            (self.constructs[label].parent, self.constructs[label].end) = (Some(region), end);
            self.definitions.extend(self.function[label].results.iter().map(|&result| (result, (region, end))));
        }
        self.time += 1;
        for index in 0..self.function[region].exit.values.len() {
            let value = aliases.resolve(self.function[region].exit.values[index]);
            self.function[region].exit.values[index] = self.as_of(value, self.time);
        }
        let Some((op, owner)) = owner.and_then(|op| Some((op, op.label()?))) else { return };
        self.regions.insert(region, (owner, self.time));
        match self.function[region].exit.target {
            Target::Break(label) => self.constructs[label].exits.push(region),
            Target::Yield if !matches!(op, Op::Loop(_)) => self.constructs[owner].exits.push(region),
            _ => {}
        }
    }

    /// What stands for `value` at a time that has been reached already.
    fn as_of(&mut self, value: Value, time: Time) -> Value {
        // A value that the graph does not define is visible all through it.
        let Some(&(mut region, defined)) = self.definitions.get(&value) else { return value };
        if time <= defined {
            return self.function.undef(self.function.ty(value));
        }
        let mut left = None;
        while let Some(&(owner, _)) = self.regions.get(&region).filter(|&&(_, end)| end < time) {
            match self.constructs[owner] {
                Construct { parent: Some(parent), end, .. } if end < time => (region, left) = (parent, Some(owner)),
                // The time is in another arm.
                _ => return self.function.undef(self.function.ty(value)),
            }
        }
        left.map_or(value, |construct| self.result(construct, value))
    }

    fn result(&mut self, construct: Label, value: Value) -> Value {
        if let Some(&result) = self.results.get(&(construct, value)) {
            return result;
        }
        for index in 0..self.constructs[construct].exits.len() {
            let exit = self.constructs[construct].exits[index];
            let given = self.as_of(value, self.regions[&exit].1);
            self.function[exit].exit.values.push(given);
        }
        let result = self.function.add_result(construct, self.function.ty(value));
        self.function[result].name = self.function[value].name;
        self.results.insert((construct, value), result);
        result
    }
}
