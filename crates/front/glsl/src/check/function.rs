//! Declarations of functions and subroutines (GLSL 4.60, section 6.1).

use cruller_ir::shader::{Opaque, Qualifier, QualifierKind, Qualifiers, Subroutine, SubroutineType};
use cruller_ir::{Space, Type, callees_first};
use cruller_syntax::{Diagnostic, Name, NameMap, Span};

use super::qualifier::{Role, Site};
use super::scope::Symbol;
use super::{Checked, Checker, Declarator, Specifiers};
use crate::builtin::{self, Overloads};
use crate::language::NEVER;
use crate::language::feature::{GLSL_120, since};
use crate::language::keyword::Storage;
use crate::limits::OVERLOADS;
use crate::tree::{Block, Direction, Function, FunctionId, Parameter, Signature};
use crate::types::Holds;

#[derive(Default)]
pub struct Functions {
    /// The last overload of each name.
    latest: NameMap<Option<FunctionId>>,
    /// The function whose body is being read.
    current: Option<FunctionId>,
    has_returned: bool,
    subroutine_types: Vec<Signature>,
}

fn parameter_types(signature: &Signature) -> impl Iterator<Item = Type> {
    signature.params.iter().map(|param| param.ty)
}

impl Checker<'_> {
    pub fn parameter(
        &mut self,
        specifiers: Specifiers,
        name: Option<Name>,
        ty: Type,
        span: Span,
    ) -> Checked<Parameter> {
        let direction = match specifiers.storage {
            None | Some(Storage::In) => Direction::In,
            Some(Storage::Out) => Direction::Out,
            Some(Storage::InOut) => Direction::InOut,
            Some(other) => bail!(self, specifiers.span, "a parameter cannot be `{other}`"),
        };
        ensure!(self, specifiers.subroutine.is_none(), span, "a parameter cannot be `subroutine`");
        ensure!(self, ty != Type::Void, span, "a parameter cannot be `void`");
        let holds = self.program.types.facts(ty).holds;
        ensure!(self, !holds.contains(Holds::UNSIZED), span, "an array that is a parameter needs a length");
        if direction != Direction::In {
            ensure!(
                self,
                !specifiers.is_const && !holds.contains(Holds::OPAQUE),
                span,
                "a constant or a handle can only be `in`"
            );
            if matches!(ty, Type::Array(_)) {
                self.require(since(120, 100), span, "an array that is `out` or `inout`")?;
            }
        }
        let qualifiers = self.qualifiers(&specifiers, Site::new(Role::Parameter, Space::Private, ty), span)?;
        Ok(Parameter {
            name,
            span,
            ty,
            direction,
            is_const: specifiers.is_const,
            is_nonuniform: specifiers.is_nonuniform,
            qualifiers,
        })
    }

    pub fn signature(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
        params: Vec<Parameter>,
    ) -> Checked<Signature> {
        let Declarator { name, span, ty: result } = declarator;
        self.refuse_storage(&Specifiers { subroutine: None, ..specifiers.clone() }, "a function's result")?;
        let holds = self.program.types.facts(result).holds;
        ensure!(
            self,
            !holds.intersects(Holds::OPAQUE | Holds::UNSIZED),
            span,
            "a function cannot return `{}`",
            self.spell(result)
        );
        if holds.contains(Holds::ARRAY) {
            self.require(GLSL_120, span, "returning an array")?;
        }
        let qualifiers = self.qualifiers(specifiers, Site::new(Role::Result, Space::Private, result), span)?;
        ensure!(
            self,
            !qualifiers.has(Qualifier::Index) || specifiers.subroutine.is_some(),
            span,
            "only a subroutine has an `index`"
        );
        if self.text(name) == "main" {
            ensure!(self, result == Type::Void && params.is_empty(), span, "`main` must be `void main()`");
        }
        Ok(Signature { name, span, result, qualifiers, params })
    }

    pub(super) fn overloads_named(&self, name: Name) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(self.functions.latest.get(name), |&id| self.program.functions[id].overloads)
    }

    pub fn declare_prototype(&mut self, specifiers: &Specifiers, signature: Signature) -> Checked<()> {
        let is_allowed = self.scopes.is_global() || self.language.version == 110;
        ensure!(self, is_allowed, signature.span, "a function cannot be declared inside another");
        match specifiers.subroutine.as_deref() {
            None => self.declare_function(signature, false).map(drop),
            Some([]) => self.declare_subroutine_type(signature),
            Some(_) => bail!(self, signature.span, "a subroutine needs a body"),
        }
    }

    pub fn define_function(&mut self, specifiers: &Specifiers, signature: Signature) -> Checked<FunctionId> {
        let span = signature.span;
        ensure!(self, self.scopes.is_global(), span, "a function cannot be defined inside another");
        let id = self.declare_function(signature, true)?;
        if let Some(types) = &specifiers.subroutine {
            self.declare_subroutine(id, types)?;
        }
        let is_subroutine = |id: FunctionId| self.program.functions[id].is_subroutine;
        let name = self.program.functions[id].signature.name;
        let is_overloaded =
            self.overloads_named(name).any(|other| other != id && (is_subroutine(id) || is_subroutine(other)));
        ensure!(self, !is_overloaded, span, "a subroutine cannot be overloaded");
        if self.text(name) == "main" {
            self.program.main = Some(id);
        }
        Ok(id)
    }

    fn declare_function(&mut self, signature: Signature, is_definition: bool) -> Checked<FunctionId> {
        let Signature { name, span, .. } = signature;
        if self.language.version == 110 && !matches!(self.scopes.declared_here(name), Some((Symbol::Type(_), _))) {
            self.check_name(name, span)?;
        } else {
            self.bind(name, Symbol::Function, span)?;
        }
        if self.language.is_es() {
            self.refuse_built_in_name(&signature)?;
        }
        let is_same =
            |&id: &FunctionId| parameter_types(&self.program.functions[id].signature).eq(parameter_types(&signature));
        let Some(id) = self.overloads_named(name).find(is_same) else {
            let has_room = self.overloads_named(name).count() < OVERLOADS;
            ensure!(self, has_room, span, "`{}` has more overloads than the limit of {OVERLOADS}", self.text(name));
            let id = self.program.functions.push(Function::new(signature, self.functions.latest.get(name)));
            self.functions.latest.set(name, Some(id));
            return Ok(id);
        };
        let earlier = &self.program.functions[id];
        let objection = match () {
            () if is_definition && earlier.body.is_some() => "already has a body",
            () if earlier.signature.result != signature.result => "was declared with another result",
            () if !self.passes_alike(&earlier.signature, &signature) => "was declared with other qualifiers",
            () if !is_definition && earlier.body.is_none() && self.language.version == 100 => "is already declared",
            () => {
                if is_definition {
                    self.program.functions[id].signature = signature;
                }
                return Ok(id);
            }
        };
        let error = Diagnostic::error(span, format!("`{}` {objection}", self.text(name)));
        Err(self.report(error.with_note(earlier.signature.span, "it was declared here")))
    }

    /// Whether two signatures with the same types have the same qualifiers too.
    fn passes_alike(&self, first: &Signature, second: &Signature) -> bool {
        let matters = |&(word, _): &(Qualifier, _)| match word.kind() {
            QualifierKind::Precision => self.language.is_es(),
            kind => kind == QualifierKind::Memory,
        };
        let agree = |a: &Qualifiers, b: &Qualifiers| a.iter().filter(matters).eq(b.iter().filter(matters));
        let is_alike = |(a, b): (&Parameter, &Parameter)| {
            (a.direction, a.is_const) == (b.direction, b.is_const) && agree(&a.qualifiers, &b.qualifiers)
        };
        agree(&first.qualifiers, &second.qualifiers) && first.params.iter().zip(&second.params).all(is_alike)
    }

    /// GLSL ES 1.00 lets a shader overload a built-in function but not replace it. Later versions allow neither.
    fn refuse_built_in_name(&mut self, signature: &Signature) -> Checked<()> {
        let (types, mut found) = (parameter_types(signature).collect::<Vec<_>>(), Overloads::new());
        let name = &self.context.names[signature.name];
        let exists = builtin::overloads(&self.language, &mut self.program.types.ir, name, &types, &mut found).is_ok();
        let is_replaced =
            found.iter().any(|overload| overload.params.iter().map(|param| param.ty).eq(types.iter().copied()));
        ensure!(
            self,
            !(is_replaced || exists && self.language.since(NEVER, 300)),
            signature.span,
            "`{name}` is a built-in function"
        );
        Ok(())
    }

    fn declare_subroutine_type(&mut self, signature: Signature) -> Checked<()> {
        let Ok(index) = u8::try_from(self.functions.subroutine_types.len()) else {
            bail!(self, signature.span, "there are more subroutine types than the limit of 256")
        };
        self.bind(signature.name, Symbol::Type(Type::Opaque(Opaque::Subroutine(index))), signature.span)?;
        let params = signature.params.iter().map(|param| param.passed_type(&mut self.program.types)).collect();
        let name = self.text(signature.name).into();
        self.program.shader.subroutine_types.push(SubroutineType { name, params, result: signature.result });
        self.functions.subroutine_types.push(signature);
        Ok(())
    }

    pub(super) fn subroutine_signature(&self, ty: Type) -> &Signature {
        let Type::Opaque(Opaque::Subroutine(index)) = ty else { unreachable!("only a subroutine uniform is called") };
        &self.functions.subroutine_types[usize::from(index)]
    }

    fn declare_subroutine(&mut self, id: FunctionId, types: &[u8]) -> Checked<()> {
        let signature = &self.program.functions[id].signature;
        let (span, index) = (signature.span, signature.qualifiers.value(Qualifier::Index));
        ensure!(self, !types.is_empty(), span, "a subroutine type cannot have a body");
        let differs = |ty: &&Signature| {
            ty.result != signature.result
                || !parameter_types(ty).eq(parameter_types(signature))
                || !self.passes_alike(ty, signature)
        };
        if let Some(ty) = types.iter().map(|&ty| &self.functions.subroutine_types[usize::from(ty)]).find(differs) {
            bail!(self, span, "this differs from the subroutine type `{}`", self.text(ty.name));
        }
        let is_free = index.is_none_or(|index| index < 256)
            && (index.is_none() || self.program.shader.subroutines.iter().all(|it| it.index != index));
        ensure!(self, is_free, span, "a subroutine's `index` must be its own, and below 256");
        let function = self.text(signature.name).into();
        self.program.shader.subroutines.push(Subroutine { function, types: types.into(), index });
        self.program.functions[id].is_subroutine = true;
        Ok(())
    }

    /// Declares the parameters in the current scope.
    pub fn begin_body(&mut self, id: FunctionId) -> Checked<()> {
        (self.functions.current, self.functions.has_returned) = (Some(id), false);
        for param in self.program.functions[id].signature.params.clone() {
            let needs_name = self.language.version == 110;
            ensure!(
                self,
                param.name.is_some() || !needs_name,
                param.span,
                "in GLSL 1.10 the parameters of a definition need names"
            );
            let declarator = Declarator { name: param.name.unwrap_or_default(), span: param.span, ty: param.ty };
            let mut variable = self.new_variable(declarator, Space::Private, param.qualifiers);
            variable.is_const = param.is_const;
            let variable = self.program.variables.push(variable);
            self.program.functions[id].params.push(variable);
            if param.is_nonuniform {
                self.marks.variables.insert(variable);
            }
            param.name.map_or(Ok(()), |name| self.bind(name, Symbol::Variable(variable), param.span))?;
        }
        Ok(())
    }

    /// `is_whole` says that the body was read to its end.
    pub fn end_body(&mut self, id: FunctionId, body: Block, is_whole: bool) {
        self.functions.current = None;
        let function = &mut self.program.functions[id];
        function.body = Some(body);
        let Signature { result, span, name, .. } = function.signature;
        if is_whole && result != Type::Void && !self.functions.has_returned {
            self.error(span, format!("`{}` never returns its `{}`", self.text(name), self.spell(result)));
        }
    }

    /// Gives the function that is being left.
    pub fn note_return(&mut self) -> FunctionId {
        self.functions.has_returned = true;
        self.functions.current.expect("statements stand only in functions")
    }

    pub(super) fn is_in_main_before_any_return(&self) -> bool {
        self.functions.current.is_some() && self.functions.current == self.program.main && !self.functions.has_returned
    }

    pub(super) fn note_call(&mut self, callee: FunctionId, span: Span) {
        match self.functions.current {
            Some(caller) => self.program.functions[caller].calls.push((callee, span)),
            None => self.program.prologue_calls.push((callee, span)),
        }
    }

    pub(super) fn refuse_recursion(&mut self) -> Checked<()> {
        let functions = &self.program.functions;
        if let Err((callee, span)) = callees_first(functions.keys(), |id| functions[id].calls.iter().copied()) {
            bail!(self, span, "`{}` is recursive, which GLSL forbids", self.text(functions[callee].signature.name));
        }
        Ok(())
    }
}
