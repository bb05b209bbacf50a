//! Built-in variables, which are declared when a shader first names them, and what a shader may say again about them.

use cruller_ir::shader::{BuiltIn, Mode, Qualifier, Qualifiers, Stage, is_built_in};
use cruller_ir::{Space, Type};
use cruller_syntax::{Name, NameMap, Span};

use super::qualifier::{DEPTHS, Role, Site};
use super::scope::Symbol;
use super::{Checked, Checker, Declarator, Specifiers};
use crate::builtin::variables::{LIMITS, PER_FRAGMENT, PER_VERTEX, STRUCTURES, VARIABLES, Variables, limit, lists};
use crate::language::feature::*;
use crate::language::keyword::numeric_type;
use crate::language::{NEVER, Stages, any_of};
use crate::tree::{Certainty, ExprId, Variable, VariableId};
use crate::types::Field;

#[derive(Default)]
pub struct BuiltIns {
    symbols: NameMap<Option<Symbol>>,
    /// Whether the block of inputs, and that of outputs, was declared again, which hides the members left out.
    is_redeclared: [bool; 2],
    /// The first write to each built-in output.
    writes: Vec<(String, Span)>,
}

const COLORS: &str = "Color SecondaryColor FrontColor BackColor FrontSecondaryColor BackSecondaryColor";

