//! Makes a shader's private globals into variables of `main`, where they can be promoted.
//!
//! ```text
//! global @g: ref.private<f32> = 1.0        %g = variable
//! store @g, %x                      =>     store %g, 1.0
//!                                          store %g, %x
//! ```
//!
//! A global that is never written stays, as a table; a load from it with constant indices is folded.

use cruller_ir::{Constant, EntitySet, Function, Module, Node, Op, Region, Space, Type, Types, Value, Values};

use super::alias::path;
use crate::Roots;
use crate::edit::Editor;
use crate::promote::precision;

/// Whether a value is a private global that only this function, a shader's `main`, can reach.
pub(super) fn belongs_to_main(module: &Module, function: &Function, value: Value) -> bool {
    let Node { op: op @ Op::Global(id), ty, .. } = function[value] else { return false };
    module.shader.is_some()
        && function.name == "main"
        && module.types.space(ty) == Some(Space::Private)
        && !module[id].is_exported
        && !module.functions.values().any(|other| other.mentions(op, ty))
}

/// Returns whether it changed anything.
pub(crate) fn localize_globals(module: &Module, function: &mut Function) -> bool {
    let privates: Vec<Value> =
        function.nodes.keys().filter(|&value| belongs_to_main(module, function, value)).collect();
    if privates.is_empty() {
        return false;
    }
    let (roots, mut written) = (Roots::new(&module.types, function), EntitySet::new());
    function.walk(function.body, &mut |value| {
        if matches!(function[value].op, Op::Store(_)) {
            written.extend(roots.root(function[value].args[0]));
        }
    });
    let (body, mut editor) = (function.body, Editor::new(function));
    let (nodes, outer) = editor.enter(body);
    for address in privates {
        let Op::Global(id) = editor[address].op else { continue };
        let global = &module[id];
        if global.initializer.is_some() && !written.contains(address) && !roots.has_escaped(address) {
            continue;
        }
        let variable = editor.emit(Op::Variable, global.ty, &[]);
        editor[variable].name = module.names.find(&global.name);
        editor[variable].flags = precision(&global.qualifiers);
        if let Some((initializer, ty)) = global.initializer.as_ref().zip(module.types.pointee(global.ty)) {
            let initial = materialize(&module.types, &mut editor, initializer, ty);
            editor.emit(Op::Store(0), Type::Void, &[variable, initial]);
        }
        editor.replace(address, variable);
    }
    nodes.into_iter().for_each(|value| redirect(&mut editor, value));
    editor.leave(body, outer);
    true
}

fn redirect(editor: &mut Editor, value: Value) {
    editor.visit(value);
    for region in Vec::<Region>::from(editor.regions_of(value)) {
        let (nodes, outer) = editor.enter(region);
        nodes.into_iter().for_each(|inner| redirect(editor, inner));
        editor.leave(region, outer);
    }
    editor.keep(value);
}

/// What a private global holds at first, at a reference whose indices are constant.
pub(super) fn initial_value(module: &Module, editor: &mut Editor, reference: Value) -> Option<Value> {
    let (indices, ty) = (path(editor, reference), module.types.pointee(editor.ty(reference))?);
    let root = indices.iter().fold(reference, |inner, _| editor[inner].args[0]);
    let Op::Global(id) = editor[root].op else { return None };
    let mut constant = module[id].initializer.as_ref()?;
    for &index in indices.iter().rev() {
        if let Constant::Composite(parts) = constant {
            constant = parts.get(editor.as_constant(index)? as usize)?;
        }
    }
    Some(materialize(&module.types, editor, constant, ty))
}

fn materialize(types: &Types, editor: &mut Editor, constant: &Constant, ty: Type) -> Value {
    match constant {
        &Constant::Scalar(bits) => editor.constant(ty, bits),
        Constant::Composite(parts) => {
            let typed = parts.iter().zip(0..).filter_map(|(part, index)| Some((part, types.part(ty, index)?)));
            let parts: Values = typed.map(|(part, ty)| materialize(types, editor, part, ty)).collect();
            editor.emit(Op::Construct, ty, &parts)
        }
        Constant::Zero | Constant::Bytes { .. } => editor.constant(ty, 0),
    }
}
