//! Copies loops, without the parameters that never change, and writes out the trips that the rewriter asks for.

use cruller_ir::{EntityRef, Exit, Function, Label, Op, Region, Target, Type, Unroll, Value, Values};
use smallvec::SmallVec;

use super::{Rebuilder, Source};
use crate::CountedLoop;

impl Rebuilder<'_> {
    pub(super) fn iteration(&mut self, source: &mut Source, node: Value, old_label: Label, initial: Values) -> Exit {
        let (old, body) = (source.old, source.old[old_label].regions[0]);
        let constant =
            |value: Value| old.as_constant(value).or_else(|| self.out.as_constant(source.values[value.index()]?));
        let repeats = old[body].exit.target == Target::Yield;
        let Some(trips) = (if repeats { self.rewriter.unrolls(old, node, &constant) } else { Some(1) }) else {
            let batch = self.rewriter.batches(old_label);
            return match CountedLoop::recognize(old, node).filter(|_| batch > 1) {
                Some(counted) => self.batched(source, node, old_label, &initial, counted, batch),
                None => self.rolled(source, node, old_label, &initial, old[old_label].unroll),
            };
        };
        self.block(old, old_label, |this, label| {
            source.labels[old_label.index()] = Some(label);
            let exit = this.trips(source, body, initial, trips);
            if exit.target != Target::Yield {
                return exit;
            }
            this.rolled(source, node, old_label, &exit.values, Unroll::Never)
        })
    }

    /// A loop that runs `batch` trips at a time while that many are left, and then the loop itself for the rest.
    fn batched(
        &mut self,
        source: &mut Source,
        node: Value,
        old_label: Label,
        initial: &[Value],
        counted: CountedLoop,
        batch: u32,
    ) -> Exit {
        let (old, ty) = (source.old, source.old.ty(counted.counter));
        let (body, scalar) = (old[old_label].regions[0], ty.scalar().expect("a counter is an integer"));
        let span = counted.stride(old).and_then(|stride| stride.checked_mul((batch - 1).into()));
        let Some(span) = span.filter(|&span| span < scalar.sign_bit()) else {
            return self.rolled(source, node, old_label, initial, old[old_label].unroll);
        };
        // The bound is brought nearer by the span, but never so far that it wraps.
        let (lowest, min, max, less) = match counted.is_signed() {
            true => (scalar.sign_bit(), Op::SMin, Op::SMax, Op::SLt),
            false => (0, Op::UMin, Op::UMax, Op::ULt),
        };
        let (clamp, extreme, back) = match counted.is_descending {
            true => (min, lowest.wrapping_sub(1), span),
            false => (max, lowest, span.wrapping_neg()),
        };
        let bound = self.operands(source, &[counted.bound])[0];
        let clamped = self.out.with_constant(clamp, bound, extreme.wrapping_sub(back));
        let limit = self.out.with_constant(Op::IAdd, clamped, back);
        self.block(old, old_label, |this, whole| {
            let types: SmallVec<[Type; 8]> = initial.iter().map(|&value| this.out.ty(value)).collect();
            let (label, region) = (this.out.add_label(), this.out.open_loop(&types));
            let mut exit = Exit::yielding(&this.out[region].params);
            let counter = exit.values[counted.index];
            let (low, high) = if counted.is_descending { (limit, counter) } else { (counter, limit) };
            let has_room = this.out.compare(less, low, high);
            let is_short = this.out.unary(Op::Not, has_room);
            this.out.open(&[]);
            let leave = this.close(Exit::breaking(label, &exit.values), None);
            this.out.add_when(is_short, leave);
            source.labels[old_label.index()] = Some(whole);
            source.passed_guards.push(counted.guard);
            exit = this.trips(source, body, exit.values, batch);
            source.passed_guards.pop();
            this.close(exit, None);
            this.out[label].unroll = Unroll::Never;
            let reached = this.add_construct(Op::Loop(label), initial, &[region], old, &old[body].params);
            this.rolled(source, node, old_label, &reached.values, Unroll::Never)
        })
    }

    /// Copies a loop's body this many times in a row, or until it is sure to leave.
    fn trips(&mut self, source: &mut Source, body: Region, initial: Values, count: u32) -> Exit {
        let mut exit = Exit { target: Target::Yield, values: initial };
        for _ in 0..count {
            source.bind(&source.old[body].params, &exit.values);
            exit = self.contents(source, body);
            if exit.target != Target::Yield {
                break;
            }
        }
        exit
    }

    /// Tells the simplifier how far a counter goes that runs up from zero or more, or down to there.
    fn bound_counter(&mut self, source: &mut Source, node: Value, initial: &[Value]) -> Option<()> {
        let counted = CountedLoop::recognize(source.old, node)?;
        let (stride, first) = (counted.stride(source.old)?, initial[counted.index]);
        let [counter, bound] = self.operands(source, &[counted.counter, counted.bound])[..] else { return None };
        let mask = self.out.ty(counter).scalar()?.mask();
        let (largest, is_strict) =
            (if counted.is_signed() { mask >> 1 } else { mask }, matches!(counted.test, Op::SLt | Op::ULt));
        let highest = if counted.is_descending {
            let floor = self.out.as_constant(bound).filter(|&floor| floor <= largest)?;
            (floor.checked_add(is_strict.into())? >= stride).then_some(0)?
        } else {
            self.out.ones(bound).min(largest).checked_add(stride - u64::from(is_strict))?
        };
        let highest = highest.max(self.out.ones(first));
        (highest <= largest).then(|| self.out.bound(counter, highest))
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
        self.bound_counter(source, node, initial);
        let pick = |values: &[Value]| varying.iter().map(|&index| values[index]).collect::<Values>();
        let (mut exit, initial) = (self.contents(source, body), pick(initial));
        if exit.target == Target::Yield {
            exit.values = pick(&exit.values);
        }
        self.close(exit, None);
        (self.out[label].unroll, self.out.location) = (unroll, location);
        self.add_construct(Op::Loop(label), &initial, &[region], old, &old[old_label].results)
    }
}

/// Whether a loop never repeats, or has a parameter that it can do without.
pub(super) fn is_untidy(function: &Function, node: Value) -> bool {
    function[function.regions_of(node)[0]].exit.target != Target::Yield
        || (0..function[node].args.len()).any(|index| stays_constant(function, node, index))
}

/// Whether a parameter of a loop that repeats always has its initial value.
fn stays_constant(function: &Function, node: Value, index: usize) -> bool {
    let body = &function[function.regions_of(node)[0]];
    let is_unchanged = |&next: &Value| next == body.params[index] || next == function[node].args[index];
    body.exit.target == Target::Yield && body.exit.values.get(index).is_some_and(is_unchanged)
}
