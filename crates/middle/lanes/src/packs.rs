//! Finds the values that can be kept as records, laid out as in memory, because every field gets the same treatment.
//!
//! A `float4` that sums weighted pixels is such a *pack*. Its loop then needs no permutes at all: see
//! `widen/interleaved.rs`.

use cruller_ir::{Function, Label, Op, Region, SecondaryMap, Target, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::Fields;
use crate::routine::{Access, Routine};
use crate::stride::Strides;
use crate::{Axes, Variance};

/// The most steps from a pack back to its loads.
const SEARCH_LIMIT: usize = 400;

#[derive(Default)]
pub(crate) struct Packs {
    /// The parameters and results of loops that start a pack, with its length.
    pub carried: FxHashMap<Value, usize>,
    /// The packs that several loads go into and that are then taken apart, by their last members.
    pub blended: FxHashMap<Value, Vec<Value>>,
}

pub(crate) fn find_packs(routine: &Routine, variance: &Variance, fields: &Fields) -> Packs {
    let (function, strides) = (&routine.function, &Strides::new(routine, variance, 0, false));
    let mut loops = FxHashMap::default();
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Loop(label) if variance.divergence(label).is_empty() && variance.escapes(label).is_empty() => {
            loops.insert(function[label].regions[0], label);
        }
        _ => {}
    });
    let search = Search { function, variance, fields, strides, loops: &loops };
    Packs { carried: search.carried(), blended: search.blended() }
}

struct Search<'a> {
    function: &'a Function,
    variance: &'a Variance,
    fields: &'a Fields,
    strides: &'a Strides,
    /// Those that all items leave together, by their bodies.
    loops: &'a FxHashMap<Region, Label>,
}

