//! Calls: choosing among the user's overloads and the library's, and converting the arguments.

use cruller_builtins::{self as library, Instance, Pointee};
use cruller_ir::{Op, Yields};
use cruller_syntax::{Diagnostic, Kind, Name, Span, Token};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::parse::{Parser, Result};
use crate::tree::{ExprId, ExprKind, Exprs, Function, FunctionId, Linkage, Parameter, Variable};
use crate::types::{Arithmetic, Qualified, Scalar, Space, Type};

type ArgumentTypes = SmallVec<[library::Type; 4]>;

/// The builtins that the program has called so far.
#[derive(Default)]
pub struct Builtins {
    calls: FxHashMap<(Name, ArgumentTypes), FunctionId>,
    functions: FxHashMap<Instance, FunctionId>,
    /// The op of each that has been called, if it is just one op.
    ops: FxHashMap<FunctionId, Option<Op>>,
}

impl Parser<'_> {
    /// Reads the arguments that follow `name`, which is the user's function `latest` or else a builtin.
    pub fn call(&mut self, name: Token, latest: Option<FunctionId>) -> Result<ExprId> {
        self.expect(Kind::LeftParen)?;
        if latest.is_none()
            && let Some(result) = self.intrinsic(name)?
        {
            return Ok(result);
        }
        let arguments = self.expression_list(Kind::RightParen)?;
        let span = self.since(name.span());
        let Some(latest) = latest else { return self.call_library(name, &arguments, span) };
        let function = &self.program.functions[latest];
        let is_alone = function.earlier_overload.is_none() && !function.attributes.overloadable;
        let is_declared_only = function.body.is_none();
        let chosen = if is_alone && !is_declared_only { Some(latest) } else { self.best_overload(latest, &arguments) };

        // The library's overloads compete with the user's, and a mere prototype of a builtin means the builtin.
        let prefers_library = chosen.is_none_or(|chosen| {
            let function = &self.program.functions[chosen];
            let is_exact = self.parameter_types(function).eq(arguments.iter().map(|&argument| self.type_of(argument)));
            !is_exact && (!is_alone || is_declared_only || function.parameters.len() != arguments.len())
        });
        if prefers_library && let Ok(builtin) = self.resolve(name.name, &arguments) {
            return self.call_builtin(builtin, &arguments, span);
        }
        match chosen.or(is_alone.then_some(latest)) {
            Some(function) => self.call_function(function, arguments, span),
            None => {
                let types: Vec<_> = arguments.iter().map(|&argument| self.spell(self.type_of(argument))).collect();
                self.fail(span, format!("no one overload best matches `{}({})`", self.spelling(name), types.join(", ")))
            }
        }
    }

    fn call_function(&mut self, id: FunctionId, mut arguments: Exprs, span: Span) -> Result<ExprId> {
        let function = &self.program.functions[id];
        let (result, wanted) = (function.result, function.parameters.len());
        if wanted != arguments.len() {
            let (name, plural) = (&self.context.names[function.name], if wanted == 1 { "" } else { "s" });
            let message = format!("`{name}` takes {wanted} argument{plural}, not {}", arguments.len());
            return self.reject(Diagnostic::error(span, message).with_note(function.span, "it is declared here"));
        }
        if result != Type::Void {
            self.check_passable(result, span)?;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.assigned(*argument, self.parameter_type(id, index))?;
        }
        let arguments = self.program.list(&arguments);
        Ok(self.add(ExprKind::Call(id, arguments), result, span))
    }

    fn parameter_type(&self, function: FunctionId, index: usize) -> Type {
        self.program.variables[self.program.functions[function].parameters[index].variable].ty.ty
    }

    /// The overload that converts no argument worse than any rival does, as in C++.
    fn best_overload(&self, latest: FunctionId, arguments: &[ExprId]) -> Option<FunctionId> {
        let costs = |id: FunctionId| {
            let types = self.parameter_types(&self.program.functions[id]);
            let fits = types.len() == arguments.len();
            let costs = arguments.iter().zip(types).map(|(&argument, ty)| self.cost(argument, ty));
            Some((id, costs.collect::<Option<SmallVec<[u8; 8]>>>().filter(|_| fits)?))
        };
        let viable: SmallVec<[_; 4]> = self.overloads(latest).filter_map(costs).collect();
        let beats = |ours: &[u8], theirs: &[u8]| ours != theirs && ours.iter().zip(theirs).all(|(a, b)| a <= b);
        let best =
            viable.iter().find(|(id, ours)| viable.iter().all(|(other, theirs)| id == other || beats(ours, theirs)));
        best.map(|&(id, _)| id)
    }

    fn cost(&self, argument: ExprId, parameter: Type) -> Option<u8> {
        let (from, types) = (self.type_of(argument), &self.program.types);
        let is_dubious = self.implicit(argument, parameter)?;
        Some(match (from, parameter) {
            _ if from == parameter => 0,
            _ if is_dubious => 6,
            (Type::Pointer(a, _), Type::Pointer(b, _)) => {
                1 + u8::from(a != b) + 3 * u8::from(types.pointee(from)?.ty != types.pointee(parameter)?.ty)
            }
            (Type::Number(a, 1), Type::Number(b, 1))
                if a.promoted() == b || (a, b) == (Scalar::Float, Scalar::Double) =>
            {
                2
            }
            (_, Type::Number(_, 2..)) => 4,
            _ => 3,
        })
    }

    pub(super) fn call_library(&mut self, name: Token, arguments: &[ExprId], span: Span) -> Result<ExprId> {
        if let (power @ ("pow" | "pown"), false, &[_, exponent]) = (self.spelling(name), self.in_library, arguments)
            && self.bits_of(exponent).is_some()
            && let special = format!("__constant_{power}")
            && let special = self.context.names.intern(&special)
            && let Ok(builtin) = self.resolve(special, arguments)
        {
            return self.call_builtin(builtin, arguments, span);
        }
        match self.resolve(name.name, arguments) {
            Ok(builtin) => self.call_builtin(builtin, arguments, span),
            Err(_) if !library::exists(self.spelling(name)) => self.undeclared(name),
            Err(mismatch) => {
                let candidates: Vec<_> = mismatch.candidates.iter().map(|candidate| format!("`{candidate}`")).collect();
                let note = format!("the nearest overloads are {}", candidates.join(", "));
                self.reject(Diagnostic::error(span, mismatch.message).with_note(Span::default(), note))
            }
        }
    }

    fn resolve(&mut self, name: Name, arguments: &[ExprId]) -> std::result::Result<FunctionId, library::Mismatch> {
        let key = (name, arguments.iter().map(|&argument| self.to_library(self.type_of(argument))).collect());
        if let Some(&function) = self.builtins.calls.get(&key) {
            return Ok(function);
        }
        let options = self.options.for_builtins();
        let function = self.builtin(library::resolve(&self.context.names[name], &key.1, options)?);
        self.builtins.calls.insert(key, function);
        Ok(function)
    }

    /// Declares a builtin. Its body is read only if lowering reaches it.
    pub fn builtin(&mut self, instance: Instance) -> FunctionId {
        if let Some(&function) = self.builtins.functions.get(&instance) {
            return function;
        }
        let (name, span) = (Name::default(), Span::default());
        let parameters = instance.parameters().map(|ty| {
            let ty = Qualified::from(self.type_from_library(ty)).in_space(Space::Private);
            Parameter { variable: self.program.variables.push(Variable::new(name, span, ty)), alias: None }
        });
        let function = Function {
            name,
            span,
            parameters: parameters.collect(),
            result: self.type_from_library(instance.result()),
            body: None,
            is_kernel: false,
            linkage: Linkage::Internal,
            attributes: Default::default(),
            earlier_overload: None,
            builtin: Some(instance),
        };
        let function = self.program.functions.push(function);
        self.builtins.functions.insert(instance, function);
        function
    }

    pub fn call_builtin(&mut self, id: FunctionId, arguments: &[ExprId], span: Span) -> Result<ExprId> {
        let converted = arguments
            .iter()
            .enumerate()
            .map(|(index, &argument)| self.convert(argument, self.parameter_type(id, index)));
        let arguments: Exprs = converted.collect();
        let Function { result, builtin, .. } = self.program.functions[id];
        let op = match self.builtins.ops.get(&id) {
            Some(&op) => op,
            None => {
                let op = match builtin.map(Instance::body) {
                    Some(library::Body::Op(name)) => Some(self.op_named(&name, span)?),
                    _ => None,
                };
                *self.builtins.ops.entry(id).or_insert(op)
            }
        };
        if let Some(op) = op {
            let value = self.primitive(op, result, &arguments, span);
            if op == Op::Fma && builtin.is_some_and(|builtin| builtin.name() == "mad") {
                self.program.contracted.insert(value);
            }
            return Ok(value);
        }
        let arguments = self.program.list(&arguments);
        Ok(self.add(ExprKind::Call(id, arguments), result, span))
    }

    pub(super) fn op_named(&mut self, name: &str, span: Span) -> Result<Op> {
        Op::from_name(name).map_or_else(|| self.fail(span, format!("the IR has no op called `{name}`")), Ok)
    }

    /// An IR op that the library asks for. Where the IR gives or takes a `bool`, the library may have integers.
    pub(super) fn primitive(&mut self, op: Op, result: Type, operands: &[ExprId], span: Span) -> ExprId {
        let mut operands = Exprs::from_slice(operands);
        if matches!(op, Op::Select | Op::Any | Op::All | Op::MaskToBits | Op::SubgroupBallot) {
            let mask = Type::Number(Scalar::Bool, self.type_of(operands[0]).to_ir().lanes());
            operands[0] = self.convert(operands[0], mask);
        }
        let gives_bool = op.signature().is_some_and(|signature| signature.yields == Yields::Bool)
            || matches!(op, Op::Any | Op::All | Op::InSpace(_));
        let own = if gives_bool { Type::Number(Scalar::Bool, result.to_ir().lanes()) } else { result };
        let value = self.op(op, own, &operands, span);
        self.convert(value, result)
    }

    fn to_library(&self, ty: Type) -> library::Type {
        match ty {
            Type::Void => library::Type::Void,
            Type::Number(scalar, width) => library::Type::Number(scalar, width),
            Type::Pointer(space, _) => library::Type::Pointer(
                space,
                match self.program.types.pointee(ty).map(|pointee| pointee.ty) {
                    Some(Type::Void) => Pointee::Void,
                    Some(Type::Number(scalar, width)) => Pointee::Number(scalar, width),
                    Some(Type::Atomic(scalar)) => Pointee::Number(scalar, 1),
                    Some(Type::Event) => Pointee::Event,
                    _ => Pointee::Other,
                },
            ),
            Type::Image(kind, access) => library::Type::Image(kind, access),
            Type::Sampler => library::Type::Sampler,
            Type::Event => library::Type::Event,
            Type::Atomic(_) | Type::Array(_) | Type::Record(_) => library::Type::Other,
        }
    }

    fn type_from_library(&mut self, ty: library::Type) -> Type {
        match ty {
            library::Type::Void | library::Type::Other => Type::Void,
            library::Type::Number(scalar, width) => Type::Number(scalar, width),
            library::Type::Pointer(space, pointee) => {
                let pointee = Qualified::from(self.type_from_library(pointee.into()));
                self.program.types.pointer_to(pointee.in_space(space))
            }
            library::Type::Image(kind, access) => Type::Image(kind, access),
            library::Type::Sampler => Type::Sampler,
            library::Type::Event => Type::Event,
        }
    }
}
