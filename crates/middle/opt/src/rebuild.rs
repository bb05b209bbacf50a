//! Copies a function through the [`Simplifier`], tidying its control flow on the way.
//!
//! Code that a constant condition rules out is never copied, so inlining and unrolling cost only what they keep.
//! A pass that works this way is a [`Rewriter`].

mod branches;
mod known;
mod loops;

use cruller_ir::{
    Control, EntityRef, Exit, Function, FunctionId, Label, Location, Name, Op, Properties, Region, SecondaryMap,
    Target, Type, Value, Values,
};
use smallvec::SmallVec;

use crate::Simplifier;
use crate::context::Context;

/// What a pass does differently from copying.
pub(crate) trait Rewriter {
    /// Emits something else for a node, whose operands have been copied.
    fn node(&mut self, _out: &mut Simplifier, _op: Op, _ty: Type, _args: &[Value]) -> Option<Value> {
        None
    }

    /// Whether to copy the body of this function, whose only return ends it, in place of a call.
    fn inlines(&self, _callee: FunctionId) -> bool {
        false
    }

    /// How many trips of a [counted loop](crate::CountedLoop) to run for each test of its counter.
    fn batches(&self, _loop: Label) -> u32 {
        1
    }

    /// How many trips of a loop to write out. `constant` has the values from outside it that have turned out constant.
    fn unrolls(&mut self, _old: &Function, _node: Value, _constant: &dyn Fn(Value) -> Option<u64>) -> Option<u32> {
        None
    }
}

pub(crate) fn rebuild(context: Context, function: &mut Function, rewriter: &mut dyn Rewriter) {
    let out = Simplifier::with_style(function.declaration(), context.target.style, function.nodes.len());
    let mut rebuilder = Rebuilder { context, out, rewriter, arrived: SecondaryMap::new() };
    let params = rebuilder.parameters();
    let exit = rebuilder.body(function, &params, Location::NONE);
    *function = rebuilder.out.finish(exit);
}

/// Whether rebuilding would simplify the control flow, as it may once dead code has gone.
pub(crate) fn is_untidy(context: Context, function: &Function) -> bool {
    let mut found = false;
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Loop(_) => found |= loops::is_untidy(function, value),
        Op::If(label) => {
            let Control { regions, results, .. } = &function[label];
            found |= branches::can_flatten(context, function, regions) && branches::are_selectable(function, results);
        }
        _ => {}
    });
    found
}

struct Rebuilder<'a> {
    context: Context<'a>,
    out: Simplifier,
    rewriter: &'a mut dyn Rewriter,
    /// For each new construct that something leaves: each result's value, if every exit so far has given the same.
    arrived: SecondaryMap<Label, Option<SmallVec<[Option<Value>; 4]>>>,
}

/// The function being copied, and what its values and labels have become.
struct Source<'a> {
    old: &'a Function,
    values: Vec<Option<Value>>,
    labels: Vec<Option<Label>>,
    /// For nodes that have none, as in library code.
    location: Location,
    /// The guard of a loop, while it is known not to leave.
    passed_guards: Vec<Value>,
}

impl Source<'_> {
    fn bind(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(old, &new)| self.values[old.index()] = Some(new));
    }
}

