//! Turns a function's early returns into breaks, so that its body can be copied into a caller.
//!
//! ```text
//! if %c { return 1 }                %r = block ^0 {
//! return %x                  =>       if %c { break ^0 1 }
//!                                     break ^0 %x
//!                                   }
//!                                   return %r
//! ```

use cruller_ir::{Exit, Function, Node, Op, Target, Type};

/// Returns whether it changed anything.
pub(crate) fn merge_returns(function: &mut Function) -> bool {
    let (body, mut returning) = (function.body, Vec::new());
    function.walk_regions(body, &mut |region| {
        returning.extend((region != body && function[region].exit.target == Target::Return).then_some(region));
    });
    if returning.is_empty() {
        return false;
    }
    let (label, inner) = (function.add_label(), function.add_region(&[]));
    function[inner].nodes = std::mem::take(&mut function[body].nodes);
    function[inner].exit = std::mem::take(&mut function[body].exit);
    returning.extend((function[inner].exit.target == Target::Return).then_some(inner));
    returning.into_iter().for_each(|region| function[region].exit.target = Target::Break(label));
    function[label].regions.push(inner);
    if function.result != Type::Void {
        function.add_result(label, function.result);
    }
    function[body].nodes = vec![function.nodes.push(Node::new(Op::Block(label), Type::Void, &[]))];
    function[body].exit = Exit::returning(&function[label].results);
    true
}
