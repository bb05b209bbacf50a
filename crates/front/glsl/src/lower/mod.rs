//! Turns a checked shader into top IR.
//!
//! A variable lives in memory unless nothing writes it after its initialiser; then its value carries its name. A shader
//! that lacks `main` or the body of a function that it calls is one of several to be linked, so all that it defines
//! is exported.

mod expression;
mod place;
mod precise;
mod statement;

use cranelift_entity::packed_option::PackedOption;
use cruller_ir::shader::{Qualifier, is_built_in};
use cruller_ir::{self as ir, Builder, EntitySet, Exit, Flags, Label, Module, SecondaryMap, Space, Type, Value};
use cruller_syntax::{Context, Span};

use crate::tree::{Block, Direction, ExprId, FunctionId, Precision, Program, Variable, VariableId};

/// What outlives one function.
struct Lowering<'a> {
    context: &'a Context,
    /// It owns the types and names until the end.
    program: Program,
    module: Module,
    is_partial: bool,
    functions: SecondaryMap<FunctionId, PackedOption<ir::FunctionId>>,
    globals: SecondaryMap<VariableId, PackedOption<ir::GlobalId>>,
    homes: SecondaryMap<VariableId, place::Home>,
    values: SecondaryMap<ExprId, PackedOption<Value>>,
    references: SecondaryMap<ExprId, PackedOption<Value>>,
    precise: EntitySet<ExprId>,
    builder: Builder,
    /// Where `break` and `continue` go.
    breaks: Option<Label>,
    continues: Option<Label>,
}

pub fn lower(program: Program, context: &Context) -> Module {
    let reached = reachable(&program);
    let lacks_body = |id| reached.contains(id) && program.functions[id].body.is_none();
    let is_partial = program.main.is_none() || program.functions.keys().any(lacks_body);
    let mut lowering = Lowering {
        context,
        module: Module::default(),
        is_partial,
        functions: SecondaryMap::new(),
        globals: SecondaryMap::new(),
        homes: SecondaryMap::with_capacity(program.variables.len()),
        values: SecondaryMap::new(),
        references: SecondaryMap::new(),
        precise: precise::expressions(&program),
        builder: Builder::new(ir::Function::default()),
        breaks: None,
        continues: None,
        program,
    };
    lowering.values.resize(lowering.program.exprs.len());
    for id in lowering.program.variables.keys() {
        if lowering.is_declared(&lowering.program[id]) {
            lowering.global(id);
        }
    }
    let kept: Vec<FunctionId> =
        lowering.program.functions.keys().filter(|&id| is_partial || reached.contains(id)).collect();
    kept.iter().for_each(|&id| lowering.declare(id));
    kept.iter().for_each(|&id| lowering.define(id));
    let Program { types, shader, .. } = lowering.program;
    let module = Module { types: types.ir, names: types.names, shader: Some(Box::new(shader)), ..lowering.module };
    debug_assert_eq!(ir::verify(&module).map_err(|error| error.to_string()), Ok(()));
    module
}

/// The functions that `main`, the subroutines and the initialisers of globals can call.
fn reachable(program: &Program) -> EntitySet<FunctionId> {
    let subroutines = program.functions.keys().filter(|&id| program.functions[id].is_subroutine);
    let mut pending: Vec<_> =
        subroutines.chain(program.main).chain(program.prologue_calls.iter().map(|call| call.0)).collect();
    let mut reached = EntitySet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(program.functions[id].calls.iter().map(|call| call.0));
        }
    }
    reached
}

impl Lowering<'_> {
    /// Whether the module has this global even if no code uses it.
    fn is_declared(&self, variable: &Variable) -> bool {
        let says_more = [Qualifier::Redeclared, Qualifier::Invariant, Qualifier::Precise];
        match variable.space {
            _ if is_built_in(&self.context.names[variable.name]) => variable.qualifiers.first_of(&says_more).is_some(),
            Space::Private => self.is_partial && variable.is_global && !variable.is_const,
            _ => true,
        }
    }

    fn declare(&mut self, id: FunctionId) {
        let Program { functions, types, main, shader, .. } = &mut self.program;
        let (function, is_es) = (&functions[id], shader.is_es());
        let signature = &function.signature;
        let params: Vec<Type> = signature.params.iter().map(|param| param.passed_type(types)).collect();
        let mut declaration = ir::Function::declare(&self.context.names[signature.name], &params, signature.result);
        declaration.is_exported = self.is_partial || function.is_subroutine || *main == Some(id);
        for (index, param) in signature.params.iter().enumerate() {
            let value = declaration.params()[index];
            declaration[value].name = types.names.intern(&self.context.names[param.name.unwrap_or_default()]);
            declaration[value].flags = if is_es { Precision::of(&param.qualifiers).flags() } else { Flags::empty() };
            declaration[value].flags.set(Flags::OUT, param.direction == Direction::Out);
        }
        self.functions[id] = self.module.functions.push(declaration).into();
    }

    fn define(&mut self, id: FunctionId) {
        let (Some(body), Some(lowered)) = (self.program.functions[id].body.take(), self.functions[id].expand()) else {
            return;
        };
        self.builder = Builder::new(std::mem::take(&mut self.module[lowered]));
        self.locate(self.program.functions[id].signature.span);
        for index in 0..self.builder.params().len() {
            let (function, value) = (&self.program.functions[id], self.builder.params()[index]);
            let (variable, param) = (function.params[index], &function.signature.params[index]);
            if param.direction == Direction::In && self.builder.ty(value) == param.ty {
                self.introduce(variable, Some(value));
            } else {
                self.homes[variable] = place::Home::Memory(value);
            }
        }
        if self.program.main == Some(id) {
            let prologue: Block = std::mem::take(&mut self.program.prologue);
            self.block(&prologue);
        }
        self.block(&body);
        let result = Some(self.builder.result).filter(|&ty| ty != Type::Void).map(|ty| self.builder.undef(ty));
        let builder = std::mem::replace(&mut self.builder, Builder::new(ir::Function::default()));
        self.module[lowered] = builder.finish(Exit::returning(result.as_slice()));
    }

    /// Gives the line of `span` to the nodes that follow.
    fn locate(&mut self, span: Span) {
        let place = self.context.sources.locate(span.start);
        self.builder.location = self.module.locate(place.file, place.line);
    }
}
