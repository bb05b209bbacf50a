//! Lets values share a variable where that saves a copy: the two sides of a `yield`, a `break` or an `insert`.
//!
//! ```text
//! %r = loop (%s = 0.0) {              float sum = 0.0;
//!   if %done { break %s }             while (!done) {
//!   %t = fadd %s, %x            =>        sum += x;
//!   yield %t                          }
//! }
//! ```
//!
//! Two values can share unless one is still needed where the other is made. Each value's life is a list of ranges of
//! [positions](super::order), which skips the arms that do not lead to a use.

use std::ops::Range;

use cruller_ir::{Flags, Label, Name, Op, Region, SecondaryMap, Type, Value};

use super::{Plan, Test, for_each_transfer, table};
use crate::precision::{Precision, Precisions};

/// What the values in one variable agree on.
#[derive(Clone, Default)]
pub struct Variable {
    pub name: Name,
    pub precision: Precision,
    pub is_precise: bool,
    pub is_shared: bool,
    /// Sorted, and apart from each other. Each runs from a write to the last read.
    life: Vec<Range<u32>>,
}

/// Each variable is known by one of its values.
pub struct Variables {
    leaders: SecondaryMap<Value, Option<Value>>,
    variables: SecondaryMap<Value, Variable>,
}

impl Variables {
    pub fn assign(plan: &Plan, precisions: &Precisions) -> Self {
        let function = plan.function;
        let mut variables = table(function);
        for (value, node) in function.nodes.iter().filter(|&(value, _)| plan.is_statement(value)) {
            let (precision, is_precise) = (precisions.of(value), node.flags.contains(Flags::PRECISE));
            variables[value] = Variable { name: node.name, precision, is_precise, ..Variable::default() };
        }
        let mut this = Self { leaders: SecondaryMap::new(), variables };
        let wishes = wishes(plan);
        let mut tracer = Tracer { plan, variables: &mut this.variables };
        for &value in wishes.iter().flatten() {
            let position = plan.order.position(value);
            tracer.variables[value].life.push(position..position + 1);
        }
        if !wishes.is_empty() {
            tracer.trace(function.body);
        }
        this.variables.values_mut().for_each(|variable| tidy(&mut variable.life));
        wishes.into_iter().for_each(|[receiver, given]| this.try_sharing(receiver, given));
        this
    }

    /// The value that stands for the variable of this one.
    pub fn leader(&self, mut value: Value) -> Value {
        while let Some(next) = self.leaders[value] {
            value = next;
        }
        value
    }

    pub fn of(&self, value: Value) -> &Variable {
        &self.variables[self.leader(value)]
    }

    fn try_sharing(&mut self, receiver: Value, given: Value) {
        let (mut large, mut small) = (self.leader(receiver), self.leader(given));
        let name = Some(self.variables[large].name).filter(|&name| name != Name::NONE);
        let name = name.unwrap_or(self.variables[small].name);
        if self.variables[large].life.len() < self.variables[small].life.len() {
            (large, small) = (small, large);
        }
        let place = |life: &[Range<u32>], range: &Range<u32>| life.partition_point(|other| other.end <= range.start);
        let life = &self.variables[large].life;
        let overlaps = |range: &Range<u32>| life.get(place(life, range)).is_some_and(|other| other.start < range.end);
        if self.variables[small].life.iter().any(overlaps) {
            return;
        }
        let joining = std::mem::take(&mut self.variables[small]);
        let joint = &mut self.variables[large];
        joining.life.into_iter().for_each(|range| joint.life.insert(place(&joint.life, &range), range));
        (joint.name, joint.is_shared) = (name, true);
        joint.precision = joint.precision.max(joining.precision);
        joint.is_precise |= joining.is_precise;
        self.leaders[small] = Some(large);
    }
}

