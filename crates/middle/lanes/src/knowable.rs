//! Finds the integer arguments that the code may be specialised on, and among them those whose values decide the
//! patterns of its accesses and the lengths of its loops.

use cruller_ir::{EntityRef, Flags, Op};
use smallvec::SmallVec;

use crate::Input;
use crate::prepare::Prepared;
use crate::routine::Fact;

/// An integer argument that the code uses.
#[derive(Clone, Copy, Debug)]
pub struct Knowable {
    pub index: u32,
    /// Each value below this is worth code of its own, even if the argument keeps changing.
    pub decisive_below: u64,
}

/// A longer loop is not unrolled, and a longer stride or mask makes no pattern within a block.
const SMALL: u64 = 32;
/// In place of an argument's bit: the value passed through a construct, so it may depend on any.
const ANY: u64 = 1 << 63;

/// Leaves out those that could change a result, by making the operand of an approximation a constant.
pub(crate) fn knowable_arguments(kernel: &Prepared) -> SmallVec<[Knowable; 4]> {
    let (function, variance) = (&kernel.routine.function, &kernel.variance);
    // For each uniform value, a bit for each argument that it is computed from.
    let mut sources = vec![0_u64; function.nodes.len()];
    let (mut all, mut decisive, mut approximated) = (0, 0, 0);
    for (fact, param) in kernel.routine.facts.iter() {
        if let (Fact::Input(Input::Argument { index: index @ ..63, offset: 0 }), true) =
            (fact, function.ty(param).is_int())
        {
            sources[param.index()] = 1 << index;
            all |= 1 << index;
        }
    }
    function.walk(function.body, &mut |value| {
        let node = &function[value];
        let (is_uniform, of) = (variance.is_uniform(value), |index: usize| sources[node.args[index].index()]);
        let of_all = (0..node.args.len()).fold(0, |bits, index| bits | of(index));
        match node.op {
            Op::UDiv | Op::SDiv | Op::Shl | Op::LShr | Op::AShr if !is_uniform => decisive |= of(1),
            Op::IMul | Op::And | Op::Xor if !is_uniform => decisive |= of_all,
            Op::If(_) | Op::Switch(_) => decisive |= of(0),
            Op::FDiv | Op::Sqrt if node.flags.contains(Flags::FAST) => approximated |= of(node.args.len() - 1),
            Op::FastRcp | Op::FastRsqrt => approximated |= of_all,
            _ => {}
        }
        let Some(label) = node.op.label() else { return sources[value.index()] = if is_uniform { of_all } else { 0 } };
        let made = function[label].results.iter().chain(&function[function[label].regions[0]].params);
        made.filter(|&&made| variance.is_uniform(made)).for_each(|made| sources[made.index()] = ANY);
    });
    let is_knowable = |index: &u32| approximated & ANY == 0 && (all & !approximated) >> index & 1 == 1;
    let knowable = |index| Knowable { index, decisive_below: if decisive >> index & 1 == 1 { SMALL } else { 0 } };
    (0..u64::BITS).filter(is_knowable).map(knowable).collect()
}
