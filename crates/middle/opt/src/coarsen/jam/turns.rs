//! Runs groups one after another where they cannot run in step. A loop does that if copies would be long.

use cruller_ir::{EntitySet, Exit, Function, Label, Op, Properties, Scope, Type, Unroll, Value, Values};

use super::{Jam, Members};

/// The copies of a construct with no loop have at most this many nodes together.
const MOST_COPIED: usize = 96;

/// Whether groups take their turns at a construct in a loop.
pub(in crate::coarsen) fn is_rolled(function: &Function, construct: Value, turns: usize) -> bool {
    let mut size = 0;
    let mut count = |value: Value| size += if let Op::Loop(_) = function[value].op { MOST_COPIED } else { 1 };
    count(construct);
    function.regions_of(construct).iter().for_each(|&region| function.walk(region, &mut count));
    turns > 1 && size * turns > MOST_COPIED
}

/// The values from outside that a construct uses, with the ids, which are outside in the copy.
pub(in crate::coarsen) fn inputs(function: &Function, construct: Value) -> Vec<Value> {
    let (mut seen, mut used) = (EntitySet::new(), function[construct].args.to_vec());
    for &outermost in function.regions_of(construct) {
        function.walk_regions(outermost, &mut |region| {
            seen.extend(function[region].params.iter().copied());
            used.extend(&function[region].exit.values);
            for &value in function[region].nodes.iter().filter(|&&value| !matches!(function[value].op, Op::Query(_))) {
                seen.insert(value);
                seen.extend(function[value].op.label().iter().flat_map(|&label| &function[label].results).copied());
                used.extend(&function[value].args);
            }
        });
    }
    let is_constant =
        |value: Value| function[value].op.is(Properties::FLOATING) && !matches!(function[value].op, Op::Global(_));
    used.retain(|&value| !is_constant(value) && seen.insert(value));
    used
}

impl Jam<'_> {
    /// A loop of `count` trips. `trip` gets the number of each and the values carried, and gives the next ones.
    fn repeat(
        &mut self,
        count: u32,
        initial: &[Value],
        trip: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let initial: Values = [self.b.constant(Type::I32, 0)].into_iter().chain(initial.iter().copied()).collect();
        let types = Vec::from_iter(initial.iter().map(|&value| self.b.ty(value)));
        let (label, body) = (self.b.add_label(), self.b.open(&types));
        let params = self.b[body].params.clone();
        let mut next = trip(self, params[0], &params[1..]);
        let is_last = self.is_turn(params[0], count - 1);
        self.b.exit_if(is_last, Exit::breaking(label, &next));
        next.insert(0, self.with_constant(Op::IAdd, params[0], 1));
        self.b.close(Exit::yielding(&next));
        self.b[label].unroll = Unroll::Never;
        self.b.add_loop(label, &initial, body, &types[1..])
    }

    fn is_turn(&mut self, turn: Value, number: u32) -> Value {
        let number = self.b.constant(Type::I32, number.into());
        self.b.compare(Op::IEq, turn, number)
    }

    /// Runs a construct for each class. They all have the same shape, so the first can stand for each in turn.
    pub(super) fn take_turns(&mut self, value: Value, label: Label, classes: &[Members]) {
        if !is_rolled(self.old, value, classes.len()) {
            return classes.iter().for_each(|class| self.in_step(value, label, class));
        }
        let (results, first) = (&self.old[label].results, &classes[0]);
        let types = self.spread_types(results, first);
        let unset = Vec::from_iter(classes.iter().flat_map(|_| &types).map(|&ty| self.b.undef(ty)));
        let gathered = self.repeat(classes.len() as u32, &unset, |jam, turn, carried| {
            let turns = Values::from_iter((0..classes.len()).map(|number| jam.is_turn(turn, number as u32)));
            let mut saved = Vec::new();
            for input in inputs(jam.old, value) {
                for (position, &member) in first.iter().enumerate() {
                    let own = jam.copy_of(input, member);
                    let chosen = classes.iter().zip(&turns).fold(own, |otherwise, (class, &is_its_turn)| {
                        let theirs = jam.copy_of(input, class[position]);
                        if theirs == own { otherwise } else { jam.b.select(is_its_turn, theirs, otherwise) }
                    });
                    jam.bind(input, &[member], chosen);
                    saved.push((input, member, own));
                }
            }
            jam.in_step(value, label, first);
            saved.into_iter().for_each(|(input, member, own)| jam.bind(input, &[member], own));
            let given = jam.give(results, results, first);
            let fresh = turns.iter().flat_map(|&is_its_turn| given.iter().map(move |&new| (is_its_turn, new)));
            fresh.zip(carried).map(|((is_its_turn, new), &old)| jam.b.select(is_its_turn, new, old)).collect()
        });
        for (class, copies) in classes.iter().zip(gathered.chunks(types.len().max(1))) {
            self.receive(results, class, copies);
        }
    }

    /// Runs the whole kernel for each group that exists, at the far edges of the grid.
    pub(super) fn one_by_one(&mut self, start: &[Value], has_local_memory: bool) {
        let [x, y, z] = self.factors;
        self.repeat(x * y * z, &[], |jam, member, _| {
            let steps = [(1, x), (x, y), (x * y, z)].map(|(stride, factor)| {
                let rest = jam.with_constant(Op::UDiv, member, stride);
                jam.with_constant(Op::URem, rest, factor)
            });
            let exists = jam.move_within_grid(start, steps);
            jam.b.open(&[]);
            jam.body(&[0]);
            if has_local_memory {
                jam.b.emit(Op::Barrier(Scope::Workgroup), Type::Void, &[]);
            }
            let work = jam.b.close(Exit::yielding(&[]));
            jam.b.add_when(exists, work);
            Values::new()
        });
    }
}
