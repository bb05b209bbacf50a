//! Finds the operations that `precise` governs: all that the value of such a variable is computed from.

use cruller_ir::shader::{Qualifier, Qualifiers};
use cruller_ir::{EntitySet, SecondaryMap};

use crate::tree::{ExprId, Kind, Program, VariableId};

pub fn expressions(program: &Program) -> EntitySet<ExprId> {
    let is_precise = |qualifiers: &Qualifiers| qualifiers.has(Qualifier::Precise);
    let functions = program.functions.values().filter(|function| is_precise(&function.signature.qualifiers));
    let mut pending: Vec<ExprId> = functions.flat_map(|function| &function.returns).copied().collect();
    let mut members = program.types.ir.structs.values().flat_map(|structure| &structure.members);
    let mut found = EntitySet::new();
    if pending.is_empty()
        && !program.variables.values().any(|it| is_precise(&it.qualifiers))
        && !members.any(|it| is_precise(&it.qualifiers))
    {
        return found;
    }

    let mut writes = SecondaryMap::<VariableId, Vec<ExprId>>::new();
    for (id, variable) in program.variables.iter() {
        if is_precise(&variable.qualifiers) { &mut pending } else { &mut writes[id] }.extend(variable.initializer);
    }
    for node in program.exprs.values().filter(|node| node.kind == Kind::Assign) {
        let (place, value) = (node.args[0], node.args[1]);
        match program.root(place) {
            _ if program.is_qualified(place, Qualifier::Precise) => pending.push(value),
            Some(id) => writes[id].push(value),
            None => {}
        }
    }
    while let Some(expr) = pending.pop() {
        if found.insert(expr) {
            pending.extend(&program[expr].args);
            if let Kind::Variable(id) = program[expr].kind {
                pending.append(&mut writes[id]);
            }
        }
    }
    found
}
