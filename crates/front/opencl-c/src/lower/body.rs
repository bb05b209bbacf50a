//! The state of lowering one function, and its entry and exit.

use cruller_ir::{self as ir, Builder, EntitySet, Exit, Flags, Label, Module, Value};
use cruller_syntax::{Context, Span};
use rustc_hash::FxHashMap;

use super::objects::{Place, Slot};
use super::{Lowering, Role};
use crate::parse::Parser;
use crate::tree::{FunctionId, LabelId, Program, StmtId, VariableId};

pub(super) struct Body<'a> {
    pub b: Builder,
    pub program: &'a Program,
    pub context: &'a mut Context,
    pub lowering: &'a mut Lowering,
    pub module: &'a mut Module,
    pub function: FunctionId,
    /// Library code has no source lines.
    pub is_builtin: bool,
    /// What the options allow of floating-point ops.
    pub licences: Flags,
    pub slots: FxHashMap<VariableId, Slot>,
    /// Objects that must outlive the region in which they were first needed. They go at the top of the function.
    pub hoisted: Vec<Value>,
    /// Where a struct result goes.
    pub result: Option<Value>,
    /// In a function with jumps, the statements that have a label in them.
    pub labelled: EntitySet<StmtId>,
    /// The labels of the flow graphs under construction.
    pub labels: FxHashMap<LabelId, Label>,
    pub break_to: Option<Label>,
    pub continue_to: Option<Label>,
    /// The target of the innermost assignment, and what has been read from it.
    pub assignment: Option<(Place, Option<Value>)>,
    /// An address is being taken, which may be past the end of its array or move on from there.
    pub takes_address: bool,
    /// How deep the expression being lowered is.
    pub height: u32,
}

/// Gives the declaration `id` its body.
pub(super) fn lower(
    lowering: &mut Lowering,
    parser: &mut Parser,
    module: &mut Module,
    (function, role): (FunctionId, Role),
    id: ir::FunctionId,
) {
    let (program, options) = (&parser.program, parser.options);
    let source = &program.functions[function];
    let Some(code) = source.body else { return };
    let mut licences = Flags::empty();
    if source.builtin.is_none() {
        licences.set(Flags::FAST, options.fast_relaxed_math || options.unsafe_math);
        licences.set(Flags::FINITE, options.fast_relaxed_math || options.finite_math);
        licences.set(Flags::INEXACT, !options.exact_division);
    }
    let mut body = Body {
        b: Builder::new(module[id].declaration()),
        program,
        context: &mut parser.context,
        lowering,
        module,
        function,
        is_builtin: source.builtin.is_some(),
        licences,
        slots: FxHashMap::default(),
        hoisted: Vec::new(),
        result: None,
        labelled: EntitySet::new(),
        labels: FxHashMap::default(),
        break_to: None,
        continue_to: None,
        assignment: None,
        takes_address: false,
        height: 0,
    };
    body.b.inline = source.attributes.inline;
    body.locate(source.span);
    let mut params = body.b.params().to_vec().into_iter();
    body.result = if source.result.is_aggregate() { params.next() } else { None };
    for (parameter, value) in source.parameters.iter().zip(params) {
        body.bind_parameter(parameter.variable, value, role);
    }
    match code.tangled_from {
        Some(first) => body.tangled(first, code.block),
        None => body.statement(code.block),
    }

    let exit = body.fall_off();
    let mut finished = body.b.finish(exit);
    let top = finished.body;
    finished[top].nodes.splice(..0, body.hoisted);
    module[id] = finished;
}

impl Body<'_> {
    /// The exit of a function that ends without a `return`.
    fn fall_off(&mut self) -> Exit {
        match self.b.result {
            ir::Type::Void => Exit::returning(&[]),
            result => Exit::returning(&[self.b.undef(result)]),
        }
    }

    /// Gives the nodes that follow the line on which `span` starts.
    pub fn locate(&mut self, span: Span) {
        if self.is_builtin {
            return;
        }
        let place = self.context.sources.locate(span.start);
        self.b.location = self.module.locate(place.file, place.line);
    }
}
