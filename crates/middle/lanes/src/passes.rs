//! Finds the loops that carry more sums than there are registers, and that can run once for each few of them.
//!
//! A kernel that gives each item a tile of a matrix product has such a loop. On a GPU the tile fits in registers;
//! here every trip would load and store all of it. Loading the factors again for each pass costs far less.

use cruller_ir::{Function, Label, Op, Properties, Target, Value};
use rustc_hash::FxHashMap;

use crate::steady::SteadyExit;
use crate::{Shape, Variance};

/// The registers that a pass leaves for the factors.
const SPARE_REGISTERS: usize = 4;
/// Each pass is widened whole before what it does not need is deleted, so their sizes together have a limit.
const SIZE_LIMIT: usize = 40_000;

/// How many of a loop's results each pass should give, if it needs several passes. Each result is so many
/// `vectors`.
pub(crate) fn results_in_pass(
    function: &Function,
    variance: &Variance,
    shape: &Shape,
    label: Label,
    vectors: usize,
) -> Option<usize> {
    let (results, body) = (&function[label].results, &function[function[label].regions[0]]);
    let room = (shape.registers() - SPARE_REGISTERS) / function.ty(*results.last()?).bytes().div_ceil(4) as usize;
    let passes = results.len().div_ceil((room / vectors).max(1));
    (results.len() > room && !shape.is_brief).then_some(())?;
    (variance.divergence(label).is_empty() && body.exit.target == Target::Yield).then_some(())?;
    SteadyExit::at_start(function, label).filter(|_| variance.escapes(label).is_empty())?;

    // For each value, the one varying parameter that it depends on.
    let mut sums: FxHashMap<Value, Value> =
        body.params.iter().filter(|&&param| !variance.is_uniform(param)).map(|&param| (param, param)).collect();
    let (mut size, mut is_separable) = (0, sums.len() >= results.len());
    function.walk(function[label].regions[0], &mut |value| {
        let node = &function[value];
        let mut own = node.args.iter().filter_map(|arg| sums.get(arg).copied());
        let first = own.next();
        is_separable &= own.all(|sum| Some(sum) == first);
        is_separable &= matches!(node.op, Op::If(_)) || !node.op.is(Properties::WRITES | Properties::CONTROL);
        sums.extend(first.map(|sum| (value, sum)));
        size += vectors * passes;
    });
    (is_separable && size <= SIZE_LIMIT).then(|| results.len().div_ceil(passes))
}
