//! Checks that IR is well formed: every value visible where it is used, every exit matched, every type rule kept.

mod types;

use std::fmt;

use crate::{EntitySet, Exit, Function, Label, Module, Op, Properties, Region, Target, Type, Value, text};

/// What is wrong with a function. It displays as the function's text with the complaint beside its node.
#[derive(Clone)]
pub struct VerifyError {
    pub message: String,
    listing: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "invalid IR: {}\n{}", self.message, self.listing)
    }
}

impl fmt::Debug for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for VerifyError {}

/// Checks every function that has a body.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// Checks one function, which need not be in the module yet.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    if !function.is_defined {
        return Ok(());
    }
    let mut verifier = Verifier { module, function, visible: EntitySet::new(), seen: EntitySet::new(), labels: vec![] };
    verifier.region(function.body, None, None).map_err(|(at, message)| {
        let listing = text::annotated(module, function, at.map(|at| (at, &message[..])));
        VerifyError { message, listing }
    })
}

type Complaint = (Option<Value>, String);

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: EntitySet<Value>,
    seen: EntitySet<Value>,
    /// The enclosing blocks and loops.
    labels: Vec<Label>,
}

impl Verifier<'_> {
    /// `yields` are values with the types that a `yield` must give.
    fn region(&mut self, region: Region, owner: Option<Value>, yields: Option<&[Value]>) -> Result<(), Complaint> {
        let function = self.function;
        let data = &function[region];
        for &param in &data.params {
            self.define(param, Op::Param(region)).map_err(|message| (owner, message))?;
        }
        for &value in &data.nodes {
            self.node(value).map_err(|message| (Some(value), message))?;
            if let Some(label) = function[value].op.label() {
                self.construct(value, label)?;
            }
        }
        self.exit(&data.exit, yields).map_err(|message| (owner, message))?;
        for &value in data.params.iter().chain(&data.nodes) {
            self.visible.remove(value);
            for &result in function[value].op.label().map_or(&[][..], |label| &function[label].results) {
                self.visible.remove(result);
            }
        }
        Ok(())
    }

    fn define(&mut self, value: Value, expected: Op) -> Result<(), String> {
        if self.function[value].op != expected {
            return Err(format!("{value} should be `{expected}`"));
        }
        self.visible.insert(value);
        if self.seen.insert(value) { Ok(()) } else { Err(format!("{value} is defined twice")) }
    }

    fn uses(&self, values: &[Value]) -> Result<(), String> {
        let is_usable = |&value: &Value| {
            let node = self.function.nodes.get(value);
            node.is_some_and(|node| {
                node.op.is(Properties::FLOATING) || self.visible.contains(value) && node.ty != Type::Void
            })
        };
        match values.iter().position(|value| !is_usable(value)) {
            Some(index) => Err(format!("operand {index} is not a visible value")),
            None => Ok(()),
        }
    }

    fn node(&mut self, value: Value) -> Result<(), String> {
        let node = &self.function[value];
        if node.op.is(Properties::FLOATING) || matches!(node.op, Op::Param(_) | Op::Result(_)) {
            return Err("this node belongs in no region's list".into());
        }
        self.uses(&node.args)?;
        if !types::holds(self.module, self.function, node) {
            return Err(format!("the types do not suit `{}`", node.op));
        }
        self.define(value, node.op)
    }

    fn construct(&mut self, value: Value, label: Label) -> Result<(), Complaint> {
        let function = self.function;
        let (node, control) = (&function[value], &function[label]);
        let complain = |message: String| (Some(value), message);
        let is_loop = matches!(node.op, Op::Loop(_));
        let arms = control.regions.len();
        let is_shaped = match node.op {
            Op::If(_) => arms == 2,
            Op::Switch(_) => arms > 0 && control.cases.iter().all(|&(_, arm)| (arm as usize) < arms),
            _ => arms == 1,
        };
        if !is_shaped || !is_loop && control.regions.iter().any(|&region| !function[region].params.is_empty()) {
            return Err(complain("its regions do not suit this construct".into()));
        }
        let enclosing = self.labels.len();
        if matches!(node.op, Op::Block(_) | Op::Loop(_)) {
            self.labels.push(label);
        }
        for &region in &control.regions {
            let yields = if is_loop { &function[region].params } else { &control.results };
            if is_loop {
                self.matches(&node.args, yields, "the loop's initial values").map_err(complain)?;
            }
            self.region(region, Some(value), Some(yields))?;
        }
        self.labels.truncate(enclosing);
        control.results.iter().try_for_each(|&result| self.define(result, Op::Result(label))).map_err(complain)
    }

    fn exit(&self, exit: &Exit, yields: Option<&[Value]>) -> Result<(), String> {
        self.uses(&exit.values).map_err(|message| format!("in an exit, {message}"))?;
        match exit.target {
            Target::Yield => {
                self.matches(&exit.values, yields.ok_or("a function's body cannot yield")?, "a yield's values")
            }
            Target::Break(label) if !self.labels.contains(&label) => {
                Err("a break names no enclosing block or loop".into())
            }
            Target::Break(label) => self.matches(&exit.values, &self.function[label].results, "a break's values"),
            Target::Return => {
                let wanted = Some(self.function.result).filter(|&ty| ty != Type::Void);
                let suits = exit.values.iter().map(|&value| self.function.ty(value)).eq(wanted);
                if suits { Ok(()) } else { Err("a return does not give the function's result".into()) }
            }
            Target::Unreachable => self.matches(&exit.values, &[], "an unreachable exit's values"),
        }
    }

    fn matches(&self, given: &[Value], wanted: &[Value], what: &str) -> Result<(), String> {
        let ty = |&value: &Value| self.function.ty(value);
        if given.iter().map(ty).eq(wanted.iter().map(ty)) {
            Ok(())
        } else {
            Err(format!("{what} have the wrong types"))
        }
    }
}
