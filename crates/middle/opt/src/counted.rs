//! Recognises loops of the form `for (i = initial; i < bound; i += step)`.

use cruller_ir::{Function, Op, Target, Value};

/// A loop that starts each trip by comparing an integer counter with a bound that does not vary.
#[derive(Clone, Copy, Debug)]
pub struct CountedLoop {
    /// Which of the loop's parameters counts.
    pub index: usize,
    pub counter: Value,
    pub initial: Value,
    /// What each trip adds. It does not vary, and is negative if the counter runs down.
    pub step: Value,
    pub bound: Value,
    /// `SLt`, `SLe`, `ULt`, `ULe` or `INe`. The loop goes on while it holds, though other exits may end it sooner.
    pub test: Op,
    /// The test is `bound < counter` or the like, and not `counter < bound`.
    pub is_descending: bool,
    /// The `if` that leaves when the test fails. Only pure nodes come before it.
    pub guard: Value,
}

/// For an `if` with just one arm that leaves, its condition and the value with which it does.
pub(crate) fn guard(function: &Function, value: Value) -> Option<(Value, bool)> {
    let Op::If(label) = function[value].op else { return None };
    let leaves = |arm: usize| function[function[label].regions[arm]].exit.target != Target::Yield;
    (leaves(0) != leaves(1)).then(|| (function[value].args[0], leaves(0)))
}

/// The comparison that holds, of its operands swapped, exactly when this one does not.
pub(crate) fn converse(op: Op) -> Option<Op> {
    const PAIRS: [(Op, Op); 4] = [(Op::SLt, Op::SLe), (Op::ULt, Op::ULe), (Op::IEq, Op::INe), (Op::FEq, Op::FNe)];
    PAIRS.iter().find_map(|&(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

impl CountedLoop {
    /// Looks at a node of a function whose variables have been promoted.
    pub fn recognize(function: &Function, node: Value) -> Option<Self> {
        let Op::Loop(label) = function[node].op else { return None };
        let body = &function[function[label].regions[0]];
        let first = *body.nodes.iter().find(|&&value| !function[value].op.is_pure())?;
        let (condition, true) = guard(function, first)? else { return None };
        let (test, left, right) = match (function[condition].op, &function[condition].args[..]) {
            (Op::Not, &[holds]) if let [left, right] = function[holds].args[..] => (function[holds].op, left, right),
            (op, &[right, left]) => (converse(op)?, left, right),
            _ => return None,
        };
        (matches!(test, Op::SLt | Op::SLe | Op::ULt | Op::ULe | Op::INe) && function.ty(left).is_int()).then_some(())?;
        let position = |value: Value| body.params.iter().position(|&param| param == value);
        let (counter, bound, is_descending) =
            if position(left).is_some() { (left, right, false) } else { (right, left, true) };
        let index = position(counter)?;
        let next = &function[*body.exit.values.get(index).filter(|_| body.exit.target == Target::Yield)?];
        let step = match next.args[..] {
            [a, b] if next.op == Op::IAdd && (a == counter || b == counter) => next.args[usize::from(a == counter)],
            _ => return None,
        };
        let varies = |value: Value| match function[value].op {
            Op::Const(_) => false,
            Op::Param(_) => position(value).is_some(),
            Op::Result(owner) => body.nodes.iter().any(|&inner| function[inner].op.label() == Some(owner)),
            _ => body.nodes.contains(&value),
        };
        let stays = &function[function.regions_of(first)[1]];
        let initial = function[node].args[index];
        (!varies(step) && !varies(bound) && stays.nodes.is_empty() && stays.exit.values.is_empty()).then_some(Self {
            index,
            counter,
            initial,
            step,
            bound,
            test,
            is_descending,
            guard: first,
        })
    }

    /// Whether the test reads its operands as two's complement.
    pub fn is_signed(&self) -> bool {
        matches!(self.test, Op::SLt | Op::SLe)
    }

    /// How far the counter moves toward the bound in each trip, if that is constant and the test is an ordering.
    pub fn stride(&self, function: &Function) -> Option<u64> {
        let step = function.as_signed(self.step).filter(|_| self.test != Op::INe)?;
        (step != 0 && (step < 0) == self.is_descending).then_some(step.unsigned_abs())
    }
}
