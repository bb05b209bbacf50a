//! Prepares a kernel's functions for the optimiser.

use cruller_ir::kernel::Native;
use cruller_ir::{Flags, FunctionId, Inline, Module, Op, SecondaryMap};
use cruller_opt::{library_name, use_instruction};

/// These instructions can keep denormals, and are then as accurate as OpenCL asks.
const INSTRUCTIONS: [(&str, Op, Flags); 2] =
    [("rsqrt", Op::FastRsqrt, Flags::PRECISE), ("exp2", Op::Native(Native::Exp2), Flags::PRECISE)];

/// The functions whose bounds leave room for the error of the quick division and square root.
const TOLERANT: [&str; 6] = ["cosh", "fast_length", "half_divide", "length", "native_tan", "tanh"];

/// Has the library use the special-function unit.
pub(crate) fn use_hardware(module: &mut Module) {
    for function in module.functions.values_mut() {
        use_instruction(function, &INSTRUCTIONS);
        if library_name(function).is_some_and(|name| TOLERANT.contains(&name)) {
            let roundings = function.nodes.values_mut().filter(|node| node.op.may_be_inexact(node.ty));
            roundings.for_each(|node| node.flags |= Flags::INEXACT);
        }
    }
}

/// Only an entry can read its parameters, so whatever may need them goes into it.
pub(crate) fn inline_users_of_the_launch(module: &mut Module) {
    let (mut callers, mut users) = (SecondaryMap::<FunctionId, Vec<FunctionId>>::new(), Vec::new());
    for (id, function) in &module.functions {
        function.walk(function.body, &mut |value| match function[value].op {
            Op::Call(callee) => callers[callee].push(id),
            Op::Query(_) | Op::Printf | Op::PrintfBuffer => users.push(id),
            _ => {}
        });
    }
    while let Some(id) = users.pop() {
        module[id].inline = Inline::Always;
        users.append(&mut callers[id]);
    }
}
