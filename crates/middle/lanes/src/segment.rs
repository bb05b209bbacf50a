//! Finds out what the item loops of a segment need to know about it.

use cruller_ir::{EntitySet, Function, Label, Op, Properties, Region, Target, Value};

use crate::routine::{Fact, Routine};
use crate::{Block, Variance};

/// A stretch of a kernel that every item of a tile runs before any goes on.
pub(crate) struct Segment {
    pub label: Label,
    pub block: Block,
    /// How many operands its nodes have, which is about twice their number.
    pub size: usize,
    /// The varying nodes of the spine that it uses, in order.
    pub recomputed: Vec<Value>,
    /// Conditions that most items agree on, such as bounds checks. A block for which they hold needs no masks.
    pub guards: Vec<(Value, bool)>,
    /// The nodes that compute the guards, in order.
    pub guard_nodes: Vec<Value>,
    pub limit: Option<Limit>,
}

/// Items do nothing unless their position on the first axis is below a uniform value, or up to it.
pub(crate) struct Limit {
    pub bound: Value,
    pub is_signed: bool,
    pub is_inclusive: bool,
    /// The nodes that compute the bound, in order.
    pub nodes: Vec<Value>,
}

impl Segment {
    pub fn new(routine: &Routine, variance: &Variance, label: Label, block: Block) -> Self {
        let function = &routine.function;
        let body = function[label].regions[0];
        let mut survey =
            Survey { function, variance, inside: EntitySet::new(), early: EntitySet::new(), guards: vec![] };
        let mut used = Vec::new();
        function.walk_regions(body, &mut |region| {
            function[region].params.iter().for_each(|&param| _ = survey.inside.insert(param));
            used.extend(&function[region].exit.values);
            for &value in &function[region].nodes {
                let results = function[value].op.label().map_or(&[][..], |label| &function[label].results);
                results.iter().chain([&value]).for_each(|&value| _ = survey.inside.insert(value));
                used.extend(&function[value].args);
            }
        });
        let is_quiet = |&&value: &&Value| !function[value].op.is(Properties::WRITES | Properties::CONTROL);
        let quiet = function[body].nodes.iter().take_while(is_quiet).count();
        function[body].nodes[..quiet].iter().for_each(|&value| _ = survey.early.insert(value));
        survey.find_guards(body, &[label]);
        let conditions = survey.guards.iter().map(|guard| guard.0);
        Self {
            label,
            block,
            size: used.len(),
            recomputed: survey.closure(used, |value| !survey.inside.contains(value) && !variance.is_uniform(value)),
            guard_nodes: survey.closure(conditions, |value| survey.inside.contains(value)),
            limit: survey.limit(routine, label),
            guards: survey.guards,
        }
    }
}

struct Survey<'a> {
    function: &'a Function,
    variance: &'a Variance,
    inside: EntitySet<Value>,
    /// The nodes that every item runs before it has any effect.
    early: EntitySet<Value>,
    guards: Vec<(Value, bool)>,
}

