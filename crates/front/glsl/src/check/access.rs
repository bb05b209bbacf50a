//! Names of variables, and their parts: members, swizzles, indices and `.length()`.

use cruller_ir::shader::{Intrinsic, Opaque, Qualifier, Stage, is_built_in};
use cruller_ir::{Op, Space, Type};
use cruller_syntax::{Diagnostic, Name, Span};
use smallvec::SmallVec;

use super::scope::Symbol;
use super::{Checked, Checker};
use crate::language::NEVER;
use crate::language::feature::{ALWAYS, BUFFER_BLOCKS, Feature, GLSL_120, GPU_SHADER5, NONUNIFORM, NOWHERE, PACK_420};
use crate::tree::{Certainty, Constant, ExprId, Exprs, Kind, Precision, VariableId, has_repeats};

const LANE_NAMES: [&str; 3] = ["xyzw", "rgba", "stpq"];

impl Checker<'_> {
    pub fn variable(&mut self, name: Name, span: Span) -> Checked<ExprId> {
        let symbol = match self.scopes.get(name) {
            None => self.built_in(name, span)?,
            declared => declared,
        };
        match symbol {
            Some(Symbol::Variable(variable)) => Ok(self.mention(variable, span)),
            Some(Symbol::Member(block, index)) => {
                let block = self.mention(block, span);
                self.part(block, index, span)
            }
            _ => Err(self.undeclared("a variable", name, span)),
        }
    }

    pub(super) fn mention(&mut self, id: VariableId, span: Span) -> ExprId {
        self.program.variables[id].is_used = true;
        let variable = &self.program[id];
        let value = variable.initializer.filter(|_| variable.is_const).and_then(|value| self.program[value].constant);
        let is_specialized = variable.qualifiers.has(Qualifier::ConstantId);
        let constant = value
            .map(|value| if is_specialized { Constant { certainty: Certainty::Application, ..value } } else { value });
        let (precision, is_harmless) = (variable.precision, variable.space != Space::Global);
        let expr = self.leaf(Kind::Variable(id), variable.ty, constant, span);
        let node = &mut self.program.exprs[expr];
        (node.precision, node.is_harmless) = (precision, is_harmless);
        if self.marks.variables.contains(id) {
            self.marks.exprs.insert(expr);
        }
        expr
    }

    pub(super) fn space_of(&self, expr: ExprId) -> Option<Space> {
        self.program.root(expr).map(|variable| self.program[variable].space)
    }

    /// A lane, column, element or member that is known to exist.
    pub(super) fn part(&mut self, whole: ExprId, index: u32, span: Span) -> Checked<ExprId> {
        let (ty, number) = (self.ty(whole), self.number(Type::I32, index, span));
        let part = self.add(Kind::Part, self.program.types.part(ty, index), &[whole, number], span)?;
        if let (Type::Struct(id), true) = (ty, self.language.is_es()) {
            self.program.exprs[part].precision = Precision::of(&self.program.types.member(id, index).qualifiers);
        }
        Ok(part)
    }

    /// Every column, element or member of a value, which is evaluated once.
    pub(super) fn parts(&mut self, whole: ExprId) -> Checked<Exprs> {
        let (whole, span) = (self.snapshot(whole)?, self.span(whole));
        (0..self.program.types.ir.part_count(self.ty(whole)).unwrap_or(0))
            .map(|index| self.part(whole, index, span))
            .collect()
    }

    /// These lanes of a scalar or vector.
    pub(super) fn lanes(&mut self, vector: ExprId, lanes: &[u8], span: Span) -> Checked<ExprId> {
        let is_whole = lanes.iter().copied().eq(0..self.ty(vector).lanes());
        if is_whole { Ok(vector) } else { self.swizzle(vector, lanes, span) }
    }

    /// As [`Self::lanes`], but `v.xyzw` stays a swizzle, since some rules tell it from `v`.
    fn swizzle(&mut self, vector: ExprId, lanes: &[u8], span: Span) -> Checked<ExprId> {
        let (ty, count) = (self.ty(vector), lanes.len() as u8);
        if !ty.is_vector() {
            return self.splat(vector, count);
        }
        if let Some(inner) = self.program.swizzle(vector) {
            if has_repeats(inner) {
                let value = self.snapshot(vector)?;
                return self.lanes(value, lanes, span);
            }
            let composed: SmallVec<[u8; 4]> = lanes.iter().map(|&lane| inner[usize::from(lane)]).collect();
            return self.lanes(self.program[vector].args[0], &composed, span);
        }
        if let &[lane] = lanes {
            return self.part(vector, lane.into(), span);
        }
        let padded = std::array::from_fn(|index| lanes.get(index).copied().unwrap_or(0));
        self.add(Kind::Swizzle(padded), ty.with_lanes(count), &[vector], span)
    }

    /// `operand.name`
    pub fn field(&mut self, operand: ExprId, name: Name, at: Span) -> Checked<ExprId> {
        let (ty, span) = (self.ty(operand), self.span(operand).to(at));
        match ty {
            Type::Struct(id) => match self.program.types.member_index(id, name) {
                Some(index) => self.check_built_in_member(name, at).and_then(|()| self.part(operand, index, span)),
                None => bail!(self, at, "`{}` has no member `{}`", self.spell(ty), self.text(name)),
            },
            Type::Number(..) => {
                if !ty.is_vector() {
                    self.require(PACK_420, at, "a swizzle of a scalar")?;
                }
                let lanes = self.read_swizzle(ty, name, at)?;
                self.swizzle(operand, &lanes, span)
            }
            _ => bail!(self, at, "`{}` has no members", self.spell(ty)),
        }
    }

    fn read_swizzle(&mut self, ty: Type, name: Name, span: Span) -> Checked<SmallVec<[u8; 4]>> {
        let text = self.text(name);
        let position = |set: &str, letter: u8| set.bytes().position(|known| known == letter);
        let set =
            LANE_NAMES.into_iter().find(|set| position(set, text.as_bytes()[0]).is_some()).unwrap_or(LANE_NAMES[0]);
        let set = &set[..ty.lanes().into()];
        let mut lanes = SmallVec::new();
        for letter in text.bytes() {
            let Some(lane) = position(set, letter) else {
                let message = format!("`{}` has no component `{}`", self.spell(ty), char::from(letter));
                return Err(self.report(Diagnostic::error(span, message).with_label(format!("choose from `{set}`"))));
            };
            lanes.push(lane as u8);
        }
        ensure!(self, lanes.len() <= 4, span, "a swizzle has at most four components");
        Ok(lanes)
    }

    /// `whole[index]`
    pub fn index(&mut self, whole: ExprId, index: ExprId, span: Span) -> Checked<ExprId> {
        let (ty, index_type, at) = (self.ty(whole), self.ty(index), self.span(index));
        let Some(element) = self.program.types.ir.part(ty, 0).filter(|_| !matches!(ty, Type::Struct(_))) else {
            bail!(self, span, "`{}` cannot be indexed", self.spell(ty))
        };
        let is_integer = index_type.is_int() && !index_type.is_vector();
        ensure!(self, is_integer, at, "an index must be an integer, not `{}`", self.spell(index_type));
        let is_specialized = self.program[index].constant.is_some_and(|it| it.certainty == Certainty::Application);
        match self.program.integer(index).filter(|_| !is_specialized) {
            Some(value) => {
                let count = self.program.types.ir.part_count(ty).unwrap_or(i32::MAX.cast_unsigned());
                ensure!(self, (0..count.into()).contains(&value), at, "`{}` has no index {value}", self.spell(ty));
                if ty.is_vector() {
                    return self.lanes(whole, &[value as u8], span);
                }
                self.note_index(whole, value as u32, at)?;
            }
            None if is_specialized && !self.program.types.is_unsized(ty) => {}
            None => self.check_dynamic_index(whole, at)?,
        }
        // An index into a swizzle becomes one into the vector, so that it can be assigned to.
        if let Some(lanes) = self.program.swizzle(whole).filter(|lanes| !has_repeats(lanes)) {
            let lanes: SmallVec<[u64; 4]> = lanes.iter().map(|&lane| lane.into()).collect();
            let table = self.literal(Type::I32.with_lanes(ty.lanes()), &lanes, span);
            let lane = self.add(Kind::Part, Type::I32, &[table, index], span)?;
            return self.add(Kind::Part, element, &[self.program[whole].args[0], lane], span);
        }
        let index = self.marked_index(whole, index)?;
        self.add(Kind::Part, element, &[whole, index], span)
    }

    fn check_dynamic_index(&mut self, whole: ExprId, span: Span) -> Checked<()> {
        if self.program.types.as_array(self.ty(whole)).is_none() {
            return Ok(());
        }
        if self.program.types.is_unsized(self.ty(whole)) {
            let is_known_later =
                self.ends_buffer(whole) || self.is_patch_output(whole) || self.leave_length_to_application(whole);
            ensure!(self, is_known_later, span, "an array that has no length yet takes only constant indices");
        }
        self.require(self.dynamic_indexing(whole), span, "an index into this array that is not constant")
    }

    fn is_patch_output(&self, array: ExprId) -> bool {
        let Kind::Variable(variable) = self.program[array].kind else { return false };
        self.language.stage == Stage::TessControl && self.is_per_vertex(&self.program[variable])
    }

    fn dynamic_indexing(&self, array: ExprId) -> Feature {
        let language = &self.language;
        if language.has(NONUNIFORM) && self.holds_descriptors(array) {
            return ALWAYS;
        }
        let unless_es = if language.is_es() { NOWHERE } else { GPU_SHADER5 };
        let root = self.program.root(array).map(|variable| &self.program[variable]);
        match (self.program.types.innermost(self.ty(array)), root) {
            (Type::Opaque(Opaque::Combined(_)), _) if language.since(130, 300) => GPU_SHADER5,
            (Type::Opaque(Opaque::Image(_)), _) if language.is_es() => NOWHERE,
            (ty, Some(root))
                if root.qualifiers.has(Qualifier::Block) && ty == self.program.types.innermost(root.ty) =>
            {
                match root.space {
                    Space::Constant => GPU_SHADER5,
                    Space::Global => unless_es,
                    _ => ALWAYS,
                }
            }
            (_, Some(root))
                if root.space == Space::Output && language.stage == Stage::Fragment && language.since(NEVER, 300) =>
            {
                if is_built_in(self.text(root.name)) {
                    ALWAYS
                } else {
                    NOWHERE
                }
            }
            _ => ALWAYS,
        }
    }

    /// `operand.length()`
    pub fn method(&mut self, operand: ExprId, name: Name, args: &[ExprId], at: Span) -> Checked<ExprId> {
        let (ty, span) = (self.ty(operand), self.span(operand).to(at));
        ensure!(self, self.text(name) == "length" && args.is_empty(), at, "the only method is `.length()`");
        match ty {
            Type::Array(_) => self.require(GLSL_120, at, "`.length()`")?,
            Type::Number(_, 2..) | Type::Matrix { .. } if self.language.since(NEVER, 310) => {}
            Type::Number(_, 2..) | Type::Matrix { .. } => {
                self.require(PACK_420, at, "`.length()` of a vector or matrix")?
            }
            _ => bail!(self, at, "`{}` has no length", self.spell(ty)),
        }
        if let Some(count) = self.program.types.ir.part_count(ty) {
            let length = self.number(Type::I32, count, span);
            // The operand is evaluated only for its effects, so the length of `a[i]` is a constant expression.
            return if self.program.has_effects(operand) { self.after(&[operand], length) } else { Ok(length) };
        }
        let is_per_vertex =
            matches!(self.program[operand].kind, Kind::Variable(id) if self.is_per_vertex(&self.program[id]));
        let is_measurable = !self.program.types.is_unsized(ty) || self.language.has(BUFFER_BLOCKS) && !is_per_vertex;
        ensure!(self, is_measurable && self.program.root(operand).is_some(), at, "this array has no length yet");
        let address = self.address(operand)?;
        self.op(Op::Intrinsic(Intrinsic::ArrayLength), Type::I32, &[address], span)
    }

    /// Evaluates the indices in a place, and refers to it.
    pub(super) fn address(&mut self, place: ExprId) -> Checked<ExprId> {
        self.add(Kind::Address, Type::Void, &[place], self.span(place))
    }
}
