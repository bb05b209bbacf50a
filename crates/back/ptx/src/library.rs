//! Prepares a kernel's functions for the optimiser.

use cruller_ir::kernel::Native;
use cruller_ir::{Builder, Exit, Flags, FunctionId, Inline, Module, Node, Op, SecondaryMap, Type};

/// Replaces the library's `rsqrt` and `native_` functions with instructions.
pub(crate) fn use_hardware(module: &mut Module) {
    for function in module.functions.values_mut() {
        let name = function.name.strip_prefix("__").and_then(|name| name.rsplit_once('_'));
        let (op, flags) = match name.filter(|(_, instance)| instance.parse::<u32>().is_ok()) {
            // The instruction can keep denormals, and is then as accurate as OpenCL asks.
            Some(("rsqrt", _)) => (Some(Op::FastRsqrt), Flags::PRECISE),
            Some((name, _)) => {
                (name.strip_prefix("native_").and_then(Native::from_name).map(Op::Native), Flags::empty())
            }
            None => continue,
        };
        if let (Some(op), Type::F32, 1) = (op, function.result, function.params().len()) {
            let mut builder = Builder::new(function.declaration());
            let operand = builder.params()[0];
            let result = builder.push(Node { flags, ..Node::new(op, Type::F32, &[operand]) });
            *function = builder.finish(Exit::returning(&[result]));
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
