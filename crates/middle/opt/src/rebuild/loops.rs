//! Copies loops, without the parameters that never change, and writes out the trips that the rewriter asks for.

use cruller_ir::{EntityRef, Exit, Function, Label, Op, Target, Type, Unroll, Value, Values};
use smallvec::SmallVec;

use super::{Rebuilder, Source};

impl Rebuilder<'_> {
    pub(super) fn iteration(&mut self, source: &mut Source, node: Value, old_label: Label, initial: Values) -> Exit {
        let (old, body) = (source.old, source.old[old_label].regions[0]);
        let constant =
            |value: Value| old.as_constant(value).or_else(|| self.out.as_constant(source.values[value.index()]?));
        let repeats = old[body].exit.target == Target::Yield;
        let Some(trips) = (if repeats { self.rewriter.unrolls(old, node, &constant) } else { Some(1) }) else {
            return self.rolled(source, node, old_label, &initial, old[old_label].unroll);
        };
        self.restructured = true;
        self.block(old, old_label, |this, label| {
            source.labels[old_label.index()] = Some(label);
            let mut exit = Exit { target: Target::Yield, values: initial };
            for _ in 0..trips {
                source.bind(&old[body].params, &exit.values);
                exit = this.contents(source, body);
                if exit.target != Target::Yield {
                    return exit;
                }
            }
            this.rolled(source, node, old_label, &exit.values, Unroll::Never)
        })
    }

    fn rolled(
        &mut self,
        source: &mut Source,
        node: Value,
        old_label: Label,
        initial: &[Value],
        unroll: Unroll,
    ) -> Exit {
        let (old, body) = (source.old, source.old[old_label].regions[0]);
        let (label, location) = (self.out.add_label(), self.out.location);
        source.labels[old_label.index()] = Some(label);
        source.bind(&old[body].params, initial);
        let first = self.operands(source, &old[node].args);
        let varying: SmallVec<[usize; 8]> = (0..initial.len())
            .filter(|&index| !(initial[index] == first[index] && stays_constant(old, node, index)))
            .collect();
        let types: SmallVec<[Type; 8]> = varying.iter().map(|&index| self.out.ty(initial[index])).collect();
        let region = self.out.open_loop(&types);
        for (position, &index) in varying.iter().enumerate() {
            let (model, param) = (old[body].params[index], self.out[region].params[position]);
            (self.out[param].name, self.out[param].flags) = (old[model].name, old[model].flags);
            source.bind(&[model], &[param]);
        }
        let pick = |values: &[Value]| varying.iter().map(|&index| values[index]).collect::<Values>();
        let (mut exit, initial) = (self.contents(source, body), pick(initial));
        if exit.target == Target::Yield {
            exit.values = pick(&exit.values);
        }
        self.close(exit, None);
        (self.out[label].unroll, self.out.location) = (unroll, location);
        let after = self.add_construct(Op::Loop(label), &initial, &[region], old, &old[old_label].results);

        let new = *self.out[self.out.current()].nodes.last().expect("the loop has just been added");
        self.restructured |= self.out[region].exit.target != Target::Yield
            || (0..initial.len()).any(|index| stays_constant(&self.out, new, index));
        after
    }
}

/// Whether a parameter of a loop that repeats always has its initial value.
fn stays_constant(function: &Function, node: Value, index: usize) -> bool {
    let body = &function[function.regions_of(node)[0]];
    let is_unchanged = |&next: &Value| next == body.params[index] || next == function[node].args[index];
    body.exit.target == Target::Yield && body.exit.values.get(index).is_some_and(is_unchanged)
}
