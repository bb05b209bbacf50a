//! Assignment, `++` and `--`, and what may be written to.

use cruller_ir::shader::{Qualifier, Stage};
use cruller_ir::{Space, Type};
use cruller_syntax::{Kind as Token, Span};

use super::{Checked, Checker};
use crate::language::feature::GLSL_120;
use crate::tree::{ExprId, Kind, has_repeats};
use crate::types::{Holds, scalar_of};

impl Checker<'_> {
    /// `place = value`, or with an operator `place += value` and its like.
    pub fn assign(&mut self, place: ExprId, operator: Option<Token>, value: ExprId, at: Span) -> Checked<ExprId> {
        self.check_writable(place)?;
        let ty = self.ty(place);
        let Some(operator) = operator else {
            if matches!(ty, Type::Array(_)) || self.language.is_es() && self.program.types.holds(ty, Holds::ARRAY) {
                self.require(GLSL_120, at, "assigning an array")?;
            }
            let value = self.coerce(value, ty, "the assigned value")?;
            return self.store(place, value);
        };
        let result = self.binary(operator, place, value, at)?;
        let given = self.ty(result);
        ensure!(
            self,
            given == ty,
            at,
            "this gives `{}`, which cannot be stored in `{}`",
            self.spell(given),
            self.spell(ty)
        );
        let store = self.store(place, result)?;
        if self.program[value].is_harmless {
            return Ok(store);
        }
        // As drivers do, read the place after whatever the right side does to it.
        let address = self.address(place)?;
        self.after(&[address, value], store)
    }

    pub(super) fn store(&mut self, place: ExprId, value: ExprId) -> Checked<ExprId> {
        self.add(Kind::Assign, self.ty(place), &[place, value], self.span(place).to(self.span(value)))
    }

    pub fn increment(&mut self, operator: Token, place: ExprId, is_postfix: bool, at: Span) -> Checked<ExprId> {
        let ty = self.ty(place);
        let Some(scalar) = scalar_of(ty).filter(|_| !ty.is_bool()) else {
            bail!(self, at, "`{}` does not apply to `{}`", operator.punctuation().unwrap_or(""), self.spell(ty))
        };
        let one = self.number(scalar.into(), 1, at);
        let store =
            self.assign(place, Some(if operator == Token::PlusPlus { Token::Plus } else { Token::Minus }), one, at)?;
        if is_postfix { self.after(&[store], place) } else { Ok(store) }
    }

    /// Also records that the variable is written.
    pub(super) fn check_writable(&mut self, place: ExprId) -> Checked<()> {
        let (ty, span) = (self.ty(place), self.span(place));
        let Some(id) = self.program.root(place) else {
            bail!(self, span, "this is a value, which cannot be written to")
        };
        let variable = &self.program[id];
        let objection = match variable.space {
            _ if variable.is_const => Some("a constant"),
            Space::Input => Some("an input"),
            Space::Constant | Space::PushConstant => Some("a uniform"),
            _ if self.program.types.holds(ty, Holds::OPAQUE) => Some("a handle"),
            _ if self.program.types.is_unsized(ty) => Some("an array that has no length"),
            Space::Global if self.program.is_qualified(place, Qualifier::ReadOnly) => Some("`readonly` memory"),
            Space::Output if self.language.stage == Stage::TessControl && self.is_per_vertex(variable) => {
                (!self.is_own_vertex(place)).then_some("an output vertex whose index is not `gl_InvocationID`")
            }
            _ => None,
        };
        let repeats = |part| self.program.swizzle(part).is_some_and(has_repeats);
        let objection =
            objection.or(self.program.path(place).any(repeats).then_some("a swizzle that repeats a component"));
        if let Some(objection) = objection {
            bail!(self, span, "{objection} cannot be written to");
        }
        self.program.variables[id].is_written = true;
        self.note_built_in_write(place);
        Ok(())
    }

    fn is_own_vertex(&self, place: ExprId) -> bool {
        let vertex = self.program.path(place).take_while(|&part| self.program[part].depth > 0).last();
        vertex.is_some_and(|vertex| {
            let index = self.program[vertex].args[1];
            matches!(self.program[index].kind, Kind::Variable(id) if self.text(self.program[id].name) == "gl_InvocationID")
        })
    }

    /// An unnamed variable for the rest of the statement.
    pub(super) fn temporary(&mut self, ty: Type, span: Span) -> ExprId {
        self.leaf(Kind::Temporary, ty, None, span)
    }
}
