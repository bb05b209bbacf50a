//! Copies `if` and `switch`, settling constant ones and flattening small ones.
//!
//! ```text
//! %r = if %c {
//!   %x = iadd %a, 1                  %x = iadd %a, 1
//!   yield %x                =>       %r = select %c, %x, %b
//! } else {
//!   yield %b
//! }
//! ```
//!
//! An `if` with one arm that leaves becomes a *guard*: that arm comes first, and the other's code follows the `if`.

use cruller_ir::{Exit, Flags, Function, Label, Op, Region, Target, Type, Value, Values};
use smallvec::SmallVec;

use super::{Rebuilder, Source};
use crate::context::Context;

/// What it costs to run a node whose result may not be needed. `None` if it must not be.
fn speculation_cost(op: Op) -> Option<u32> {
    Some(match op {
        Op::Texture(_) | Op::Access => return None,
        _ if !op.is_pure() => return None,
        Op::Extract(_) | Op::Construct | Op::Swizzle | Op::Splat | Op::Bitcast | Op::Trunc | Op::Not => 0,
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => 20,
        Op::FDiv | Op::Sqrt => 8,
        Op::Intrinsic(_) => 3,
        _ => 1,
    })
}

pub(super) fn can_flatten(context: Context, function: &Function, arms: &[Region]) -> bool {
    let mut costs =
        arms.iter().flat_map(|&arm| &function[arm].nodes).map(|&value| speculation_cost(function[value].op));
    arms.iter().all(|&arm| function[arm].exit.target == Target::Yield)
        && costs.try_fold(context.target.flatten, |room, cost| room.checked_sub(cost?)).is_some()
}

pub(super) fn are_selectable(function: &Function, results: &[Value]) -> bool {
    results.iter().all(|&result| matches!(function.ty(result), Type::Number(..) | Type::Ptr(_)))
}

impl Rebuilder<'_> {
    pub(super) fn branch(&mut self, source: &mut Source, old_label: Label, condition: Value) -> Exit {
        let regions = &source.old[old_label].regions;
        self.two_way(source, old_label, condition, [regions[0], regions[1]])
    }

    fn two_way(&mut self, source: &mut Source, old_label: Label, condition: Value, arms: [Region; 2]) -> Exit {
        if let Some(holds) = self.out.known(condition) {
            return self.contents(source, arms[usize::from(!holds)]);
        }
        let (label, location) = (self.out.add_label(), self.out.location);
        let arms = [(arms[0], true), (arms[1], false)].map(|(arm, holds)| {
            self.out.open(&[]);
            self.out.assume(condition, holds);
            let exit = self.contents(source, arm);
            self.close(exit, Some(label))
        });
        (self.out.location, self.out.flags) = (location, Flags::empty());
        let models = &source.old[old_label].results;
        if let Some(values) = self.flatten(source, models, condition, arms) {
            return Exit { target: Target::Yield, values };
        }
        let (condition, [then, otherwise]) = self.order_arms(condition, arms);
        if self.yields(otherwise) && !self.yields(then) {
            self.out.add_when(condition, then);
            self.out.splice(otherwise);
            self.out.assume(condition, false);
            return std::mem::take(&mut self.out[otherwise].exit);
        }
        self.add_construct(Op::If(label), &[condition], &[then, otherwise], source.old, models)
    }

    fn yields(&self, region: Region) -> bool {
        self.out[region].exit.target == Target::Yield
    }

    /// Puts first the arm that leaves, or else the one that does something, or else the one that needs no `not`.
    fn order_arms(&mut self, condition: Value, [then, otherwise]: [Region; 2]) -> (Value, [Region; 2]) {
        let rank = |arm: Region| (self.yields(arm), self.yields(arm) && self.out[arm].nodes.is_empty());
        if rank(otherwise) < rank(then) || rank(otherwise) == rank(then) && self.out[condition].op == Op::Not {
            return (self.out.unary(Op::Not, condition), [otherwise, then]);
        }
        (condition, [then, otherwise])
    }

    fn flatten(&mut self, source: &Source, models: &[Value], condition: Value, arms: [Region; 2]) -> Option<Values> {
        (can_flatten(self.context, &self.out, &arms) && are_selectable(source.old, models)).then_some(())?;
        let [then, otherwise] = arms.map(|arm| {
            self.out.splice(arm);
            std::mem::take(&mut self.out[arm].exit.values)
        });
        let select = |((&model, a), b): ((&Value, Value), Value)| {
            self.out.flags = source.old[model].flags;
            let value = self.out.select(condition, a, b);
            self.suggest_name(value, source.old[model].name);
            value
        };
        Some(models.iter().zip(then).zip(otherwise).map(select).collect())
    }

    pub(super) fn switch(&mut self, source: &mut Source, old_label: Label, selector: Value) -> Exit {
        let control = &source.old[old_label];
        let (default, possible) = (control.regions.len() as u32 - 1, self.out.ones(selector));
        let constant = self.out.as_constant(selector);
        let can_match = |bits: u64| constant.map_or(bits & !possible == 0, |constant| constant == bits);
        let mut cases: Vec<_> =
            control.cases.iter().copied().filter(|&(bits, arm)| arm != default && can_match(bits)).collect();
        let arm = |index: u32| control.regions[index as usize];
        match cases[..] {
            [] => {
                return self.contents(source, arm(default));
            }
            [(bits, only)] => {
                let ty = self.out.ty(selector);
                let bits = self.out.constant(ty, bits);
                let matches = self.out.compare(Op::IEq, selector, bits);
                return self.two_way(source, old_label, matches, [arm(only), arm(default)]);
            }
            _ => {}
        }
        let mut kept: Vec<u32> = cases.iter().map(|&(_, arm)| arm).chain([default]).collect();
        kept.sort_unstable();
        kept.dedup();
        cases.iter_mut().for_each(|(_, arm)| *arm = kept.partition_point(|kept| kept < arm) as u32);

        let (label, location) = (self.out.add_label(), self.out.location);
        let copy = |&index: &u32| {
            self.out.open(&[]);
            let exit = self.contents(source, arm(index));
            self.close(exit, Some(label))
        };
        let arms: SmallVec<[Region; 8]> = kept.iter().map(copy).collect();
        (self.out[label].cases, self.out.location) = (cases, location);
        self.add_construct(Op::Switch(label), &[selector], &arms, source.old, &control.results)
    }
}