impl Checker<'_> {
    /// What a name that no scope declares means. Gives an error for one that only another version or stage has.
    pub(super) fn built_in(&mut self, name: Name, span: Span) -> Checked<Option<Symbol>> {
        if !is_built_in(self.text(name)) || self.built_ins.symbols.get(name).is_some() {
            return Ok(self.built_ins.symbols.get(name));
        }
        let short = self.text(name)["gl_".len()..].to_owned();
        let variable = match &short[..] {
            "in" | "out" => self.vertex_array(name, if short == "in" { Space::Input } else { Space::Output }, span)?,
            "WorkGroupSize" if self.language.stage == Stage::Compute => Some(self.work_group_size(name, span)?),
            _ => self.listed_variable(name, &short, span)?,
        };
        let symbol = variable
            .map(|variable| Symbol::Variable(self.program.variables.push(Variable { is_global: true, ..variable })));
        self.built_ins.symbols.set(name, symbol);
        Ok(symbol)
    }

    fn space_in_stage(&self, row: &Variables) -> Option<Space> {
        match () {
            () if self.language.is_in(row.inputs) => Some(Space::Input),
            () if self.language.is_in(row.outputs) => Some(Space::Output),
            () => (row.inputs | row.outputs).is_empty().then_some(Space::Constant),
        }
    }

    fn listed_variable(&mut self, name: Name, short: &str, span: Span) -> Checked<Option<Variable>> {
        let mut objection = None;
        for row in PER_VERTEX.iter().chain(VARIABLES).filter(|row| lists(row.names, short)) {
            match self.space_in_stage(row) {
                Some(space) if self.language.has(row.feature) => {
                    let is_hidden = self.is_in_built_in_block(short, space)
                        && self.built_ins.is_redeclared[usize::from(space == Space::Output)];
                    ensure!(self, !is_hidden, span, "`gl_{short}` was left out when its block was declared again");
                    self.check_built_in_member(name, span)?;
                    let (ty, qualifiers) = self.read_declaration(row.declaration);
                    return Ok(Some(self.new_variable(Declarator { name, span, ty }, space, qualifiers)));
                }
                Some(_) => objection = Some(self.language.explain(row.feature)),
                None => {
                    objection = objection.or(Some(format!("does not exist in a {} shader", self.language.stage_name())))
                }
            }
        }
        if let Some(objection) = objection {
            bail!(self, span, "`gl_{short}` {objection}");
        }
        let Some(&(feature, values, _)) = LIMITS.iter().find(|row| lists(row.2, short)) else { return Ok(None) };
        ensure!(self, self.language.has(feature), span, "`gl_{short}` {}", self.language.explain(feature));
        let lanes: Vec<u64> = values.iter().map(|&value| value.cast_unsigned().into()).collect();
        Ok(Some(self.built_in_constant(name, Type::I32, &lanes, Certainty::Driver, span)))
    }

    fn built_in_constant(
        &mut self,
        name: Name,
        scalar: Type,
        lanes: &[u64],
        certainty: Certainty,
        span: Span,
    ) -> Variable {
        let ty = scalar.with_lanes(lanes.len() as u8);
        let value = self.literal(ty, lanes, span);
        self.program.exprs[value].constant.iter_mut().for_each(|constant| constant.certainty = certainty);
        let precision = if ty.is_vector() { Qualifier::HighP } else { Qualifier::MediumP };
        let qualifiers = self.language.is_es().then_some(precision).into_iter().collect();
        let variable = self.new_variable(Declarator { name, span, ty }, Space::Constant, qualifiers);
        Variable { is_const: true, initializer: Some(value), ..variable }
    }

    fn work_group_size(&mut self, name: Name, span: Span) -> Checked<Variable> {
        let is_specialized = self.program.shader.modes.first_of(&Mode::LOCAL_SIZE_ID).is_some();
        let Some(size) = self.local_size().or(is_specialized.then_some([1; 3])) else {
            bail!(self, span, "`gl_WorkGroupSize` must come after `layout(local_size_x = ...) in;`")
        };
        let certainty = if is_specialized { Certainty::Application } else { Certainty::Fixed };
        Ok(self.built_in_constant(name, Type::U32, &size.map(u64::from), certainty, span))
    }

    /// `gl_in` or `gl_out`, in a stage that has it.
    fn vertex_array(&mut self, name: Name, space: Space, span: Span) -> Checked<Option<Variable>> {
        let qualifiers = Qualifiers::from_iter([Qualifier::Block]);
        if !self.is_arrayed(space, &qualifiers) {
            return Ok(None);
        }
        let mut fields = Vec::new();
        let language = self.language;
        for row in PER_VERTEX.iter().filter(|row| language.has(row.feature)) {
            self.add_fields(row.declaration, "gl_", row.names, &mut fields);
        }
        let block = Type::Struct(self.program.types.add_struct("gl_PerVertex", &fields, &self.context.names));
        let ty = self.program.types.ir.array(block, None);
        let mut variable = self.new_variable(Declarator { name, span, ty }, space, qualifiers);
        self.size_per_vertex(&mut variable).map(|()| Some(variable))
    }

    fn add_fields(&mut self, declaration: &str, prefix: &str, names: &str, fields: &mut Vec<Field>) {
        let (ty, qualifiers) = self.read_declaration(declaration);
        for name in names.split(' ') {
            let name = self.context.names.intern(&format!("{prefix}{name}"));
            fields.push(Field { name, span: Span::default(), ty, qualifiers: qualifiers.clone() });
        }
    }

    /// Reads a declaration from the tables, such as `patch highp float[4]`.
    fn read_declaration(&mut self, declaration: &str) -> (Type, Qualifiers) {
        let (words, ty) = declaration.rsplit_once(' ').unwrap_or(("", declaration));
        let is_kept = |word: &Qualifier| *word == Qualifier::Patch || self.language.is_es();
        let qualifiers = words.split(' ').filter_map(Qualifier::from_name).filter(is_kept).collect();
        let (element, length) = ty
            .strip_suffix(']')
            .and_then(|ty| ty.split_once('['))
            .map_or((ty, None), |(element, length)| (element, Some(length)));
        let element = numeric_type(element).map(|(ty, _)| ty).or_else(|| {
            let name = self.context.names.intern(element);
            self.built_in_structure(name)
        });
        let element = element.expect("the table names a type");
        let length = length.map(|text| (!text.is_empty()).then(|| text.parse().unwrap_or_else(|_| limit(text))));
        (length.map_or(element, |length| self.program.types.ir.array(element, length)), qualifiers)
    }

    pub(super) fn built_in_structure(&mut self, name: Name) -> Option<Type> {
        let short = self.text(name).strip_prefix("gl_")?;
        if let Some(symbol) = self.built_ins.symbols.get(name) {
            return if let Symbol::Type(ty) = symbol { Some(ty) } else { None };
        }
        let (_, _, runs) = STRUCTURES.iter().find(|row| row.0 == short && self.language.has(row.1))?;
        let mut fields = Vec::new();
        runs.iter().for_each(|(declaration, names)| self.add_fields(declaration, "", names, &mut fields));
        let ty = Type::Struct(self.program.types.add_struct(&self.context.names[name], &fields, &self.context.names));
        self.built_ins.symbols.set(name, Some(Symbol::Type(ty)));
        Some(ty)
    }

    fn is_in_built_in_block(&self, short: &str, space: Space) -> bool {
        match self.language.stage {
            Stage::Fragment => space == Space::Input && lists(PER_FRAGMENT, short),
            _ => space == Space::Output && PER_VERTEX.iter().any(|row| lists(row.names, short)),
        }
    }

    /// In GLSL ES, the stages after the vertex shader have `gl_PointSize` only by an extension.
    pub(super) fn check_built_in_member(&mut self, name: Name, span: Span) -> Checked<()> {
        if !self.language.is_es() || self.language.is_in(Stages::VERTEX) || self.text(name) != "gl_PointSize" {
            return Ok(());
        }
        let extensions = match self.language.stage {
            Stage::Geometry => any_of!(EXT_geometry_point_size | OES_geometry_point_size),
            _ => any_of!(EXT_tessellation_point_size | OES_tessellation_point_size),
        };
        self.require(only_with(extensions), span, "here `gl_PointSize`")
    }

    /// Checks the length of a built-in array that the shader chooses.
    pub(super) fn check_built_in_length(&mut self, name: &str, length: u32, span: Span) -> Checked<()> {
        let most = match name {
            "gl_TexCoord" => "MaxTextureCoords",
            "gl_ClipDistance" => "MaxClipDistances",
            "gl_CullDistance" => "MaxCullDistances",
            _ => return Ok(()),
        };
        ensure!(self, length <= limit(most), span, "`{name}` cannot be longer than `gl_{most}`");
        Ok(())
    }

    /// A declaration of a single built-in variable, which gives it a length or further qualifiers.
    pub(super) fn redeclare_built_in(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
        space: Space,
    ) -> Checked<()> {
        let Declarator { name, span, ty } = declarator;
        let Some(Symbol::Variable(id)) = self.built_in(name, span)? else { return self.check_name(name, span) };
        let text = self.text(name).to_owned();
        let (old, built_in) = (&self.program[id], BuiltIn::of(&text));
        let is_resized = self.lengthens(id, ty);
        let feature = match built_in {
            _ if is_resized => ALWAYS,
            Some(BuiltIn::FragCoord) => FRAGMENT_COORDINATE_CONVENTIONS,
            Some(BuiltIn::FragDepth) => CONSERVATIVE_DEPTH,
            Some(BuiltIn::Position | BuiltIn::PointSize) if !self.language.since(150, NEVER) => VARYING_LOCATIONS,
            _ if lists(COLORS, &text["gl_".len()..]) => desktop(130),
            _ => bail!(self, span, "`{text}` cannot be declared again"),
        };
        let is_same = (is_resized || old.ty == ty) && old.space == space;
        ensure!(self, is_same, span, "this differs from the type or storage that `{text}` has");
        let site = Site { built_in, ..Site::new(Role::Variable, old.space, ty) };
        self.require(feature, span, "declaring this again")?;
        let mut qualifiers = self.qualifiers(specifiers, site, span)?;
        qualifiers.insert(Qualifier::Redeclared);
        if is_resized {
            self.check_built_in_length(&text, self.program.types.elements(ty), span)?;
            self.lengthen(id, ty, span)?;
        } else {
            self.check_repeated_redeclaration(id, &qualifiers, span)?;
        }
        self.program.variables[id].qualifiers.extend(qualifiers.iter());
        Ok(())
    }

    fn check_repeated_redeclaration(&mut self, id: VariableId, qualifiers: &Qualifiers, span: Span) -> Checked<()> {
        let (old, name) = (&self.program[id], self.text(self.program[id].name));
        if old.qualifiers.has(Qualifier::Redeclared) {
            ensure!(self, old.qualifiers == *qualifiers, span, "`{name}` was declared before with other qualifiers");
        } else {
            ensure!(self, !old.is_used, span, "this must come before any use of `{name}`");
        }
        let depths = DEPTHS.iter().filter(|&&depth| qualifiers.has(depth)).count();
        ensure!(self, depths <= 1, span, "`gl_FragDepth` takes only one layout qualifier");
        Ok(())
    }

    /// A declaration of `gl_PerVertex` or `gl_PerFragment`, which keeps only the members that it lists.
    pub(super) fn redeclare_block(&mut self, name: Name, mut block: Variable, fields: &[Field]) -> Checked<()> {
        let (span, space, is_fragment) = (block.span, block.space, self.language.stage == Stage::Fragment);
        let is_known = self.text(name) == if is_fragment { "gl_PerFragment" } else { "gl_PerVertex" };
        if !is_known || !matches!(space, Space::Input | Space::Output) {
            return self.check_name(name, span);
        }
        let expected = match space {
            _ if !self.is_arrayed(space, &Qualifiers::default()) => "",
            Space::Input => "gl_in",
            _ => "gl_out",
        };
        let described =
            if expected.is_empty() { "no instance name".into() } else { format!("the instance name `{expected}[]`") };
        let has_one_dimension = self.program.types.facts(block.ty).depth
            <= self.program.types.facts(self.program.types.innermost(block.ty)).depth + 1;
        ensure!(self, self.text(block.name) == expected && has_one_dimension, span, "this block takes {described}");
        for field in fields {
            self.check_redeclared_member(field, is_fragment)?;
        }
        let is_replaced = |it: &&Variable| {
            let short = self.text(it.name).strip_prefix("gl_");
            it.space == space
                && short.is_some_and(|short| it.name == block.name || self.is_in_built_in_block(short, space))
        };
        if let Some(earlier) = self.program.variables.values().find(is_replaced) {
            bail!(self, span, "this must come before any mention of `{}`", self.text(earlier.name));
        }
        self.built_ins.is_redeclared[usize::from(space == Space::Output)] = true;
        block.qualifiers.insert(Qualifier::Redeclared);
        let instance = block.name;
        let id = self.program.variables.push(block);
        if expected.is_empty() {
            for (field, index) in fields.iter().zip(0..) {
                self.built_ins.symbols.set(field.name, Some(Symbol::Member(id, index)));
            }
        } else {
            self.built_ins.symbols.set(instance, Some(Symbol::Variable(id)));
        }
        Ok(())
    }

    fn check_redeclared_member(&mut self, field: &Field, is_fragment: bool) -> Checked<()> {
        let text = self.text(field.name).to_owned();
        let short = text.strip_prefix("gl_").filter(|short| !is_fragment || lists(PER_FRAGMENT, short)).unwrap_or("");
        let others = if is_fragment { VARIABLES } else { &[] };
        let Some(row) =
            PER_VERTEX.iter().chain(others).find(|row| lists(row.names, short) && self.language.has(row.feature))
        else {
            bail!(self, field.span, "the built-in block has no member `{text}`")
        };
        let (ty, _) = self.read_declaration(row.declaration);
        ensure!(self, self.complete(ty, field.ty) == field.ty, field.span, "`{text}` must be `{}`", self.spell(ty));
        self.check_built_in_member(field.name, field.span)?;
        self.check_built_in_length(&text, self.program.types.elements(field.ty), field.span)
    }

    pub(super) fn note_built_in_write(&mut self, place: ExprId) {
        if self.space_of(place) != Some(Space::Output) {
            return;
        }
        let Some(name) = self.program.path(place).map(|part| self.name_of(part)).find(|name| is_built_in(name)) else {
            return;
        };
        if self.built_ins.writes.iter().all(|(known, _)| known != name) {
            self.built_ins.writes.push((name.into(), self.span(place)));
        }
    }

    /// Refuses writes to outputs that exclude each other.
    pub(super) fn check_built_in_uses(&mut self) -> Checked<()> {
        const EXCLUSIVE: [[&str; 2]; 3] = [
            ["gl_FragColor", "gl_FragData"],
            ["gl_ClipVertex", "gl_ClipDistance"],
            ["gl_ClipVertex", "gl_CullDistance"],
        ];
        let write = |name: &str| self.built_ins.writes.iter().find(|write| write.0 == name).map(|write| write.1);
        if let Some(([first, second], span)) =
            EXCLUSIVE.into_iter().find_map(|pair| Some((pair, write(pair[0]).and(write(pair[1]))?)))
        {
            bail!(self, span, "a shader cannot write both `{first}` and `{second}`");
        }
        let is_own_output =
            |it: &Variable| it.space == Space::Output && it.is_written && !is_built_in(self.text(it.name));
        if let Some(span) =
            EXCLUSIVE[0].into_iter().find_map(write).filter(|_| self.program.variables.values().any(is_own_output))
        {
            bail!(self, span, "a shader cannot write both this and outputs of its own");
        }
        Ok(())
    }
}