impl Survey<'_> {
    const GUARD_DEPTH: u32 = 12;

    /// The computed nodes that some values depend on, as far as `follows` allows, each after its operands.
    fn closure(&self, roots: impl IntoIterator<Item = Value>, follows: impl Fn(Value) -> bool) -> Vec<Value> {
        let (mut seen, mut order) = (EntitySet::new(), Vec::new());
        let mut pending: Vec<(Value, bool)> = Vec::new();
        for root in roots.into_iter().filter(|&root| follows(root)) {
            pending.push((root, false));
            while let Some((value, has_operands)) = pending.pop() {
                if has_operands {
                    order.push(value);
                } else if follows(value) && !matches!(self.function[value].op, Op::Param(_)) && seen.insert(value) {
                    pending.push((value, true));
                    pending.extend(self.function[value].args.iter().map(|&arg| (arg, false)));
                }
            }
        }
        order
    }

    /// Whether a value can be had before the segment starts.
    fn is_foreseeable(&self, value: Value, budget: &mut u32) -> bool {
        let node = &self.function[value];
        let is_early_load =
            matches!(node.op, Op::Gather(_)) && self.early.contains(value) && self.variance.is_uniform(value);
        !self.inside.contains(value)
            || (node.op.is_pure() || is_early_load)
                && budget.checked_sub(1).map(|rest| *budget = rest).is_some()
                && node.args.iter().all(|&arg| self.is_foreseeable(arg, budget))
    }

    /// The value that a condition has for long runs of items: that of a test for the inside of a box, or for its edge.
    /// A lone comparison of size could be either, so it is taken to have the value `wanted`.
    fn usual_value(&self, condition: Value, wanted: bool, depth: u32) -> Option<bool> {
        let node = &self.function[condition];
        let all_are = |value: bool| node.args.iter().all(|&arg| self.usual_value(arg, value, depth - 1) == Some(value));
        let is_periodic =
            |&side: &Value| matches!(self.function[side].op, Op::And | Op::ISub) && !self.variance.is_uniform(side);
        match node.op {
            _ if self.variance.is_uniform(condition) => Some(wanted),
            Op::SLt | Op::SLe | Op::ULt | Op::ULe => Some(wanted),
            Op::IEq | Op::INe if !node.args.iter().any(is_periodic) => Some(node.op == Op::INe),
            Op::And | Op::Or if depth > 0 => Some(node.op == Op::And).filter(|&value| all_are(value)),
            Op::Not if depth > 0 => self.usual_value(node.args[0], !wanted, depth - 1).map(|value| !value),
            _ => None,
        }
    }

    /// If one arm of a branch does nothing: the value of the condition that takes the other, and where the first goes.
    fn busy_side(&self, label: Label) -> Option<(bool, Target)> {
        let arms = &self.function[label].regions;
        let idle =
            |side: usize| self.function[arms[side]].nodes.is_empty().then_some(self.function[arms[side]].exit.target);
        match (idle(0), idle(1)) {
            (Some(target @ Target::Break(_)), _) | (Some(target), None) => Some((false, target)),
            (_, target) => Some((true, target?)),
        }
    }

    /// `ends` are the blocks that the region is in.
    fn find_guards(&mut self, region: Region, ends: &[Label]) {
        for &value in &self.function[region].nodes {
            match self.function[value].op {
                Op::Block(label) => self.find_guards(self.function[label].regions[0], &[ends, &[label]].concat()),
                Op::If(label) => {
                    let condition = self.function[value].args[0];
                    let arms = &self.function[label].regions;
                    let length = |side: usize| self.function[arms[side]].nodes.len();
                    let holds = match self.busy_side(label) {
                        Some((holds, Target::Break(end))) if ends.contains(&end) => Some(holds),
                        Some((holds, _)) => self.usual_value(condition, holds, Self::GUARD_DEPTH),
                        None => self.usual_value(condition, length(0) >= length(1), Self::GUARD_DEPTH),
                    };
                    let Some(holds) = holds else { continue };
                    let is_guard = !self.variance.is_uniform(condition);
                    if !is_guard || self.is_foreseeable(condition, &mut (8 * Self::GUARD_DEPTH)) {
                        self.guards.extend(is_guard.then_some((condition, holds)));
                        self.find_guards(arms[usize::from(!holds)], ends);
                    }
                }
                _ => {}
            }
        }
    }

    /// The limit set by a first branch that all the segment's effects depend on.
    fn limit(&self, routine: &Routine, mut label: Label) -> Option<Limit> {
        let function = self.function;
        let (condition, holds) = loop {
            let nodes = &function[function[label].regions[0]].nodes;
            let mut busy =
                nodes.iter().filter(|&&value| function[value].op.is(Properties::WRITES | Properties::CONTROL));
            let (first, is_alone) = (&function[*busy.next()?], busy.next().is_none());
            match first.op {
                Op::Block(inner) if is_alone => label = inner,
                Op::If(branch) => match self.busy_side(branch)? {
                    (holds, target) if is_alone || target == Target::Break(label) => break (first.args[0], holds),
                    _ => return None,
                },
                _ => return None,
            }
        };
        let position = routine.facts.iter().find(|&(fact, _)| fact == Fact::Position(0))?.1;
        self.limit_of(position, condition, holds, Self::GUARD_DEPTH)
    }

    fn limit_of(&self, position: Value, condition: Value, holds: bool, depth: u32) -> Option<Limit> {
        let node = &self.function[condition];
        let (small, bound, is_inclusive) = match (node.op, holds, &node.args[..]) {
            (Op::And, true, sides) | (Op::Or, false, sides) => {
                return sides.iter().find_map(|&side| self.limit_of(position, side, holds, depth.checked_sub(1)?));
            }
            (Op::SLt | Op::ULt, true, &[a, b]) | (Op::SLe | Op::ULe, false, &[b, a]) => (a, b, false),
            (Op::SLe | Op::ULe | Op::IEq, true, &[a, b]) | (Op::SLt | Op::ULt, false, &[b, a]) => (a, b, true),
            (Op::INe, false, &[a, b]) => (a, b, true),
            _ => return None,
        };
        let is_extended = matches!(self.function[small].op, Op::ZExt | Op::SExt);
        let is_position = small == position || is_extended && self.function[small].args[0] == position;
        (is_position && self.variance.is_uniform(bound) && self.is_foreseeable(bound, &mut { Self::GUARD_DEPTH })).then(
            || Limit {
                bound,
                is_signed: matches!(node.op, Op::SLt | Op::SLe),
                is_inclusive,
                nodes: self.closure([bound], |value| self.inside.contains(value)),
            },
        )
    }
}
