//! Declarations of variables and structures.

use cruller_ir::shader::{Opaque, Qualifier, QualifierKind, Qualifiers, Stage, is_built_in};
use cruller_ir::{Space, Type};
use cruller_syntax::{Name, Span};
use rustc_hash::FxHashSet;

use super::qualifier::{Role, Site};
use super::scope::Symbol;
use super::{Checked, Checker, Declarator, Specifiers};
use crate::language::feature::{
    DEPRECATED, DESKTOP, GLSL_120, IN_OUT, NONUNIFORM, PACK_420, VARYING_LOCATIONS, desktop,
};
use crate::language::keyword::Storage;
use crate::language::{NEVER, Stages, any_of};
use crate::tree::{Block, ExprId, Kind, Precision, Statement, Variable, VariableId};
use crate::types::{Field, Holds};

impl Checker<'_> {
    /// The space that a storage qualifier stands for.
    pub(super) fn space(&mut self, specifiers: &Specifiers) -> Checked<Space> {
        let (Some(storage), span) = (specifiers.storage, specifiers.span) else { return Ok(Space::Private) };
        ensure!(self, self.scopes.is_global(), span, "`{storage}` does not apply inside a function");
        ensure!(self, !specifiers.is_const, span, "`const` and `{storage}` do not go together");
        let (stages, space) = match storage {
            Storage::In => (Stages::COMPUTE.complement(), Space::Input),
            Storage::Out => (Stages::COMPUTE.complement(), Space::Output),
            Storage::InOut => bail!(self, span, "only a parameter can be `inout`"),
            Storage::Attribute => (Stages::VERTEX, Space::Input),
            Storage::Varying if self.language.stage == Stage::Vertex => (Stages::VERTEX, Space::Output),
            Storage::Varying => (Stages::FRAGMENT, Space::Input),
            Storage::Uniform if specifiers.qualifiers.has(Qualifier::PushConstant) => {
                (Stages::all(), Space::PushConstant)
            }
            Storage::Uniform => (Stages::all(), Space::Constant),
            Storage::Buffer => (Stages::all(), Space::Global),
            Storage::Shared => (Stages::COMPUTE, Space::Local),
        };
        ensure!(
            self,
            self.language.is_in(stages),
            span,
            "a {} shader has no `{storage}` variables",
            self.language.stage_name()
        );
        match storage {
            Storage::In | Storage::Out => self.require(IN_OUT, span, "`in` or `out` on a global")?,
            Storage::Attribute | Storage::Varying => {
                self.require(DEPRECATED, span, "this storage qualifier")?;
                use Qualifier::{Flat, Location, NoPerspective, Sample, Smooth};
                let location = Some(Location).filter(|_| !self.language.has(VARYING_LOCATIONS));
                let word = [Smooth, Flat, NoPerspective, Sample]
                    .into_iter()
                    .chain(location)
                    .find(|&word| specifiers.qualifiers.has(word));
                ensure!(self, word.is_none(), span, "this qualifier needs `in` or `out` in place of `{storage}`");
            }
            _ => {}
        }
        Ok(space)
    }

    pub fn declare_variable(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
        initializer: Option<ExprId>,
        out: &mut Block,
    ) -> Checked<()> {
        let Declarator { name, span, mut ty } = declarator;
        let mut space = self.space(specifiers)?;
        if is_built_in(self.text(name)) && initializer.is_none() && self.scopes.is_global() {
            return self.redeclare_built_in(specifiers, declarator, space);
        }
        let role = if specifiers.is_const { Role::Constant } else { Role::Variable };
        let qualifiers = self.qualifiers(specifiers, Site::new(role, space, ty), span)?;
        ty = initializer.map_or(ty, |value| self.complete(ty, self.ty(value)));
        self.check_variable_type(specifiers, Declarator { ty, ..declarator }, space)?;
        if let Some((Symbol::Variable(id), _)) = self.scopes.declared_here(name)
            && self.program[id].space == space
            && !specifiers.is_const
            && self.lengthens(id, ty)
        {
            self.lengthen(id, ty, span)?;
            return initializer.map_or(Ok(()), |value| self.initialize_late(id, value, out));
        }
        if qualifiers.has(Qualifier::ConstantId) {
            space = Space::Constant;
        }
        let mut variable = self.new_variable(Declarator { ty, ..declarator }, space, qualifiers);
        variable.is_const = specifiers.is_const;
        variable.initializer = initializer.map(|value| self.initial_value(&variable, value)).transpose()?;
        ensure!(self, !variable.is_const || initializer.is_some(), span, "a constant needs a value");
        match space {
            Space::Input | Space::Output => self.check_varying(&mut variable, specifiers.storage)?,
            Space::Constant => self.check_uniform(&mut variable)?,
            _ => {}
        }
        let (value, is_global, is_const) = (variable.initializer, variable.is_global, variable.is_const);
        let id = self.program.variables.push(variable);
        self.bind(name, Symbol::Variable(id), span)?;
        if specifiers.is_nonuniform || value.is_some_and(|value| self.marks.exprs.contains(value)) {
            self.marks.variables.insert(id);
        }
        let is_fixed = value.is_some_and(|value| self.program.fixed(value).is_some());
        match value {
            _ if is_fixed && (is_global || is_const) => {}
            Some(value) if is_global && space == Space::Private => {
                out.push(Statement::Expression(self.initialize_by_store(id, value)?))
            }
            _ if is_global => {}
            _ => out.push(Statement::Declare(id, value)),
        }
        Ok(())
    }

    pub(super) fn new_variable(&self, declarator: Declarator, space: Space, qualifiers: Qualifiers) -> Variable {
        let precision = if self.language.is_es() { Precision::of(&qualifiers) } else { Precision::None };
        let Declarator { name, span, ty } = declarator;
        Variable { precision, is_global: self.scopes.is_global(), ..Variable::new(name, span, ty, space, qualifiers) }
    }

    fn check_variable_type(
        &mut self,
        specifiers: &Specifiers,
        Declarator { span, ty, .. }: Declarator,
        space: Space,
    ) -> Checked<()> {
        ensure!(self, ty != Type::Void, span, "a variable cannot be `void`");
        ensure!(self, !matches!(space, Space::Global | Space::PushConstant), span, "this must be a member of a block");
        let types = &self.program.types;
        let (holds, element) = (types.facts(ty).holds, types.innermost(ty));
        let is_subroutine = matches!(element, Type::Opaque(Opaque::Subroutine(_)));
        let says_subroutine = specifiers.subroutine.as_ref().map(Vec::is_empty);
        ensure!(
            self,
            says_subroutine == is_subroutine.then_some(true),
            span,
            "write `subroutine uniform`, then a subroutine type"
        );
        ensure!(
            self,
            !holds.contains(Holds::OPAQUE) || space == Space::Constant,
            span,
            "`{}` must be `uniform`",
            self.spell(ty)
        );
        if holds.contains(Holds::UNSIZED) {
            self.check_inner_lengths(ty, span)?;
            if !self.is_arrayed(space, &specifiers.qualifiers) && !self.language.has(NONUNIFORM) {
                self.require(DESKTOP, span, "an array without a length")?;
            }
        }
        Ok(())
    }

    pub(super) fn check_inner_lengths(&mut self, ty: Type, span: Span) -> Checked<()> {
        let types = &self.program.types;
        let is_open = types
            .as_array(ty)
            .is_some_and(|array| matches!(array.element, Type::Array(_)) && types.holds(array.element, Holds::UNSIZED));
        ensure!(self, !is_open, span, "only the outermost length of an array can be left out");
        Ok(())
    }

    /// The initialiser of an array that was declared before, without a length.
    fn initialize_late(&mut self, id: VariableId, value: ExprId, out: &mut Block) -> Checked<()> {
        let value = self.initial_value(&self.program[id].clone(), value)?;
        if self.program[id].space == Space::Private {
            out.push(Statement::Expression(self.initialize_by_store(id, value)?));
        } else {
            self.program.variables[id].initializer = Some(value);
        }
        Ok(())
    }

    /// Assigns a variable its first value, even if it is `const`.
    pub(super) fn initialize_by_store(&mut self, id: VariableId, value: ExprId) -> Checked<ExprId> {
        self.program.variables[id].is_written = true;
        let Variable { ty, span, precision, .. } = self.program[id];
        let place = self.leaf(Kind::Variable(id), ty, None, span);
        self.program.exprs[place].precision = precision;
        self.store(place, value)
    }

    /// Whether a variable was declared without a length, and `ty` is an array that it can become.
    pub(super) fn lengthens(&self, id: VariableId, ty: Type) -> bool {
        let (types, old) = (&self.program.types, self.program[id].ty);
        types.is_unsized(old) && types.as_array(ty).is_some_and(|new| new.element == types.part(old, 0))
            || old == ty && self.program[id].qualifiers.has(Qualifier::ImplicitSize)
    }

    pub(super) fn lengthen(&mut self, id: VariableId, ty: Type, span: Span) -> Checked<()> {
        self.check_late_length(id, self.program.types.ir.part_count(ty).unwrap_or(u32::MAX), span)?;
        self.program.variables[id].ty = ty;
        Ok(())
    }

    fn initial_value(&mut self, variable: &Variable, value: ExprId) -> Checked<ExprId> {
        let span = self.span(value);
        let may_vary = match variable.space {
            Space::Private if variable.is_const => !variable.is_global && self.language.has(PACK_420),
            Space::Private => {
                let is_lifted = self.language.enables(any_of!(EXT_shader_non_constant_global_initializers));
                !variable.is_global || !self.language.is_es() || is_lifted
            }
            Space::Constant if variable.is_const => false,
            Space::Constant => self.require(desktop(120), span, "an initialiser on a uniform").map(|()| false)?,
            _ => bail!(self, span, "an input, an output or a `shared` variable cannot have an initialiser"),
        };
        if matches!(variable.ty, Type::Array(_)) {
            self.require(GLSL_120, span, "initialising an array")?;
        }
        ensure!(
            self,
            !self.program.types.holds(variable.ty, Holds::OPAQUE),
            span,
            "a handle cannot have an initialiser"
        );
        let value = self.coerce(value, variable.ty, "the initialiser")?;
        ensure!(
            self,
            may_vary || self.program[value].constant.is_some(),
            span,
            "this initialiser must be a constant expression"
        );
        self.hand_down(value, variable.precision);
        Ok(value)
    }

    /// `invariant name;` or `precise name;`
    pub fn requalify(&mut self, specifiers: &Specifiers, name: Name, span: Span) -> Checked<()> {
        let is_plain =
            specifiers.qualifiers.iter().all(|(word, _)| matches!(word, Qualifier::Invariant | Qualifier::Precise));
        self.refuse_storage(specifiers, "a declaration without a type")?;
        ensure!(self, is_plain, specifiers.span, "only `invariant` and `precise` can be added to a variable");
        let symbol = match self.scopes.declared_here(name) {
            None if self.scopes.is_global() => self.built_in(name, span)?,
            None if self.scopes.get(name).is_some() => {
                bail!(self, span, "this must be in the scope that declares `{}`", self.text(name))
            }
            declared => declared.map(|(symbol, _)| symbol),
        };
        let Some(Symbol::Variable(id) | Symbol::Member(id, _)) = symbol else {
            return Err(self.undeclared("a variable", name, span));
        };
        let is_member = matches!(symbol, Some(Symbol::Member(..)));
        let Variable { space, ty, is_used, .. } = self.program[id];
        ensure!(self, !is_used || is_member, span, "this must come before any use of `{}`", self.text(name));
        self.qualifiers(specifiers, Site::new(Role::Variable, space, Type::BOOL), span)?;
        let qualifiers = match (symbol, ty) {
            (Some(Symbol::Member(_, index)), Type::Struct(block)) => {
                &mut self.program.types.ir.structs[block].members[index as usize].qualifiers
            }
            _ => &mut self.program.variables[id].qualifiers,
        };
        qualifiers.extend(specifiers.qualifiers.iter());
        Ok(())
    }

    /// A declaration with a type and no name, such as that of a structure alone.
    pub fn declare_nothing(&mut self, specifiers: &Specifiers, ty: Type, span: Span) -> Checked<()> {
        let space = self.space(specifiers)?;
        if ty == Type::Opaque(Opaque::AtomicCounter) {
            let qualifiers = self.qualifiers(specifiers, Site::new(Role::Variable, space, ty), span)?;
            return self.set_counter_offset(&qualifiers, span);
        }
        let has_precision = specifiers.qualifiers.of_kind(QualifierKind::Precision).is_some();
        ensure!(self, !(has_precision && matches!(ty, Type::Struct(_))), span, "a structure has no precision");
        let is_open = self.program.types.holds(ty, Holds::UNSIZED) && self.language.since(NEVER, 300);
        ensure!(self, !is_open, span, "this array needs a length");
        Ok(())
    }

    pub fn declare_struct(
        &mut self,
        name: Option<(Name, Span)>,
        members: Vec<(Specifiers, Declarator)>,
        start: Span,
    ) -> Checked<Type> {
        ensure!(self, name.is_some() || !self.language.since(NEVER, 300), start, "a structure needs a name");
        let mut fields = Vec::with_capacity(members.len());
        for (specifiers, Declarator { name, span, ty }) in members {
            self.refuse_storage(&specifiers, "a member")?;
            self.check_name(name, span)?;
            let holds = self.program.types.facts(ty).holds;
            ensure!(self, !holds.contains(Holds::UNSIZED), span, "an array in a structure needs a length");
            ensure!(self, !holds.contains(Holds::COUNTER), span, "a structure cannot hold an atomic counter");
            let qualifiers = self.qualifiers(&specifiers, Site::new(Role::StructMember, Space::Private, ty), span)?;
            fields.push(Field { name, span, ty, qualifiers });
        }
        let ty = self.add_struct(name.map_or_else(Name::default, |(name, _)| name), &fields, start)?;
        let Some((name, span)) = name else { return Ok(ty) };
        let is_function = self.scopes.is_global() && self.overloads_named(name).next().is_some();
        ensure!(self, !is_function, span, "`{}` is already a function", self.text(name));
        self.bind(name, Symbol::Type(ty), span).map(|()| ty)
    }

    pub(super) fn add_struct(&mut self, name: Name, fields: &[Field], span: Span) -> Checked<Type> {
        let mut seen = FxHashSet::default();
        for field in fields {
            ensure!(self, field.ty != Type::Void, field.span, "a member cannot be `void`");
            ensure!(self, seen.insert(field.name), field.span, "there is already a member `{}`", self.text(field.name));
        }
        let ty = Type::Struct(self.program.types.add_struct(&self.context.names[name], fields, &self.context.names));
        self.check_size(ty, span).map(|()| ty)
    }
}
