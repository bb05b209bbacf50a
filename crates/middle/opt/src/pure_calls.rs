//! Marks the calls in a shader that only compute, so that they are numbered, dropped and nested like any other op.
//!
//! ```text
//! %a = call @noise %p               %a = call @noise %p [pure]
//! %b = call @noise %p        =>     %b = call @noise %p [pure]
//! ```
//!
//! The next rebuild finds that `%b` is `%a`. The callee may take derivatives, so such a call stays in its own flow.

use cruller_ir::{Flags, Function, FunctionId, Module, Op, Properties, SecondaryMap, Space, Types, Value};

/// `order` has each function after those that it calls.
pub(crate) fn mark_pure_calls(module: &mut Module, order: &[FunctionId]) {
    let mut is_pure = SecondaryMap::<FunctionId, bool>::new();
    for &id in order {
        let function = &mut module.functions[id];
        for node in function.nodes.values_mut() {
            if matches!(node.op, Op::Call(callee) if is_pure[callee]) {
                node.flags |= Flags::PURE;
            }
        }
        let mut only_computes = true;
        function.walk(function.body, &mut |value| only_computes &= stays_inside(&module.types, function, value));
        is_pure[id] = only_computes;
    }
}

/// Whether a node touches no memory but its function's variables and what never changes.
fn stays_inside(types: &Types, function: &Function, value: Value) -> bool {
    let node = &function[value];
    let (Op::Load(_) | Op::Store(_)) = node.op else {
        return !node.properties().intersects(Properties::READS | Properties::WRITES | Properties::CONVERGENT);
    };
    function[function.variable_of(node.args[0])].op == Op::Variable
        || types.space(function.ty(node.args[0])).is_some_and(Space::is_read_only)
}
