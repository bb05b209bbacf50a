//! Finds what loops can carry as records, laid out as in memory, because every field gets the same treatment.
//!
//! A `float4` that sums weighted pixels is such a *pack*. Its loop then needs no permutes at all: see
//! `widen/interleaved.rs`.

use cruller_ir::{Function, Label, Op, Region, Target, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fields::Fields;
use crate::{Axes, Variance};

/// The most steps from a pack back to its loads.
const SEARCH_LIMIT: usize = 400;

/// The parameters and results of loops that start a pack, with its length.
pub(crate) type Packs = FxHashMap<Value, usize>;

pub(crate) fn find_packs(function: &Function, variance: &Variance, fields: &Fields) -> Packs {
    let mut loops = FxHashMap::default();
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Loop(label) if variance.divergence(label).is_empty() && variance.escapes(label).is_empty() => {
            loops.insert(function[label].regions[0], label);
        }
        _ => {}
    });
    let search = Search { function, variance, fields, loops: &loops };
    let (mut packs, mut alike) = (Packs::default(), FxHashSet::default());
    for (&body, length) in loops.keys().flat_map(|body| fields.lengths().map(move |length| (body, length))) {
        for params in function[body].params.windows(length) {
            let trace = (!alike.contains(&params[0])).then(|| search.trace(params)).flatten();
            for group in trace.into_iter().flatten() {
                packs.extend(
                    matches!(function[group[0]].op, Op::Param(_) | Op::Result(_)).then_some((group[0], length)),
                );
                alike.extend(group);
            }
        }
    }
    // Any other use of a load needs it taken apart all the same.
    let is_load = |value: &Value| matches!(function[*value].op, Op::Gather(_)) && alike.contains(value);
    let has_other_use =
        || function.nodes.iter().any(|(user, node)| !alike.contains(&user) && node.args.iter().any(is_load));
    if packs.is_empty() || has_other_use() { Packs::default() } else { packs }
}

struct Search<'a> {
    function: &'a Function,
    variance: &'a Variance,
    fields: &'a Fields,
    /// Those that all items leave together, by their bodies.
    loops: &'a FxHashMap<Region, Label>,
}

impl Search<'_> {
    /// The groups of values that a loop's parameters come from, if each is alike and some are the fields of a load.
    fn trace(&self, params: &[Value]) -> Option<Vec<Vec<Value>>> {
        let (mut groups, mut pending) = (Vec::<Vec<Value>>::new(), vec![params.to_vec()]);
        while let Some(group) = pending.pop() {
            let is_flat = group.iter().all(|&value| !self.variance.of(value).contains(Axes::X));
            if !(is_flat || group.iter().all(|&value| value == group[0]) || groups.contains(&group)) {
                pending.extend(self.sources(&group).filter(|_| groups.len() < SEARCH_LIMIT)?);
                groups.push(group);
            }
        }
        groups.iter().any(|group| matches!(self.function[group[0]].op, Op::Gather(_))).then_some(groups)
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
            Op::Gather(_) => (self.fields.of(group[0])[..] == *group).then(Vec::new),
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
