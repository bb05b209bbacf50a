//! Finds the loops whose trips can share a vector, for code that runs one item at a time.
//!
//! Such a loop *sweeps* through memory: its body is straight, its accesses move by small constant steps, no trip
//! touches what another writes, and all that it carries is counters and integer totals.

use cruller_ir::{Flags, Function, Label, Op, RegionData, Space, Target, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::fields::Fields;
use crate::routine::Access;
use crate::steady::SteadyExit;

/// Longer bodies are not worth a second copy.
const SIZE_LIMIT: usize = 400;

/// What a loop's parameter is for.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// Each trip adds this to it.
    Counter(i64),
    /// Each trip combines it with something, by an op for which the order does not matter.
    Total(Op),
}

pub(crate) struct Sweep {
    pub exit: SteadyExit,
    pub roles: SmallVec<[Role; 4]>,
}

impl Sweep {
    pub fn of(function: &Function, fields: &Fields, label: Label) -> Option<Self> {
        let body = &function[function[label].regions[0]];
        (body.nodes.len() <= SIZE_LIMIT && body.exit.target == Target::Yield).then_some(())?;
        let exit = SteadyExit::at_start(function, label)?;
        let work = &body.nodes[exit.position + 1..];
        let is_simple = |&value: &Value| match Access::of(function, value) {
            Some(access) => access.space != Space::Private && !function[value].flags.contains(Flags::VOLATILE),
            None => function[value].op.is_pure(),
        };
        let stays = &function[function.regions_of(body.nodes[exit.position])[usize::from(!exit.stays)]];
        let is_idle = stays.nodes.is_empty() && stays.exit.target == Target::Yield && stays.exit.values.is_empty();
        (is_idle && work.iter().all(is_simple)).then_some(())?;

        let role = |(&param, &next): (&Value, &Value)| match function[next].args[..] {
            [same, step] if function[next].op == Op::IAdd && same == param && function.as_signed(step).is_some() => {
                function.as_signed(step).filter(|_| function.ty(param).bytes() >= 4).map(Role::Counter)
            }
            _ => total(function, body, param, next).map(Role::Total),
        };
        let roles: SmallVec<_> = body.params.iter().zip(&body.exit.values).map(role).collect::<Option<_>>()?;

        let steps = Steps::new(function, &body.params, &roles, &body.nodes);
        let accesses = work.iter().filter_map(|&value| Some((value, Access::of(function, value)?)));
        let is_regular = |(value, access): (Value, Access)| {
            let reach = u64::from(access.ty.bytes()) * fields.of(value).len().max(4) as u64;
            steps.of_access(&access).is_some_and(|step| step.unsigned_abs() <= reach)
        };
        let is_alone = |(_, store): (Value, Access)| {
            let shares_a_step = |other: &Access| {
                let end = |access: &Access| access.displacement + i64::from(access.ty.bytes());
                let width = end(&store).max(end(other)) - store.displacement.min(other.displacement);
                (store.root, store.index, store.scale) == (other.root, other.index, other.scale)
                    && steps.of_access(&store).is_some_and(|step| width <= step.abs())
            };
            accesses.clone().all(|(_, other)| !store.conflicts_with(function, &other) || shares_a_step(&other))
        };
        let is_sweep = accesses.clone().all(is_regular)
            && accesses.clone().filter(|(_, access)| access.stored.is_some()).all(is_alone);
        is_sweep.then_some(Self { exit, roles })
    }
}

/// The op by which a loop adds to `param` to make `next`, perhaps only sometimes, if it does nothing else with it.
fn total(function: &Function, body: &RegionData, param: Value, next: Value) -> Option<Op> {
    let (mut partial, mut combiner) = (vec![param], None);
    for &value in &body.nodes {
        let node = &function[value];
        let uses: SmallVec<[bool; 3]> = node.args.iter().map(|arg| partial.contains(arg)).collect();
        let op = match (node.op, &uses[..]) {
            _ if !uses.contains(&true) => continue,
            (Op::Select, [false, true, true]) => combiner,
            (Op::ISub, [true, false]) => Some(Op::IAdd),
            (op, [true, false] | [false, true]) => Some(neutral(op, 32).map(|_| op)?),
            _ => return None,
        };
        (combiner.is_none() || combiner == op).then_some(())?;
        combiner = op;
        partial.push(value);
    }
    let carried = body.exit.values.iter().filter(|value| partial.contains(value));
    combiner.filter(|_| function.ty(param).is_int() && carried.eq([&next]))
}

/// The bits that an associative and commutative op on integers of some width leaves other values alone with.
pub(crate) fn neutral(op: Op, width: u32) -> Option<u64> {
    let sign = 1 << (width - 1);
    match op {
        Op::IAdd | Op::Or | Op::Xor | Op::UMax => Some(0),
        Op::And | Op::UMin => Some(u64::MAX),
        Op::SMin => Some(sign - 1),
        Op::SMax => Some(sign),
        _ => None,
    }
}

/// Exactly how much each value of a loop changes in one trip, where that is constant.
struct Steps(FxHashMap<Value, Option<i64>>);

impl Steps {
    fn new(function: &Function, params: &[Value], roles: &[Role], nodes: &[Value]) -> Self {
        let step = |role: &Role| if let &Role::Counter(step) = role { Some(step) } else { None };
        let mut steps = Self(params.iter().copied().zip(roles.iter().map(step)).collect());
        for &value in nodes {
            steps.0.insert(value, steps.derive(function, value));
        }
        steps
    }

    fn derive(&self, function: &Function, value: Value) -> Option<i64> {
        let node = &function[value];
        let (first, last) = (self.of(*node.args.first()?)?, *node.args.last()?);
        match node.op {
            Op::IAdd | Op::PtrAdd => first.checked_add(self.of(last)?),
            Op::ISub => first.checked_sub(self.of(last)?),
            Op::IMul => first.checked_mul(function.as_signed(last)?),
            Op::Shl => first.checked_mul(1 << function.as_constant(last).filter(|&count| count < 16)?),
            Op::Trunc if node.ty.bytes() >= 4 => Some(first),
            _ => None,
        }
    }

    fn of(&self, value: Value) -> Option<i64> {
        self.0.get(&value).copied().unwrap_or(Some(0))
    }

    fn of_access(&self, access: &Access) -> Option<i64> {
        access.step(|value| self.of(value))
    }
}
