//! Counts a loop's trips by running the part of it that depends on constants alone.
//!
//! That needs no pattern, so it serves counters that double, count down, are floats or come in pairs.

use cruller_ir::{EntityRef, Function, Op, Scalar, Type, Value};
use smallvec::SmallVec;

use crate::counted::guard;

pub(super) struct Count {
    /// The most times that the body is entered.
    pub entries: u32,
    /// The last entry leaves before it has done anything.
    pub ends_at_once: bool,
    /// How many of the body's nodes are constant in every trip.
    pub folded_nodes: u64,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Outside,
    Unknown,
    Known(u64),
}

/// Between runs, every value is [`State::Outside`].
#[derive(Default)]
pub(super) struct Simulator {
    states: Vec<State>,
}

impl Simulator {
    /// `most_trips` says when to give up, given how many nodes fold in a trip.
    pub fn count(
        &mut self,
        function: &Function,
        node: Value,
        constant: &dyn Fn(Value) -> Option<u64>,
        most_trips: &dyn Fn(u64) -> u64,
    ) -> Option<Count> {
        function[node].args.iter().find_map(|&initial| constant(initial))?;
        self.states.resize(function.nodes.len(), State::Outside);
        self.reset(function, node, State::Unknown);
        let count = self.run(function, node, constant, most_trips);
        self.reset(function, node, State::Outside);
        count
    }

    fn reset(&mut self, function: &Function, node: Value, state: State) {
        let body = &function[function.regions_of(node)[0]];
        let results =
            body.nodes.iter().filter_map(|&value| function[value].op.label()).flat_map(|it| &function[it].results);
        body.params.iter().chain(&body.nodes).chain(results).for_each(|value| self.states[value.index()] = state);
    }

    fn bits(&self, value: Value, constant: &dyn Fn(Value) -> Option<u64>) -> Option<u64> {
        match self.states[value.index()] {
            State::Outside => constant(value),
            State::Unknown => None,
            State::Known(bits) => Some(bits),
        }
    }

    fn run(
        &mut self,
        function: &Function,
        node: Value,
        constant: &dyn Fn(Value) -> Option<u64>,
        most_trips: &dyn Fn(u64) -> u64,
    ) -> Option<Count> {
        let body = &function[function.regions_of(node)[0]];
        let (mut given, mut steps) = (&function[node].args, body.nodes.clone());
        let mut folded_nodes = 0;
        for entries in 1.. {
            let next: SmallVec<[_; 8]> = given.iter().map(|&value| self.bits(value, constant)).collect();
            for (param, bits) in body.params.iter().zip(next) {
                self.states[param.index()] = bits.map_or(State::Unknown, State::Known);
            }
            let (mut taken, mut can_end) = (None, false);
            let mut folded = 0;
            // What is unknown in one trip is not looked at again, unless it may help to decide a guard.
            steps.retain(|&value| {
                if let Some((condition, leaves_if)) = guard(function, value) {
                    let holds = self.bits(condition, constant);
                    taken = taken.or((holds == Some(leaves_if.into())).then_some(value));
                    can_end |= holds.is_some();
                    folded += u64::from(holds.is_some());
                    return true;
                }
                let bits = self.evaluate(function, value, constant);
                self.states[value.index()] = bits.map_or(State::Unknown, State::Known);
                folded += u64::from(bits.is_some());
                can_end |= bits.is_some() && function.ty(value) == Type::BOOL;
                bits.is_some() || function.ty(value) == Type::BOOL
            });
            if let Some(taken) = taken {
                let ends_at_once =
                    body.nodes.iter().take_while(|&&value| value != taken).all(|value| steps.contains(value));
                return Some(Count { entries, ends_at_once, folded_nodes });
            }
            (can_end && u64::from(entries) <= most_trips(folded)).then_some(())?;
            (given, folded_nodes) = (&body.exit.values, folded);
        }
        None
    }

    fn evaluate(&self, function: &Function, value: Value, constant: &dyn Fn(Value) -> Option<u64>) -> Option<u64> {
        let node = &function[value];
        let Type::Number(to, 1) = node.ty else { return None };
        let operands = node.args.iter().map(|&arg| self.bits(arg, constant));
        match (node.op, to) {
            (Op::And, Scalar::Bool) if operands.clone().any(|bits| bits == Some(0)) => Some(0),
            (Op::Or, Scalar::Bool) if operands.clone().any(|bits| bits == Some(1)) => Some(1),
            (Op::Select, _) => self.bits(node.args[2 - self.bits(node.args[0], constant)? as usize], constant),
            (op, _) => {
                op.signature()?;
                let operands: SmallVec<[u64; 3]> = operands.collect::<Option<_>>()?;
                op.evaluate(function.ty(node.args[0]).scalar()?, to, &operands)
            }
        }
    }
}