/// The pairs of a receiver and a value that it is given, the most important first.
///
/// A loop's test can stand in its header only if leaving there copies nothing. A counter stays apart otherwise, so
/// that the header can declare it.
fn wishes(plan: &Plan) -> Vec<[Value; 2]> {
    let function = plan.function;
    let (mut wishes, mut is_counter) = (Vec::new(), SecondaryMap::<Value, bool>::new());
    let (mut inserts, mut updates) = (Vec::new(), Vec::new());
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Loop(label) => {
            let Some(test) = Test::first_in(function, label) else { return };
            let params = &function[function[label].regions[0]].params;
            let leaving = function[label].results.iter().zip(&function[test.leaving].exit.values);
            wishes.extend(leaving.filter(|(_, given)| params.contains(given)).map(|(&result, &param)| [result, param]));
            test.counter(function, label).into_iter().for_each(|index| is_counter[params[index]] = true);
        }
        Op::Insert(_) | Op::InsertDynamic if plan.is_statement(value) => inserts.push([value, function[value].args[0]]),
        _ if plan.is_statement(value) => updates.extend(updated(plan, value).map(|old| [value, old])),
        _ => {}
    });
    let can_share = |&value: &Value| {
        let is_argument = function[value].op == Op::Param(function.body);
        plan.is_statement(value) && !is_counter[value] && !is_argument && !plan.is_constant(value)
    };
    wishes.extend(inserts.into_iter().filter(|pair| pair.iter().all(can_share)));
    for_each_transfer(function, |receiver, given| {
        wishes.extend(Some([receiver, given]).filter(|pair| pair.iter().all(can_share)));
    });
    wishes.extend(updates.into_iter().filter(|pair| pair.iter().all(can_share)));
    wishes
}

/// The value that a statement makes a new version of: it has the same name, or keeps some of its lanes.
fn updated(plan: &Plan, value: Value) -> Option<Value> {
    let (function, mut found) = (plan.function, None);
    let node = &function[value];
    for (part, first) in plan.parts(node) {
        found = found.or(plan.kept_lanes(part, first).filter(|&old| function.ty(old) == node.ty));
    }
    for &arg in node.args.iter().filter(|_| node.name != Name::NONE) {
        plan.for_each_read(arg, &mut |read| {
            found =
                found.or(Some(read).filter(|&read| (function[read].name, function.ty(read)) == (node.name, node.ty)));
        });
    }
    found
}

/// Sorts ranges, and joins those that touch.
fn tidy(ranges: &mut Vec<Range<u32>>) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, joined| {
        let touches = next.start <= joined.end;
        if touches {
            joined.end = joined.end.max(next.end);
        }
        touches
    });
}

/// Extends the lives of the values that already have one.
struct Tracer<'a> {
    plan: &'a Plan<'a>,
    variables: &'a mut SecondaryMap<Value, Variable>,
}

impl Tracer<'_> {
    fn trace(&mut self, region: Region) {
        let (plan, function) = (self.plan, self.plan.function);
        for &value in function[region].nodes.iter().filter(|&&value| plan.is_statement(value)) {
            let (node, position) = (&function[value], plan.order.position(value));
            for (index, &arg) in node.args.iter().enumerate() {
                // What is written in several steps must not share with what a later step reads.
                let is_late = match node.op {
                    Op::Insert(_) | Op::InsertDynamic => index > 0,
                    Op::Construct => matches!(node.ty, Type::Array(_) | Type::Struct(_)),
                    _ => false,
                };
                plan.for_each_read(arg, &mut |read| {
                    let is_late = is_late && (node.op == Op::Construct || read != node.args[0]);
                    self.reach(read, region, position + u32::from(is_late));
                });
            }
            if let Op::Loop(label) = node.op {
                self.trace_header(value, label, region);
            }
            function.regions_of(value).iter().for_each(|&inner| self.trace(inner));
        }
        for &value in &function[region].exit.values {
            plan.for_each_read(value, &mut |read| self.reach(read, region, plan.order.span(region).exit));
        }
    }

    /// A counter is set after the other parameters, and a preset result before the loop.
    fn trace_header(&mut self, value: Value, label: Label, region: Region) {
        let (plan, function) = (self.plan, self.plan.function);
        let Some(test) = Test::first_in(function, label) else { return };
        let body = function[label].regions[0];
        let start = plan.order.span(body).start;
        if let Some(index) = test.counter(function, label) {
            plan.for_each_read(function[value].args[index], &mut |read| self.reach(read, region, start + 1));
        }
        for (&result, &given) in function[label].results.iter().zip(&function[test.leaving].exit.values) {
            if plan.is_preset(given, body) && !self.variables[result].life.is_empty() {
                self.variables[result].life.push(start..plan.order.position(result));
            }
        }
    }

    /// Keeps a value alive on the way from its definition to a position in a region.
    fn reach(&mut self, value: Value, mut region: Region, mut end: u32) {
        let (order, life) = (&self.plan.order, &mut self.variables[value].life);
        if life.is_empty() {
            return;
        }
        let defined = order.position(value);
        while let span = order.span(region)
            && let Some((owner, outer)) = span.parent.filter(|_| defined < span.start)
        {
            let is_loop = matches!(self.plan.function[owner].op, Op::Loop(_));
            life.push(span.start..if is_loop { span.exit + 1 } else { end });
            (region, end) = (outer, order.position(owner) + 1);
        }
        life.push(defined..end);
    }
}
