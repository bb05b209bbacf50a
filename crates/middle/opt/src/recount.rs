//! Gives a loop over the neighbours of an id a counter that is the same for all items.
//!
//! ```text
//! loop (%i = %x - 2) {                loop (%i = %x - 2, %j = -2) {
//!   if %i > %x + 2 { break }    =>      if %j > 2 { break }
//!   yield %i + 1                        yield %i + 1, %j + 1
//! }                                   }
//! ```
//!
//! Its trips can then be counted, and lanes leave it together. The launch must show that the sums do not wrap.

use cruller_ir::{Function, Node, Op, Type, Value};

use crate::counted::converse;
use crate::{CountedLoop, Launch};

/// Returns whether it changed anything.
pub(crate) fn recount_loops(launch: Launch, function: &mut Function) -> bool {
    let mut found = Vec::new();
    function.walk(function.body, &mut |node| {
        let counted = CountedLoop::recognize(function, node);
        found.extend(counted.and_then(|counted| Some((node, counted, distances(launch, function, &counted)?))));
    });
    for &(node, counted, distances) in &found {
        let [first, bound] = distances.map(|distance| function.int(Type::I32, distance));
        let body = function.regions_of(node)[0];
        let counter = function.add_param(body, Type::I32);
        let sides = if counted.is_descending { [counter, bound] } else { [bound, counter] };
        let leaves = converse(counted.test).expect("the test is an ordering");
        let test = function.nodes.push(Node::new(leaves, Type::BOOL, &sides));
        let next = function.nodes.push(Node::new(Op::IAdd, Type::I32, &[counter, counted.step]));
        function[node].args.push(first);
        function[counted.guard].args[0] = test;
        function[body].nodes.insert(0, test);
        function[body].nodes.push(next);
        function[body].exit.values.push(next);
    }
    !found.is_empty()
}

/// How far the first value and the bound are from one id.
fn distances(launch: Launch, function: &Function, counted: &CountedLoop) -> Option<[i64; 2]> {
    let split = |value: Value| match function[value].args[..] {
        [base, last] if function[value].op == Op::IAdd => Some((base, function.as_signed(last)?)),
        _ => Some((value, 0)),
    };
    let ((id, first), (same, bound)) = (split(counted.initial)?, split(counted.bound)?);
    (id == same && counted.is_signed() && function[id].op == Op::Trunc && function.ty(id) == Type::I32).then_some(())?;
    let wide = &function[function[id].args[0]];
    let (Op::Query(query), Some(dimension @ ..3)) = (wide.op, function.as_constant(*wide.args.first()?)) else {
        return None;
    };
    let reach = first.unsigned_abs().max(bound.unsigned_abs()) + counted.stride(function)?;
    ((launch.query)(query, dimension as usize).end().saturating_add(reach) <= i32::MAX as u64).then_some([first, bound])
}
