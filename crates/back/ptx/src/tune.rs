//! Compiles a kernel again for a launch that keeps coming: one grid, and the integer arguments that stay the same.

use cruller_ir::{Flags, Function, FunctionId, Module, Op, Type};
use cruller_opt::runner::setting;
use cruller_opt::{Coarsener, Dependences, Grid, KERNEL, KnownArgument, Sources, coarsen_kernel};
use smallvec::SmallVec;

use crate::{Addresses, Compiled, Result, Specialization, TARGET, finish, lay_out_shared, optimize};

/// Joined groups take no more shared memory than any card lets two blocks have.
const SHARED_LIMIT: u64 = 32 << 10;
/// Coarsening that promises less than this is tried only after the kernel as it is.
const LEAST_GAIN: f32 = 1.1;

/// What is known of the launches besides their [`Specialization`], which is of a whole range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// The same in every launch.
    pub grid: Grid,
    /// The bits of the arguments that are the same in every launch.
    pub arguments: SmallVec<[Option<u64>; 8]>,
    /// Which of the ways to compile it, counting from the most promising.
    pub plan: usize,
}

/// As [`compile`](crate::compile). Gives nothing if there are not so many plans.
pub fn tune(
    program: &Module,
    kernel: FunctionId,
    specialization: &Specialization,
    tuning: &Tuning,
    addresses: Option<Addresses>,
) -> Result<Option<Compiled>> {
    let general = optimize(program, kernel, specialization);
    let (useful, harmful) = survey(&general, tuning);
    let is_fixed = |&index: &usize| Sources::argument(index).is_some_and(|it| (useful - harmful).contains(it));
    let fixed_arguments = Vec::from_iter((0..tuning.arguments.len()).filter(is_fixed));
    let mut tuned = specialization.clone();
    tuned.grid = (!harmful.contains(Sources::RANGE)).then_some(tuning.grid);
    tuned.arguments.resize(tuning.arguments.len(), Default::default());
    for &index in &fixed_arguments {
        tuned.arguments[index].known = tuning.arguments[index].map_or(KnownArgument::Unknown, KnownArgument::Bits);
    }
    let mut module = optimize(program, kernel, &tuned);

    let coarsener = Coarsener::new(&module, tuning.grid);
    let mut plans =
        plans(&coarsener, lay_out_shared(&module, tuned.gpu).1 + u64::from(tuning.grid.local_argument_bytes));
    let gains_alone = !(useful - harmful).is_empty();
    plans.retain(|&factors| if factors == [1; 3] { gains_alone } else { tuned.grid.is_some() });
    let Some(&factors) = plans.get(tuning.plan) else { return Ok(None) };
    if factors != [1; 3] {
        let groups = [0, 1, 2].map(|axis| tuning.grid.groups[axis].div_ceil(factors[axis]));
        tuned.grid = Some(Grid { groups, ..tuning.grid });
        tuned.with_launch(|launch| coarsen_kernel(&mut module, &TARGET, launch, &coarsener, factors));
    }
    Ok(Some(Compiled { factors, fixed_arguments, ..finish(program, kernel, module, &tuned, addresses)? }))
}

/// The factors to try, in order. `CRULLER_DEBUG=join=2x4` puts those first, where that is possible.
fn plans(coarsener: &Coarsener, shared_bytes: u64) -> Vec<[u32; 3]> {
    let mut ranked = coarsener.plans();
    if let Some(index) = ranked.iter().position(|plan| plan.factors == [1; 3]) {
        // Fewer registers may count for more than the model knows, so the plain kernel is always tried early.
        let place = if ranked[index].cost < ranked[0].cost * LEAST_GAIN { 0 } else { index.min(2) };
        ranked[place..=index].rotate_right(1);
    }
    let forced = setting("join").map(|text| {
        let mut factors = text.split('x').map(|factor| factor.parse().unwrap_or(1));
        [(); 3].map(|()| factors.next().unwrap_or(1).max(1))
    });
    let all = forced.filter(|_| coarsener.is_possible()).into_iter().chain(ranked.iter().map(|plan| plan.factors));
    all.filter(|it| *it == [1; 3] || shared_bytes * u64::from(it.iter().product::<u32>()) <= SHARED_LIMIT).collect()
}

/// The steady facts that are worth knowing, and those that must not be known.
///
/// An approximation of a constant is folded exactly, so knowing its operand would change results between launches.
fn survey(module: &Module, tuning: &Tuning) -> (Sources, Sources) {
    let (function, dependences) = (&module[KERNEL], Dependences::new(module, &module[KERNEL]));
    let steady = steady_facts(function, tuning);
    let (mut useful, mut harmful) = (Sources::empty(), Sources::empty());
    function.walk(function.body, &mut |value| {
        let node = &function[value];
        let is_approximate = matches!(node.op, Op::FastRcp | Op::FastRsqrt | Op::Native(_))
            || node.op.may_be_inexact(node.ty) && node.flags.intersects(Flags::FAST | Flags::INEXACT);
        match (node.op, node.args.last()) {
            (Op::Loop(label), _) => useful |= dependences.steering(label),
            (Op::IMul | Op::SDiv | Op::UDiv | Op::SRem | Op::URem, _) => useful |= dependences.of(value),
            (_, Some(&operand)) if is_approximate && steady.contains(dependences.of(operand)) => {
                harmful |= dependences.of(operand);
            }
            _ => {}
        }
    });
    (useful & steady, harmful)
}

fn steady_facts(kernel: &Function, tuning: &Tuning) -> Sources {
    let is_integer = |param| matches!(kernel.ty(param), Type::I8 | Type::I16 | Type::I32 | Type::I64);
    let known = kernel.params().iter().zip(&tuning.arguments).enumerate();
    let steady = known.filter(|&(_, (&param, bits))| is_integer(param) && bits.is_some());
    steady.filter_map(|(index, _)| Sources::argument(index)).chain([Sources::RANGE]).collect()
}
