//! Turns the checked program into top IR, one function at a time, starting from the kernels.
//!
//! A variable that never changes is an SSA value from the start; the others live in memory for `opt` to promote.
//! A struct is passed as the address of a copy, and returned through an extra first parameter.

mod body;
mod expressions;
mod interface;
mod jumps;
mod objects;
mod statements;

use cruller_ir::{self as ir, Constant, GlobalId, Module, Relocation};
use cruller_syntax::{Context, Span};
use rustc_hash::FxHashMap;

use crate::parse::Parser;
use crate::tree::{Contents, Data, FunctionId, Linkage, Program, VariableId};
use crate::types::{Space, pointer_into};

/// A kernel that is also called gets a second, ordinary function, since it takes structs differently.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Kernel,
    Callee,
}

/// What has been put in the module so far.
#[derive(Default)]
pub struct Lowering {
    functions: FxHashMap<(FunctionId, Role), ir::FunctionId>,
    /// Functions that are declared in the module but not yet defined, each with the place that first needed it.
    waiting: Vec<(FunctionId, Role, Span)>,
    globals: FxHashMap<VariableId, GlobalId>,
    /// Globals whose initialisers are still to be written.
    unfilled: Vec<VariableId>,
    /// The user's calls, by caller.
    calls: FxHashMap<FunctionId, Vec<(FunctionId, Span)>>,
}

impl Lowering {
    /// Lowers everything that can be reached from outside the program.
    pub fn program(&mut self, parser: &mut Parser, module: &mut Module) {
        let (program, context, linkable) = (&parser.program, &parser.context, parser.options.linkable);
        let mut roots = Vec::new();
        for (id, function) in program.functions.iter().filter(|(_, function)| function.body.is_some()) {
            if function.is_kernel || (linkable && function.linkage == Linkage::External) {
                let role = if function.is_kernel { Role::Kernel } else { Role::Callee };
                self.function(program, context, module, (id, role), function.span);
                roots.push(id);
            }
        }
        for (id, variable) in &program.variables {
            let is_defined = !matches!(variable.contents, Contents::Imported);
            if is_defined && (variable.ty.space() == Space::Global || (linkable && variable.is_exported)) {
                self.global(program, context, module, id);
            }
        }
        self.finish(parser, module);
        let calls = |function| self.calls.get(&function).into_iter().flatten().copied();
        if let Err((function, span)) = ir::callees_first(roots, calls) {
            let name = &parser.context.names[parser.program.functions[function].name];
            let message = format!("this call makes `{name}` recursive, which OpenCL C does not allow");
            parser.context.diagnostics.error(span, message);
        }
    }

    /// Lowers one function and everything that it needs.
    pub fn with_callees(&mut self, parser: &mut Parser, module: &mut Module, function: FunctionId) -> ir::FunctionId {
        let id = self.function(&parser.program, &parser.context, module, (function, Role::Callee), Span::default());
        self.finish(parser, module);
        id
    }

    fn finish(&mut self, parser: &mut Parser, module: &mut Module) {
        while let Some((function, role, span)) = self.waiting.pop() {
            parser.define_builtin(function);
            let (id, source) = (self.functions[&(function, role)], &parser.program.functions[function]);
            match source.body {
                Some(_) => body::lower(self, parser, module, (function, role), id),
                None if parser.options.linkable => {}
                None => {
                    let message = format!("`{}` is called but never defined", &parser.context.names[source.name]);
                    parser.context.diagnostics.error(span, message);
                }
            }
        }
        while let Some(id) = self.unfilled.pop() {
            let variable = &parser.program.variables[id];
            module.globals[self.globals[&id]].initializer = match &variable.contents {
                Contents::Initialized(data) | Contents::String(data) => {
                    Some(self.constant(&parser.program, &parser.context, module, data))
                }
                Contents::Imported if !parser.options.linkable => {
                    let message = format!("`{}` is used but never defined", &parser.context.names[variable.name]);
                    parser.context.diagnostics.error(variable.span, message);
                    None
                }
                Contents::Tentative if variable.ty.space() != Space::Local => Some(Constant::Zero),
                _ => None,
            };
        }
    }

    /// The module's function for one of the program's, declared on first use.
    fn function(
        &mut self,
        program: &Program,
        context: &Context,
        module: &mut Module,
        key @ (function, role): (FunctionId, Role),
        wanted_at: Span,
    ) -> ir::FunctionId {
        *self.functions.entry(key).or_insert_with(|| {
            self.waiting.push((function, role, wanted_at));
            module.functions.push(interface::declare(program, &context.names, &program.functions[function], role))
        })
    }

    /// The module's global for a static variable, declared on first use.
    fn global(&mut self, program: &Program, context: &Context, module: &mut Module, id: VariableId) -> GlobalId {
        *self.globals.entry(id).or_insert_with(|| {
            self.unfilled.push(id);
            let variable = &program.variables[id];
            module.globals.push(ir::Global {
                is_imported: matches!(variable.contents, Contents::Imported),
                is_exported: variable.is_exported && !matches!(variable.contents, Contents::Imported),
                ..object(program, context, module, id, variable.ty.space())
            })
        })
    }

    fn constant(&mut self, program: &Program, context: &Context, module: &mut Module, data: &Data) -> Constant {
        let relocate =
            |&(offset, variable)| Relocation { offset, target: self.global(program, context, module, variable) };
        Constant::Bytes { data: data.bytes[..].into(), relocations: data.addresses.iter().map(relocate).collect() }
    }
}

/// A global with the name and layout of a variable. A name that is not linked gets a number, to make it unique.
fn object(program: &Program, context: &Context, module: &Module, id: VariableId, space: Space) -> ir::Global {
    let variable = &program.variables[id];
    let name = match &context.names[variable.name] {
        name if variable.is_exported => name.into(),
        "" => format!("literal.{}", module.globals.len()),
        name => format!("{name}.{}", module.globals.len()),
    };
    let layout = program.layout_of(variable);
    ir::Global { name, ty: pointer_into(space), size: layout.size, align: layout.align, ..Default::default() }
}
