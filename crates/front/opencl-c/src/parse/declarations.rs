//! Declarations of variables and typedef names, at file scope and in blocks.

use cruller_syntax::{Kind, Name, Span, Token};

use super::declarators::Declarator;
use super::scope::{Binding, Keyword, Storage};
use super::specifiers::Specifiers;
use super::{Parser, Result};
use crate::tree::{Contents, ExprId, ExprKind, Stmt, StmtId, Variable, VariableId};
use crate::types::{Modifiers, Qualified, Space, Type};
use crate::{Version, limits};

impl Parser<'_> {
    /// translation-unit = (declaration | function-definition | ";")*
    pub fn translation_unit(&mut self) {
        while !self.at(Kind::End) {
            self.obey_pragmas();
            if !self.eat(Kind::Semicolon) && !self.eat_keyword(Keyword::Extension) {
                self.recovering(|this| this.declaration(&mut Vec::new()));
            }
        }
    }

    /// declaration = specifiers (declarator ("=" initializer)? ("," ...)*)? ";"
    pub(super) fn declaration(&mut self, statements: &mut Vec<StmtId>) -> Result<()> {
        if self.eat_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Kind::Semicolon) {
            return Ok(());
        }
        loop {
            let mut declarator = self.declarator(&specifiers)?;
            if specifiers.storage == Some(Storage::Typedef) {
                self.typedef(&declarator)?;
            } else if let Some(signature) = declarator.signature.take() {
                if self.function_declaration(&specifiers, &declarator, signature)? {
                    return Ok(());
                }
            } else {
                let variable = self.variable(&specifiers, &declarator)?;
                if self.program.variables[variable].is_automatic() {
                    statements.push(self.program.statements.push(Stmt::Declare(variable)));
                }
            }
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    /// static-assertion = "_Static_assert" "(" expr ("," string)? ")" ";"
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        self.expect(Kind::LeftParen)?;
        let (value, span) = self.integer_constant()?;
        let message = if self.eat(Kind::Comma) { self.string_bytes() } else { Vec::new() };
        self.expect(Kind::RightParen)?;
        if value == 0 {
            return self.fail(span, format!("static assertion failed: {}", String::from_utf8_lossy(&message)));
        }
        self.expect(Kind::Semicolon)
    }

    fn typedef(&mut self, declarator: &Declarator) -> Result<()> {
        let (name, mut ty) = (self.declared_object(declarator)?, declarator.ty);
        ty.qualifiers.align = declarator.attributes.align.map(|align| align.ilog2() as u8).or(ty.qualifiers.align);
        if let Type::Record(record) = ty.ty {
            self.program.types.records[record].name.get_or_insert(name.name);
        }
        self.declare(name, Binding::Typedef(ty))
    }

    fn variable(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Result<VariableId> {
        let (name, span) = (self.declared_object(declarator)?, declarator.span);
        if specifiers.kernel || specifiers.inline {
            return self.fail(span, "only a function can be `kernel` or `inline`");
        }
        let mut ty = declarator.ty;
        let inferred =
            if specifiers.inferred { Some(self.expect(Kind::Equal).and_then(|()| self.value())?) } else { None };
        ty.ty = inferred.map_or(ty.ty, |value| self.type_of(value));

        let is_linked = self.function.is_none() || specifiers.storage == Some(Storage::Extern);
        let is_static = is_linked || specifiers.storage == Some(Storage::Static);
        let space = match ty.qualifiers.space {
            _ if is_static && ty.ty == Type::Sampler => Space::Constant,
            Some(space) => space,
            // Before 2.0 the standard wants `constant` spelled out, but drivers in use infer it.
            None if is_static && self.options.version < Version::V2_0 && ty.is(Modifiers::CONST) => Space::Constant,
            None if is_static => Space::Global,
            None => Space::Private,
        };
        let mut variable = Variable::new(name.name, span, ty.in_space(space));
        variable.align = declarator.attributes.align;
        variable.is_exported = is_linked && specifiers.storage != Some(Storage::Static);
        variable.contents = match specifiers.storage {
            Some(Storage::Extern) => Contents::Imported,
            _ if space == Space::Private => Contents::Automatic(None),
            _ => Contents::Tentative,
        };
        let id = if is_linked { self.linked_variable(name, variable)? } else { self.program.variables.push(variable) };
        self.declare(name, Binding::Variable(id))?;
        self.check_variable(ty.ty, space, is_static, span)?;

        if let Some(value) = inferred {
            self.set_initializer(id, [(0, value)].into())?;
        } else if self.eat(Kind::Equal) {
            if space == Space::Local {
                return self.fail(span, "a `local` variable cannot have an initialiser");
            }
            self.initialize_variable(id)?;
        } else if specifiers.storage != Some(Storage::Extern) {
            if space == Space::Constant && self.function.is_some() {
                return self.fail(span, "a `constant` variable needs an initialiser");
            }
            self.check_size(id)?;
        }
        Ok(id)
    }

    /// Merges a declaration with any earlier one of the same object.
    fn linked_variable(&mut self, name: Token, new: Variable) -> Result<VariableId> {
        let Binding::Variable(id) = self.linked.get(name.name) else {
            let id = self.program.variables.push(new);
            self.linked.declare(name.name, Binding::Variable(id));
            return Ok(id);
        };
        let initializes = self.at(Kind::Equal);
        let (old, arrays) = (&mut self.program.variables[id], &self.program.types.arrays);
        let agree = match (old.ty.ty, new.ty.ty) {
            (Type::Array(a), Type::Array(b)) if arrays[a].length.is_none() || arrays[b].length.is_none() => {
                old.ty.ty = Type::Array(if arrays[a].length.is_some() { a } else { b });
                arrays[a].element == arrays[b].element
            }
            (a, b) => a == b,
        };
        let earlier = Some(old.span);
        if !agree || old.ty.space() != new.ty.space() {
            return self.conflict(name, "is declared again with another type", earlier);
        }
        match old.contents {
            Contents::Imported => old.contents = new.contents,
            Contents::Initialized(_) if initializes => return self.conflict(name, "is defined twice", earlier),
            _ => {}
        }
        Ok(id)
    }

    /// The rules of OpenCL C 6.7 on what may live where.
    fn check_variable(&mut self, ty: Type, space: Space, is_static: bool, span: Span) -> Result<()> {
        let in_kernel = self.in_library || self.function.as_ref().is_some_and(|function| function.is_kernel);
        let complaint = match (self.program.types.innermost(ty), space) {
            (Type::Image(..), _) if !self.in_library => "an image can only be a parameter",
            (Type::Event, _) if space != Space::Private => "an `event_t` must be private",
            (_, Space::Generic) => "a variable cannot be in the generic address space",
            (_, Space::Private | Space::Local) if is_static => "a static variable must be `constant` or `global`",
            (_, Space::Global) if !is_static => "a variable in a function cannot be `global` unless it is `static`",
            (_, Space::Global) if self.options.version < Version::V2_0 => {
                "a static variable must be `constant` before OpenCL C 2.0; try -cl-std=CL3.0"
            }
            (_, Space::Local) if !in_kernel => "only a kernel can declare a `local` variable",
            _ => return Ok(()),
        };
        self.fail(span, complaint)
    }

    fn check_size(&mut self, id: VariableId) -> Result<()> {
        let Variable { ty, span, .. } = self.program.variables[id];
        if self.layout(ty, span)?.size > limits::VARIABLE_BYTES {
            return self.fail(span, format!("this variable is over the limit of {} bytes", limits::VARIABLE_BYTES));
        }
        Ok(())
    }

    fn initialize_variable(&mut self, id: VariableId) -> Result<()> {
        let mut ty = self.program.variables[id].ty.ty;
        let was_static = self.swap_static_context(!self.program.variables[id].is_automatic());
        let initializer = self.initializer(&mut ty);
        self.swap_static_context(was_static);
        self.program.variables[id].ty.ty = ty;
        self.set_initializer(id, initializer?)
    }

    fn set_initializer(&mut self, id: VariableId, initializer: crate::tree::Initializer) -> Result<()> {
        self.check_size(id)?;
        let ty = self.program.variables[id].ty;
        if let [(_, value)] = initializer[..]
            && ty.is_immutable()
            && self.type_of(value) == ty.ty
            && self.program.is_constant(value)
        {
            self.program.variables[id].value = Some(value);
        }
        self.program.variables[id].contents = if self.program.variables[id].is_automatic() {
            Contents::Automatic(Some(initializer))
        } else {
            match self.program.data(&initializer) {
                Ok(data) => Contents::Initialized(data),
                Err(part) => {
                    return self.fail(self.program[part].span, "a static variable's initialiser must be constant");
                }
            }
        };
        Ok(())
    }

    /// Says whether the initialiser of a static variable is being read. Returns what held before.
    fn swap_static_context(&mut self, is_static: bool) -> bool {
        let flag = self.function.as_mut().map(|function| &mut function.in_static_initializer);
        flag.is_none_or(|flag| std::mem::replace(flag, is_static))
    }

    /// compound-literal = "(" type-name ")" "{" ... "}"
    pub(super) fn compound_literal(&mut self, ty: Qualified, start: Span) -> Result<ExprId> {
        let is_static = self.function.as_ref().is_none_or(|function| function.in_static_initializer);
        let space = if is_static { ty.qualifiers.space.unwrap_or(Space::Constant) } else { Space::Private };
        let mut variable = Variable::new(Name::default(), start, ty.in_space(space));
        if is_static {
            variable.contents = Contents::Tentative;
        }
        let id = self.program.variables.push(variable);
        self.initialize_variable(id)?;
        let kind = if is_static { ExprKind::Variable(id) } else { ExprKind::Literal(id) };
        Ok(self.add(kind, self.program.variables[id].ty, self.since(start)))
    }
}
