//! Declarations and definitions of functions, the user's and the library's.

use cruller_builtins::Body as Recipe;
use cruller_syntax::{Kind, Span, Token};

use super::declarators::{Declarator, Signature};
use super::scope::{Binding, Storage};
use super::specifiers::Specifiers;
use super::{Parser, Result};
use crate::Version;
use crate::tree::{Body, ExprKind, Exprs, Function, FunctionId, Linkage, Parameter, Stmt, Variable};
use crate::types::{Space, Type};

impl Parser<'_> {
    /// Declares a function, and defines it if a body follows. Returns whether one did.
    pub(super) fn function_declaration(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        Signature { parameters, variadic }: Signature,
    ) -> Result<bool> {
        let Some(name) = declarator.name else { return self.expected("a name") };
        let defines = self.at(Kind::LeftBrace) && self.function.is_none();
        if variadic && !defines && self.spelling(name) == "printf" {
            return Ok(false);
        } else if variadic {
            return self.fail(name.span(), "OpenCL C has no variadic functions");
        }
        let linkage = match specifiers.storage {
            Some(Storage::Static) => Linkage::Internal,
            None if specifiers.inline && !specifiers.kernel => Linkage::Inline,
            _ => Linkage::External,
        };
        let function = Function {
            name: name.name,
            span: name.span(),
            result: declarator.ty.ty,
            parameters,
            body: None,
            is_kernel: specifiers.kernel,
            linkage,
            attributes: declarator.attributes.function,
            earlier_overload: None,
            builtin: None,
        };
        if let Err(complaint) = self.check_function(&function) {
            self.error(complaint.0, complaint.1);
        }
        let id = self.merge_function(name, function, defines)?;
        if defines {
            self.function_body(id)?;
        }
        Ok(defines)
    }

    /// The rules of OpenCL C 6.9 on signatures.
    fn check_function(&self, function: &Function) -> std::result::Result<(), (Span, &'static str)> {
        let attributes = function.attributes;
        let has_kernel_attribute = attributes.group_size.or(attributes.group_size_hint).is_some();
        let complaint = match function.result {
            Type::Array(_) => Some("a function cannot return an array"),
            _ if &self.context.names[function.name] == "main" => Some("a function cannot be called `main`"),
            _ if !function.is_kernel => has_kernel_attribute.then_some("only a kernel can have a work-group size"),
            _ if function.linkage == Linkage::Internal => Some("a kernel cannot be `static`"),
            result => (result != Type::Void).then_some("a kernel must return `void`"),
        };
        complaint.map_or(Ok(()), |complaint| Err((function.span, complaint)))?;
        for parameter in function.parameters.iter().filter(|_| function.is_kernel) {
            let Variable { ty, span, .. } = self.program.variables[parameter.variable];
            let complaint = match ty.ty {
                Type::Pointer(Space::Private | Space::Generic, _) => {
                    "a kernel's pointer must point to `global`, `constant` or `local` memory"
                }
                Type::BOOL | Type::Event => "a kernel cannot take an argument of this type",
                _ if self.options.version < Version::V2_0
                    && self.program.types.pointee(ty.ty).is_some_and(|to| matches!(to.ty, Type::Pointer(..))) =>
                {
                    "a kernel cannot take a pointer to a pointer before OpenCL C 2.0"
                }
                _ => continue,
            };
            return Err((span, complaint));
        }
        Ok(())
    }

    pub(crate) fn parameter_types(&self, function: &Function) -> impl ExactSizeIterator<Item = Type> {
        function.parameters.iter().map(|parameter| self.program.variables[parameter.variable].ty.ty)
    }

    pub(crate) fn overloads(&self, latest: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(latest), |&id| self.program.functions[id].earlier_overload)
    }

    /// Merges a declaration with any earlier one of the same function.
    fn merge_function(&mut self, name: Token, mut new: Function, defines: bool) -> Result<FunctionId> {
        let latest = if let Binding::Function(latest) = self.linked.get(name.name) { Some(latest) } else { None };
        let same = latest.into_iter().flat_map(|latest| self.overloads(latest)).find(|&id| {
            let old = &self.program.functions[id];
            // `int f();` says nothing of the parameters in C.
            let is_vague = old.parameters.is_empty() && old.body.is_none() && !old.attributes.overloadable;
            is_vague || self.parameter_types(old).eq(self.parameter_types(&new))
        });
        let Some(id) = same else {
            if let Some(old) = latest.map(|latest| &self.program.functions[latest])
                && !(old.attributes.overloadable || new.attributes.overloadable)
            {
                return self.conflict(name, "is declared again with other parameters", Some(old.span));
            }
            new.earlier_overload = latest;
            let id = self.program.functions.push(new);
            self.linked.declare(name.name, Binding::Function(id));
            match self.names.get_here(name.name) {
                Some(Binding::Function(_)) => self.names.declare(name.name, Binding::Function(id)),
                _ => self.declare(name, Binding::Function(id))?,
            }
            return Ok(id);
        };

        let old = &mut self.program.functions[id];
        let earlier = Some(old.span);
        if old.result != new.result {
            return self.conflict(name, "is declared again with another result type", earlier);
        } else if defines && old.body.is_some() {
            return self.conflict(name, "is defined twice", earlier);
        }
        old.is_kernel |= new.is_kernel;
        if old.linkage == Linkage::Inline {
            old.linkage = new.linkage;
        }
        let (attributes, more) = (&mut old.attributes, new.attributes);
        attributes.inline = attributes.inline.max(more.inline);
        attributes.group_size = attributes.group_size.or(more.group_size);
        attributes.group_size_hint = attributes.group_size_hint.or(more.group_size_hint);
        attributes.type_hint = attributes.type_hint.or(more.type_hint);
        if old.body.is_none() && self.function.is_none() {
            (old.parameters, old.span) = (new.parameters, new.span);
        }
        self.declare(name, self.linked.get(name.name))?;
        Ok(id)
    }

    /// Gives a builtin its body. This comes after the user's program, whose declarations it cannot see.
    pub fn define_builtin(&mut self, id: FunctionId) {
        let Some(instance) = self.program.functions[id].builtin else { return };
        if !std::mem::replace(&mut self.in_library, true) {
            (self.names, self.tags, self.linked, self.pragmas) = Default::default();
            self.directives = &[];
        }
        let _ = match instance.body() {
            Recipe::Op(_) => self.wrap_op(id),
            Recipe::Text(text) => {
                self.tokens.clear();
                self.cursor = 0;
                cruller_syntax::tokenize(&mut self.context, "<builtin>", &text, &mut self.tokens);
                self.library_function(id)
            }
        };
    }

    fn library_function(&mut self, id: FunctionId) -> Result<()> {
        let specifiers = self.specifiers()?;
        let Declarator { signature: Some(signature), attributes, .. } = self.declarator(&specifiers)? else {
            return self.expected("a parameter list");
        };
        let function = &mut self.program.functions[id];
        (function.parameters, function.attributes) = (signature.parameters, attributes.function);
        self.function_body(id)
    }

    /// Makes a body for a builtin that is one op. Calls in OpenCL C need none, since they become the op itself.
    fn wrap_op(&mut self, id: FunctionId) -> Result<()> {
        let parameters = self.program.functions[id].parameters.clone();
        let read = |Parameter { variable, .. }| {
            self.add(ExprKind::Variable(variable), self.program.variables[variable].ty, Span::default())
        };
        let arguments: Exprs = parameters.into_iter().map(read).collect();
        let value = self.call_builtin(id, &arguments, Span::default())?;
        let block = self.program.statements.push(Stmt::Return(Some(value)));
        self.program.functions[id].body = Some(Body { block, tangled_from: None });
        Ok(())
    }
}