/// Most methods return how control goes on after what they have copied. A yield means that it runs on in the current
/// region, with those values.
impl Rebuilder<'_> {
    fn body(&mut self, old: &Function, args: &[Value], location: Location) -> Exit {
        let (values, labels) = (vec![None; old.nodes.len()], vec![None; old.controls.len()]);
        let mut source = Source { old, values, labels, location, passed_guards: Vec::new() };
        source.bind(old.params(), args);
        self.contents(&mut source, old.body)
    }

    #[inline]
    fn operands(&mut self, source: &mut Source, values: &[Value]) -> Values {
        let Source { old, values: copies, .. } = source;
        let mut operands = Values::from_slice(values);
        for value in &mut operands {
            *value = *copies[value.index()].get_or_insert_with(|| self.out.import(old, *value));
        }
        operands
    }

    /// Copies a region's nodes into the current one.
    fn contents(&mut self, source: &mut Source, region: Region) -> Exit {
        let old = source.old;
        for &value in &old[region].nodes {
            let node = &old[value];
            let args = self.operands(source, &node.args);
            self.out.flags = node.flags;
            self.out.location = if node.location == Location::NONE { source.location } else { node.location };
            let exit = match node.op {
                Op::Block(label) => self.block(old, label, |this, new| {
                    source.labels[label.index()] = Some(new);
                    this.contents(source, old[label].regions[0])
                }),
                Op::Loop(label) => self.iteration(source, value, label, args),
                Op::If(_) if source.passed_guards.contains(&value) => continue,
                Op::If(label) => self.branch(source, label, args[0]),
                Op::Switch(label) => self.switch(source, label, args[0]),
                Op::Call(callee) if self.rewriter.inlines(callee) => {
                    let exit = self.body(&self.context.module[callee], &args, self.out.location);
                    if exit.target == Target::Return { Exit { target: Target::Yield, ..exit } } else { exit }
                }
                op => {
                    source.values[value.index()] = Some(self.node(op, node.ty, &args, node.name));
                    continue;
                }
            };
            if exit.target != Target::Yield {
                return exit;
            }
            source.bind(node.op.label().map_or(&[value], |label| &old[label].results), &exit.values);
        }
        let target = match old[region].exit.target {
            Target::Break(label) => Target::Break(source.labels[label.index()].expect("a break is inside its target")),
            target => target,
        };
        Exit { target, values: self.operands(source, &old[region].exit.values) }
    }

    #[inline]
    fn node(&mut self, op: Op, ty: Type, args: &[Value], name: Name) -> Value {
        let value = (self.known_value(op, ty, args))
            .or_else(|| self.rewriter.node(&mut self.out, op, ty, args))
            .unwrap_or_else(|| self.out.emit(op, ty, args));
        self.suggest_name(value, name);
        value
    }

    fn suggest_name(&mut self, value: Value, name: Name) {
        if name != Name::NONE && self.out[value].name == Name::NONE && !self.out[value].op.is(Properties::FLOATING) {
            self.out[value].name = name;
        }
    }

    /// Closes the current region. A yield from it gives the results of `owner`.
    fn close(&mut self, exit: Exit, owner: Option<Label>) -> Region {
        if let (Target::Break(label), _) | (Target::Yield, Some(label)) = (exit.target, owner) {
            let agreed = self.arrived[label].get_or_insert_with(|| exit.values.iter().copied().map(Some).collect());
            agreed.iter_mut().zip(&exit.values).for_each(|(agreed, value)| *agreed = agreed.filter(|it| it == value));
        }
        self.out.close(exit)
    }

    /// Adds a construct whose results are like `models`. A result that is always one value from outside is that value.
    fn add_construct(&mut self, op: Op, args: &[Value], regions: &[Region], old: &Function, models: &[Value]) -> Exit {
        let label = op.label().expect("the op is a construct");
        let types: SmallVec<[Type; 8]> = models.iter().map(|&model| old.ty(model)).collect();
        let mut results = self.out.add_control(op, args, regions, &types);
        let Some(agreed) = self.arrived[label].take() else { return Exit::unreachable() };
        for ((result, &model), agreed) in results.iter_mut().zip(models).zip(agreed) {
            (self.out[*result].name, self.out[*result].flags) = (old[model].name, old[model].flags);
            *result = agreed.filter(|&value| self.out.is_visible(value)).unwrap_or(*result);
        }
        Exit { target: Target::Yield, values: results }
    }

    /// Wraps what `fill` emits in a block with the results of `model`, if anything breaks out of it early.
    fn block(&mut self, old: &Function, model: Label, fill: impl FnOnce(&mut Self, Label) -> Exit) -> Exit {
        let (label, location) = (self.out.add_label(), self.out.location);
        self.out.open(&[]);
        let mut exit = fill(self, label);
        if exit.target == Target::Break(label) {
            exit.target = Target::Yield;
        }
        if self.arrived[label].is_none() {
            let region = self.out.close(Exit::unreachable());
            self.out.splice(region);
            return exit;
        }
        let region = self.close(exit, Some(label));
        self.out.location = location;
        self.add_construct(Op::Block(label), &[], &[region], old, &old[model].results)
    }
}
