//! Edits a function until everything in it has a spelling in GLSL.

mod guards;
mod legalize;

use cruller_ir::shader::lower_exits;
use cruller_ir::{Function, Name, Op, Types};

use crate::dialect::Dialect;
use crate::plan::Test;

pub fn prepare(function: &mut Function, types: &Types, dialect: Dialect) {
    legalize::legalize(function, types, dialect);
    if !function.controls.is_empty() {
        guards::unnest_guards(function);
        isolate_steps(function);
        lower_exits(function);
    }
}

/// Gives each loop's counter a step that nothing else uses, so that it can stand in the header of a `for`.
fn isolate_steps(function: &mut Function) {
    let mut counters = Vec::new();
    function.walk(function.body, &mut |value| {
        if let Op::Loop(label) = function[value].op {
            let counter = Test::first_in(function, label).and_then(|test| test.counter(function, label));
            counters.extend(counter.map(|index| (function[label].regions[0], index)));
        }
    });
    for (body, index) in counters {
        let shared = function[body].exit.values[index];
        function[shared].name = Name::NONE;
        let step = function.nodes.push(function[shared].clone());
        function[body].nodes.push(step);
        function[body].exit.values[index] = step;
    }
}
