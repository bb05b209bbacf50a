//! Undoes contraction for a processor that would have to emulate each fused multiply-add.
//!
//! ```text
//! %r = fma %a, %b, %c [contracted]     =>     %p = fmul %a, %b
//!                                             %r = fadd %p, %c
//! ```
//!
//! Runs on top IR, since the simplifier forgets the flag.

use cruller_ir::{Flags, Function, Node, Op};

pub fn split_contractions(function: &mut Function) {
    for region in function.regions.values_mut() {
        for value in std::mem::take(&mut region.nodes) {
            let node = &mut function.nodes[value];
            if let (true, &[a, b, c]) = (node.flags.contains(Flags::CONTRACTED), &node.args[..]) {
                let product = Node { op: Op::FMul, args: [a, b][..].into(), ..node.clone() };
                let product = function.nodes.push(product);
                region.nodes.push(product);
                let sum = &mut function.nodes[value];
                (sum.op, sum.args) = (Op::FAdd, [product, c][..].into());
            }
            region.nodes.push(value);
        }
    }
}
