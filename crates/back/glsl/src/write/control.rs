//! Branches, loops and jumps.

use cruller_ir::shader::{continue_block, switch_of};
use cruller_ir::{Constant, Label, Op, Region, Scalar, Target, Type, Value};

use super::Body;
use super::operator::Binding;
use super::statement::Moves;
use crate::plan::Test;

/// What `continue` needs to know of the loop around it.
#[derive(Clone, Copy)]
pub struct Enclosing<'a> {
    node: Value,
    /// The block that `continue` leaves, and the nodes after it, which must be written before each `continue`.
    skipped: Option<(Label, &'a [Value])>,
    /// The parameter that the loop's header steps.
    counter: Option<Value>,
}

impl<'a> Body<'_, 'a> {
    /// `owner` is the region's construct.
    pub(super) fn region(&mut self, region: Region, owner: Option<Value>) {
        self.statements(&self.function[region].nodes);
        self.exit(region, owner);
    }

    /// The assignments that a region's exit takes.
    fn exit_moves(&self, region: Region, owner: Option<Value>) -> Moves {
        let pairs = self.function.receivers(region, owner).iter().zip(&self.function[region].exit.values);
        let stepped = self.innermost_loop.and_then(|enclosing| enclosing.counter);
        let pairs = pairs.map(|(&receiver, &given)| (receiver, given));
        pairs.filter(|&(receiver, given)| Some(receiver) != stepped && self.is_move(receiver, given)).collect()
    }

    fn exit(&mut self, region: Region, owner: Option<Value>) {
        let (function, exit) = (self.function, &self.function[region].exit);
        self.moves(self.exit_moves(region, owner));
        match (exit.target, self.innermost_loop) {
            (Target::Break(label), Some(Enclosing { node, skipped: Some((block, after)), .. })) if label == block => {
                self.repeatable(|body| {
                    body.statements(after);
                    body.exit(function.regions_of(node)[0], Some(node));
                });
                self.line("continue;\n");
            }
            (Target::Break(_), _) => self.line("break;\n"),
            (Target::Return, _) if let [value] = exit.values[..] => {
                self.line("return ");
                self.expression(value);
                self.put(";\n");
            }
            (Target::Return, _) if owner.is_some() => self.line("return;\n"),
            // Compilers want a function with a result to have a `return`.
            (Target::Unreachable, _) if owner.is_none() && function.result != Type::Void => {
                self.line("return ");
                self.constant(function.result, &Constant::Zero);
                self.put(";\n");
            }
            _ => {}
        }
    }

    fn statements_in(&self, nodes: &'a [Value]) -> impl Iterator<Item = Value> {
        nodes.iter().copied().filter(|&value| self.plan.is_statement(value))
    }

    /// Whether a region's exit takes no text.
    fn falls_out(&self, region: Region, owner: Value) -> bool {
        matches!(self.function[region].exit.target, Target::Yield | Target::Unreachable)
            && self.exit_moves(region, Some(owner)).is_empty()
    }

    fn is_empty(&self, region: Region, owner: Value) -> bool {
        self.statements_in(&self.function[region].nodes).next().is_none() && self.falls_out(region, owner)
    }

    pub(super) fn construct(&mut self, value: Value) {
        let function = self.function;
        match function[value].op {
            Op::Loop(label) => return self.scoped_loop(value, label),
            Op::If(label) if self.conditional_assignment(value, label) => return,
            _ => {}
        }
        let label = function[value].op.label().expect("the node is a construct");
        function[label].results.iter().for_each(|&result| self.ensure_declared(result));
        let is_skipped = self.innermost_loop.and_then(|enclosing| enclosing.skipped).is_some_and(|it| it.0 == label);
        match function[value].op {
            Op::If(_) => {
                self.line("");
                self.branch(value);
            }
            Op::Switch(_) => self.switch(value),
            _ if is_skipped => return self.region(function[label].regions[0], Some(value)),
            _ => match switch_of(function, label) {
                Some(switch) => self.switch(switch),
                None => self.once(value),
            },
        }
        self.put("\n");
    }

    /// Writes an `if` that only picks between two expressions as `?:`, `&&` or `||`, and returns true.
    fn conditional_assignment(&mut self, value: Value, label: Label) -> bool {
        let function = self.function;
        let given = |arm: Region| match self.exit_moves(arm, Some(value))[..] {
            [(_, given)] if function[arm].exit.target == Target::Yield => {
                Some(given).filter(|_| self.statements_in(&function[arm].nodes).next().is_none())
            }
            _ => None,
        };
        let (&[result], &[then, otherwise]) = (&function[label].results[..], &function[label].regions[..]) else {
            return false;
        };
        let (Some(a), Some(b), Type::Number(..)) = (given(then), given(otherwise), function.ty(result)) else {
            return false;
        };
        self.assign_with(result, |body, place| {
            if let Some(place) = place {
                body.line(place);
                body.put(" = ");
            }
            body.conditional(function[value].args[0], a, b);
            body.put(if place.is_some() { ";\n" } else { "" });
        });
        true
    }

    fn branch(&mut self, mut value: Value) {
        let function = self.function;
        loop {
            let &[mut then, mut otherwise] = function.regions_of(value) else { unreachable!("an `if` has two arms") };
            let holds = !self.is_empty(then, value);
            if !holds {
                (then, otherwise) = (otherwise, then);
            }
            self.put("if (");
            self.condition(function[value].args[0], holds, Binding::Conditional);
            self.put(")");
            self.braces(|body| body.region(then, Some(value)));
            if self.is_empty(otherwise, value) {
                return;
            }
            self.put(" else");
            let statements: Vec<Value> = self.statements_in(&function[otherwise].nodes).take(2).collect();
            match statements[..] {
                [inner] if self.continues_chain(inner) && self.falls_out(otherwise, value) => value = inner,
                _ => return self.braces(|body| body.region(otherwise, Some(value))),
            }
            self.put(" ");
        }
    }

    /// Whether a statement can follow `else` directly.
    fn continues_chain(&self, value: Value) -> bool {
        let Op::If(label) = self.function[value].op else { return false };
        self.function[label].results.iter().all(|&result| self.is_declared(result))
    }

    fn switch(&mut self, value: Value) {
        let function = self.function;
        let (selector, arms) = (function[value].args[0], function.regions_of(value));
        let mut cases = function[value].op.label().map(|label| function[label].cases.clone()).unwrap_or_default();
        cases.sort_by_key(|case| case.1);
        let mut cases = cases.into_iter().peekable();
        self.line("switch (");
        self.expression(selector);
        self.put(")");
        self.braces(|body| {
            for (index, &arm) in arms.iter().enumerate() {
                let is_default = index + 1 == arms.len();
                if is_default && index > 0 && body.is_empty(arm, value) {
                    break;
                }
                body.depth -= 1;
                let mut is_reached = is_default;
                while let Some((bits, _)) = cases.next_if(|case| case.1 as usize == index && !is_default) {
                    body.line("case ");
                    body.literal(function.ty(selector).scalar().unwrap_or(Scalar::I32), bits);
                    body.put(":\n");
                    is_reached = true;
                }
                if is_default {
                    body.line("default:\n");
                }
                body.depth += 1;
                if is_reached {
                    body.region(arm, Some(value));
                    if let Target::Yield | Target::Unreachable = function[arm].exit.target {
                        body.line("break;\n");
                    }
                }
            }
        });
    }

    /// A block that runs once, so that `break` can leave it.
    fn once(&mut self, value: Value) {
        let (outer, region) = (self.innermost_loop.take(), self.function.regions_of(value)[0]);
        self.scoped(|body| {
            if body.dialect.is_es_100 {
                let name = body.extra_name("once");
                body.line(&format!("for (int {name} = 0; {name} < 1; {name}++)"));
            } else {
                body.line("do");
            }
            body.braces(|body| body.region(region, Some(value)));
            body.put(if body.dialect.is_es_100 { "" } else { " while (false);" });
        });
        self.innermost_loop = outer;
    }

    fn scoped_loop(&mut self, value: Value, label: Label) {
        let (function, outer) = (self.function, self.innermost_loop.take());
        let region = function[label].regions[0];
        let (nodes, params) = (&function[region].nodes[..], &function[region].params);
        let mut entry: Moves = params.iter().copied().zip(function[value].args.iter().copied()).collect();

        // The test goes in the header if nothing comes before it, and what it leaves with can be assigned beforehand.
        let test = Test::first_in(function, label).filter(|test| {
            let is_preset = |&(_, given): &(Value, Value)| self.plan.is_preset(given, region);
            self.statements_in(&nodes[..test.index]).next().is_none()
                && self.exit_moves(test.leaving, None).iter().all(is_preset)
        });
        let index = test.and_then(|test| test.counter(function, label));
        let index = index.filter(|&index| self.plan.is_nested(function[region].exit.values[index]));
        let counter = index.map(|index| (params[index], function[region].exit.values[index]));
        let own = index.filter(|&index| !self.variables.of(params[index]).is_shared).map(|index| entry.remove(index));
        entry.extend(test.iter().flat_map(|test| self.exit_moves(test.leaving, None)));
        let declared: Vec<Value> = entry.iter().map(|entry| entry.0).chain(function[label].results.clone()).collect();
        entry.retain(|&mut (receiver, given)| self.is_move(receiver, given));
        self.moves(entry);
        declared.into_iter().for_each(|receiver| self.ensure_declared(receiver));

        let skipped = continue_block(function, region).map(|(index, block)| (block, &nodes[index + 1..]));
        self.innermost_loop = Some(Enclosing { node: value, skipped, counter: counter.map(|counter| counter.0) });
        let last_test = Test::last_in(function, label).filter(|&last| test.is_none() && self.ends_loop(last, value));
        let inside = &nodes[test.map_or(0, |test| test.index + 1)..last_test.map_or(nodes.len(), |test| test.index)];
        self.scoped(|body| {
            match test {
                Some(test) => body.header_of_loop(test, own, counter),
                None => body.line(if last_test.is_some() { "do" } else { "while (true)" }),
            }
            body.braces(|body| {
                body.statements(inside);
                body.exit(region, Some(value));
            });
            if let Some(test) = last_test {
                body.put(" while (");
                body.condition(test.condition, test.stays_on, Binding::Conditional);
                body.put(");");
            }
        });
        self.put("\n");
        self.innermost_loop = outer;
    }

    /// `own` is the counter with its first value, if the header declares it; `step` is it with its next.
    fn header_of_loop(&mut self, test: Test, own: Option<(Value, Value)>, step: Option<(Value, Value)>) {
        self.line(if step.is_some() { "for (" } else { "while (" });
        if let Some((counter, first)) = own {
            self.declare(counter);
            self.put(" = ");
            self.expression(first);
        }
        self.put(if step.is_some() { "; " } else { "" });
        self.condition(test.condition, test.stays_on, Binding::Conditional);
        if let Some((counter, next)) = step {
            self.put("; ");
            let name = self.text(|body| body.variable(counter));
            self.update(&name, &self.function[next]);
        }
        self.put(")");
    }

    /// Whether a test can be the `while` of a `do`: nothing follows it, and it reads only what is declared outside.
    fn ends_loop(&self, test: Test, owner: Value) -> bool {
        let region = self.function.regions_of(owner)[0];
        let mut is_in_scope = true;
        self.plan.for_each_read(test.condition, &mut |read| is_in_scope &= self.is_declared(read));
        is_in_scope
            && self.statements_in(&self.function[region].nodes[test.index + 1..]).next().is_none()
            && self.function[region].exit.target == Target::Yield
            && self.falls_out(region, owner)
            && self.exit_moves(test.leaving, None).is_empty()
    }
}
