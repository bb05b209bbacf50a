//! Finds the loops that must be unrolled for a private array, or a vector, to be indexed only by constants.

use cruller_ir::{EntitySet, Function, Label, Op, Properties, Region, SecondaryMap, Space, Target, Type, Types, Value};

use crate::Roots;
use crate::counted::guard;

pub(super) fn indexing_loops(types: &Types, function: &Function) -> EntitySet<Label> {
    let (mut loops, mut has_objects) = (SecondaryMap::new(), false);
    function.walk(function.body, &mut |value| match function[value].op {
        Op::Loop(label) => loops[function[label].regions[0]] = Some(value),
        op => has_objects |= op.is(Properties::ALLOCATES) || matches!(op, Op::ExtractDynamic | Op::InsertDynamic),
    });
    if !has_objects || loops.is_empty() {
        return EntitySet::new();
    }
    let mut analysis = Analysis { function, loops, dynamic: EntitySet::new(), is_stale: true };
    while std::mem::take(&mut analysis.is_stale) {
        analysis.region(function.body, None);
    }
    analysis.loops_behind(analysis.useful_indices(&Roots::new(types, function)))
}

struct Analysis<'a> {
    function: &'a Function,
    /// The loop that owns a region.
    loops: SecondaryMap<Region, Option<Value>>,
    /// The values that would not be constant even with every countable loop unrolled. An object's address is constant.
    dynamic: EntitySet<Value>,
    is_stale: bool,
}

impl Analysis<'_> {
    fn is_dynamic(&self, value: Value) -> bool {
        self.dynamic.contains(value) || self.function[value].op == Op::Param(self.function.body)
    }

    fn mark(&mut self, value: Value) {
        self.is_stale |= self.dynamic.insert(value) && matches!(self.function[value].op, Op::Param(_));
    }

    /// Whether constants can make a condition take this value.
    fn can_settle(&self, condition: Value, outcome: bool) -> bool {
        let node = &self.function[condition];
        match (node.op, outcome) {
            _ if !self.is_dynamic(condition) => true,
            (Op::Not, _) => self.can_settle(node.args[0], !outcome),
            (Op::And, false) | (Op::Or, true) => node.args.iter().any(|&side| !self.is_dynamic(side)),
            _ => false,
        }
    }

    /// The conditions that can end a loop, and that constants may decide.
    fn counting_conditions(&self, body: Region) -> impl Iterator<Item = Value> {
        let guards = self.function[body].nodes.iter().filter_map(|&value| guard(self.function, value));
        guards.filter(|&(condition, leaves_if)| self.can_settle(condition, leaves_if)).map(|(condition, _)| condition)
    }

    fn region(&mut self, region: Region, owner: Option<Value>) {
        let function = self.function;
        for &value in &function[region].nodes {
            let node = &function[value];
            let has_dynamic_operand = node.args.iter().any(|&arg| self.is_dynamic(arg));
            let Some(label) = node.op.label() else {
                let can_fold = match node.op {
                    Op::Load(_) => function.ty(node.args[0]) == Type::Ptr(Space::Constant),
                    Op::Query(_) | Op::PtrToInt => false,
                    op => op.is_pure() || op.is(Properties::ALLOCATES),
                };
                if has_dynamic_operand || !can_fold {
                    self.dynamic.insert(value);
                }
                continue;
            };
            let first = function[label].regions[0];
            for (&initial, &param) in node.args.iter().zip(&function[first].params) {
                if self.is_dynamic(initial) {
                    self.dynamic.insert(param);
                }
            }
            function[label].regions.iter().for_each(|&inner| self.region(inner, Some(value)));
            if self.loops[first].is_some() && self.counting_conditions(first).next().is_none() {
                function[first].params.iter().for_each(|&param| self.mark(param));
            }
            if has_dynamic_operand || matches!(node.op, Op::Loop(_) | Op::Block(_)) {
                function[label].results.iter().for_each(|&result| self.mark(result));
            }
        }
        for (&value, &receiver) in function[region].exit.values.iter().zip(function.receivers(region, owner)) {
            if self.is_dynamic(value) {
                self.mark(receiver);
            }
        }
    }

    /// The addresses in objects that nothing but loop counters keeps in memory, and the like indices of vectors.
    fn useful_indices(&self, roots: &Roots) -> Vec<Value> {
        let function = self.function;
        let (mut useful, mut pinned) = (Vec::new(), EntitySet::new());
        function.walk(function.body, &mut |value| match (function[value].op, &function[value].args[..]) {
            (Op::ExtractDynamic | Op::InsertDynamic, &[.., index]) if !self.is_dynamic(index) => useful.push(index),
            (Op::Load(_) | Op::Store(_) | Op::MemCopy(..) | Op::MemZero(..), args) => {
                for &address in args {
                    match roots.root(address).filter(|&root| function[root].op.is(Properties::ALLOCATES)) {
                        Some(root) if self.is_dynamic(address) || roots.has_escaped(root) => _ = pinned.insert(root),
                        Some(_) => useful.push(address),
                        None => {}
                    }
                }
            }
            _ => {}
        });
        useful.retain(|&value| roots.root(value).is_none_or(|root| !pinned.contains(root)));
        useful
    }

    fn loops_behind(&self, mut pending: Vec<Value>) -> EntitySet<Label> {
        let function = self.function;
        let (mut seen, mut found) = (EntitySet::new(), EntitySet::new());
        let mut conditions = SecondaryMap::<Label, Option<Value>>::new();
        function.walk(function.body, &mut |value| {
            if let Op::If(label) | Op::Switch(label) = function[value].op {
                conditions[label] = Some(function[value].args[0]);
            }
        });
        while let Some(value) = pending.pop() {
            let given_by = |region: Region, receivers: &[Value]| {
                let exit = Some(&function[region].exit).filter(|exit| exit.target == Target::Yield)?;
                Some(exit.values[receivers.iter().position(|&receiver| receiver == value)?])
            };
            match function[value].op {
                _ if !seen.insert(value) => {}
                Op::Param(body) if let Some(node) = self.loops[body].filter(|_| !self.is_dynamic(value)) => {
                    let params = &function[body].params;
                    pending.extend(params.iter().position(|&param| param == value).map(|at| function[node].args[at]));
                    pending.extend(given_by(body, params));
                    if function[node].op.label().is_some_and(|label| found.insert(label)) {
                        pending.extend(self.counting_conditions(body));
                    }
                }
                Op::Result(label) if !self.is_dynamic(value) => {
                    pending.extend(conditions[label]);
                    pending.extend(
                        function[label].regions.iter().filter_map(|&arm| given_by(arm, &function[label].results)),
                    );
                }
                _ => pending.extend_from_slice(&function[value].args),
            }
        }
        found
    }
}
