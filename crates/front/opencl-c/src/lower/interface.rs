//! How a function looks from outside: its symbol, its signature, and for a kernel what the API reports.

use cruller_ir::kernel::{Argument, ArgumentKind, Kernel, Qualifiers};
use cruller_ir::{self as ir, Flags};
use cruller_syntax::Names;

use super::Role;
use crate::tree::{Function, Linkage, Parameter, Program};
use crate::types::{Access, ImageKind, Modifiers, Qualified, Space, Type, pointer_into};

pub(super) fn declare(program: &Program, names: &Names, function: &Function, role: Role) -> ir::Function {
    let returns_struct = function.result.is_aggregate();
    let result = if returns_struct { ir::Type::Void } else { function.result.to_ir() };
    let mut declared = ir::Function::declare(symbol(program, names, function, role), &[], result);
    if returns_struct {
        declared.add_param(declared.body, pointer_into(Space::Private));
    }
    // A kernel in another module can only be called as the kernel that it is.
    let as_kernel = role == Role::Kernel || (function.is_kernel && function.body.is_none());
    for parameter in &function.parameters {
        let ty = program.variables[parameter.variable].ty;
        let own = if as_kernel && ty.ty.is_aggregate() { pointer_into(Space::Constant) } else { ty.ty.to_ir() };
        let value = declared.add_param(declared.body, own);
        declared[value].flags.set(Flags::RESTRICT, ty.is(Modifiers::RESTRICT));
    }
    declared.is_exported = as_kernel || (function.linkage == Linkage::External && !function.is_kernel);
    declared.kernel = (role == Role::Kernel).then(|| Box::new(kernel(program, names, function)));
    declared
}

fn symbol(program: &Program, names: &Names, function: &Function, role: Role) -> String {
    if let Some(builtin) = function.builtin {
        return builtin.symbol();
    }
    let mut symbol = String::from(&names[function.name]);
    if function.is_kernel {
        symbol += if role == Role::Callee && function.body.is_some() { ".called" } else { "" };
    } else if function.attributes.overloadable {
        for parameter in &function.parameters {
            let ty = program.types.spell(program.variables[parameter.variable].ty.ty, names);
            symbol += ".";
            symbol += &ty.replace('*', "ptr").replace([' ', '[', ']'], "_");
        }
    }
    symbol
}

fn kernel(program: &Program, names: &Names, function: &Function) -> Kernel {
    let attributes = function.attributes;
    let size = |word, size: Option<[u32; 3]>| size.map(|[x, y, z]| format!("{word}({x},{y},{z})"));
    let spelled = [
        attributes.type_hint.map(|ty| format!("vec_type_hint({})", program.types.spell(ty, names))),
        size("work_group_size_hint", attributes.group_size_hint),
        size("reqd_work_group_size", attributes.group_size),
    ];
    Kernel {
        arguments: function.parameters.iter().map(|&parameter| argument(program, names, parameter)).collect(),
        required_group_size: attributes.group_size,
        attributes: spelled.into_iter().flatten().collect::<Vec<_>>().join(" "),
        ..Kernel::default()
    }
}

fn argument(program: &Program, names: &Names, parameter: Parameter) -> Argument {
    let variable = &program.variables[parameter.variable];
    let (ty, layout) = (variable.ty, program.layout_of(variable));
    let (mut qualifiers, mut align) = (Qualifiers::empty(), layout.align);
    if let Some(pointee) = program.types.pointee(ty.ty) {
        qualifiers.set(Qualifiers::CONST, pointee.is(Modifiers::CONST) || pointee.space() == Space::Constant);
        qualifiers.set(Qualifiers::VOLATILE, pointee.is(Modifiers::VOLATILE));
        qualifiers.set(Qualifiers::RESTRICT, ty.is(Modifiers::RESTRICT));
        align = program.types.layout(pointee).map_or(1, |layout| layout.align);
    }
    let kind = match ty.ty {
        Type::Pointer(..) => ArgumentKind::Pointer,
        Type::Record(_) => ArgumentKind::Struct,
        Type::Sampler => ArgumentKind::Sampler,
        Type::Image(kind, access) => {
            qualifiers.set(Qualifiers::READ, access != Access::WriteOnly);
            qualifiers.set(Qualifiers::WRITE, access != Access::ReadOnly);
            image_argument(kind)
        }
        _ => ArgumentKind::Value,
    };
    let type_name = type_name(program, names, ty.ty, parameter);
    Argument { name: names[variable.name].into(), type_name, kind, size: layout.size as u32, align, qualifiers }
}

/// As the declaration spelled it, with no qualifiers or white space before a `*`.
fn type_name(program: &Program, names: &Names, ty: Type, parameter: Parameter) -> String {
    match (parameter.alias, ty, program.types.pointee(ty)) {
        (Some((alias, meaning)), ..) if meaning == ty => names[alias].into(),
        (_, _, Some(Qualified { ty: pointee, .. })) => type_name(program, names, pointee, parameter) + "*",
        (_, Type::Image(kind, _), _) => kind.to_string(),
        _ => program.types.spell(ty, names),
    }
}

fn image_argument(kind: ImageKind) -> ArgumentKind {
    match kind {
        ImageKind::Image1d => ArgumentKind::Image1d,
        ImageKind::Image1dBuffer => ArgumentKind::Image1dBuffer,
        ImageKind::Image1dArray => ArgumentKind::Image1dArray,
        ImageKind::Image2d => ArgumentKind::Image2d,
        ImageKind::Image2dArray => ArgumentKind::Image2dArray,
        ImageKind::Image2dDepth => ArgumentKind::Image2dDepth,
        ImageKind::Image2dArrayDepth => ArgumentKind::Image2dArrayDepth,
        ImageKind::Image3d => ArgumentKind::Image3d,
    }
}