impl Search<'_> {
    fn carried(&self) -> FxHashMap<Value, usize> {
        let (function, mut packs, mut alike) = (self.function, FxHashMap::default(), FxHashSet::default());
        for (&body, length) in
            self.loops.keys().flat_map(|body| self.fields.lengths().map(move |length| (body, length)))
        {
            for params in function[body].params.windows(length) {
                for group in (!alike.contains(&params[0])).then(|| self.trace(params)).flatten().unwrap_or_default() {
                    packs.extend(
                        matches!(function[group[0]].op, Op::Param(_) | Op::Result(_)).then_some((group[0], length)),
                    );
                    alike.extend(group);
                }
            }
        }
        // Any other use of a load needs it taken apart all the same.
        let is_load = |value: &Value| self.is_load(*value) && alike.contains(value);
        let has_other_use =
            || function.nodes.iter().any(|(user, node)| !alike.contains(&user) && node.args.iter().any(is_load));
        if packs.is_empty() || has_other_use() { FxHashMap::default() } else { packs }
    }

    /// Follows the fields of each load for as long as each has one use, and those are alike.
    fn blended(&self) -> FxHashMap<Value, Vec<Value>> {
        let mut only_user: SecondaryMap<Value, Option<Option<Value>>> = SecondaryMap::new();
        for (user, &arg) in
            self.function.nodes.iter().flat_map(|(user, node)| node.args.iter().map(move |arg| (user, arg)))
        {
            only_user[arg] = Some(only_user[arg].is_none().then_some(user));
        }
        let users = |group: &Vec<Value>| {
            let users: Vec<Value> = group.iter().map(|&value| only_user[value]?).collect::<Option<_>>()?;
            (users.is_sorted_by(|a, b| a < b) && self.sources(&users).is_some()).then_some(users)
        };
        let loads = self.fields.sets().filter(|set| set.len().is_power_of_two() && self.is_load(set[0]));
        let mut ends: Vec<Vec<Value>> = loads
            .filter_map(|set| std::iter::successors(Some(set.to_vec()), users).take(SEARCH_LIMIT).last())
            .collect();
        ends.sort_unstable();
        // Every step is a pack, so that each load is used up before the next one happens.
        let steps = ends
            .chunk_by(PartialEq::eq)
            .filter(|same| same.len() > 1)
            .filter_map(|same| self.trace(&same[0]))
            .flatten();
        let is_computed =
            |step: &Vec<Value>| self.function[step[0]].op.is_pure() && !self.function.ty(step[0]).is_bool();
        let mut packs: FxHashMap<Value, Vec<Value>> =
            steps.filter(is_computed).map(|step| (step[step.len() - 1], step)).collect();
        // Its members must all be at hand at the last.
        let mut places = SecondaryMap::<Value, Option<(Region, usize)>>::new();
        self.function.walk_regions(self.function.body, &mut |region| {
            self.function[region]
                .nodes
                .iter()
                .enumerate()
                .for_each(|(index, &value)| places[value] = Some((region, index)));
        });
        let precedes =
            |value: Value, last: Value| places[value].zip(places[last]).is_some_and(|(a, b)| a.0 == b.0 && a.1 <= b.1);
        packs.retain(|&last, pack| pack.iter().all(|&value| precedes(value, last)));
        packs
    }

    fn is_load(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Gather(_))
    }

    /// The groups of values that one comes from, if each is alike and some are the fields of a load.
    fn trace(&self, end: &[Value]) -> Option<Vec<Vec<Value>>> {
        let (mut groups, mut pending) = (Vec::<Vec<Value>>::new(), vec![end.to_vec()]);
        let (function, mut repeated) = (self.function, FxHashSet::default());
        while let Some(group) = pending.pop() {
            let is_fixed = |&value: &Value| {
                function[value].op == Op::Param(function.body) || function.as_constant(value).is_some()
            };
            if group.iter().all(|&value| value == group[0]) {
                repeated.extend(self.variance.of(group[0]).contains(Axes::X).then_some(group[0]));
            } else if !(group.iter().all(is_fixed) || groups.contains(&group)) {
                pending.extend(self.sources(&group).filter(|_| groups.len() < SEARCH_LIMIT)?);
                groups.push(group);
            }
        }
        // Spreading one value of each item over its record takes permutes too, though fewer than a load saves.
        let loads = groups.iter().filter(|group| self.is_load(group[0])).count();
        (loads > 0 && repeated.len() <= 2 * loads).then_some(groups)
    }

    /// The groups that go with one, if it is alike.
    fn sources(&self, group: &[Value]) -> Option<Vec<Vec<Value>>> {
        let (function, first) = (self.function, &self.function[group[0]]);
        let is_alike = |&value: &Value| {
            (function[value].op, function.ty(value)) == (first.op, first.ty)
                && self.variance.of(value).contains(Axes::X)
        };
        (group.iter().all(is_alike) && (first.ty.bytes() >= 4 || first.op.is_pure())).then_some(())?;
        // What is in the same places of one list as the group is of another.
        let counterpart = |own: &[Value], other: &[Value]| {
            let start = own.windows(group.len()).position(|window| window == group)?;
            Some(other.get(start..start + group.len())?.to_vec())
        };
        match first.op {
            Op::Gather(_) => {
                let is_shared =
                    Access::of(function, group[0]).is_some_and(|access| self.strides.of_access(&access) == Some(0));
                (self.fields.of(group[0])[..] == *group && !is_shared).then(Vec::new)
            }
            Op::Param(body) => {
                let label = *self.loops.get(&body)?;
                let results = self.leaving(label).and_then(|values| counterpart(values, &function[label].results));
                Some(
                    [counterpart(&function[body].params, &function[body].exit.values)?]
                        .into_iter()
                        .chain(results)
                        .collect(),
                )
            }
            Op::Result(label) => Some(vec![counterpart(&function[label].results, self.leaving(label)?)?]),
            op if op.signature().is_some() || op == Op::Select => {
                let operand = |index: usize| group.iter().map(|&value| function[value].args[index]).collect();
                Some((0..first.args.len()).map(operand).collect())
            }
            _ => None,
        }
    }

    /// What the first way out of a loop gives.
    fn leaving(&self, label: Label) -> Option<&[Value]> {
        let (function, body) = (self.function, self.function[label].regions[0]);
        let arms = function[body].nodes.iter().flat_map(|&value| function.regions_of(value));
        let exit = arms.map(|&arm| &function[arm].exit).find(|exit| exit.target == Target::Break(label))?;
        self.loops.contains_key(&body).then_some(&exit.values)
    }
}
