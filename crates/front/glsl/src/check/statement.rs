//! The expressions that statements hold.

use cruller_ir::Type;
use cruller_syntax::Span;

use super::{Checked, Checker};
use crate::language::feature::{PACK_420, RANKED_CONVERSIONS};
use crate::tree::{Block, Certainty, ExprId, FunctionId, Precision, Statement};

impl Checker<'_> {
    pub fn check_condition(&mut self, condition: ExprId) -> Checked<()> {
        self.coerce(condition, Type::BOOL, "a condition").map(drop)
    }

    pub fn check_selector(&mut self, selector: ExprId) -> Checked<()> {
        let ty = self.ty(selector);
        let is_integer = ty.is_int() && !ty.is_vector();
        ensure!(self, is_integer, self.span(selector), "`switch` takes an integer, not `{}`", self.spell(ty));
        self.check_readable(selector)
    }

    /// The value of an expression that must be a constant integer. `what` is the subject of any complaint.
    pub fn constant_integer(&mut self, expr: ExprId, what: &str) -> Checked<i64> {
        let is_settled =
            self.program[expr].constant.is_some_and(|constant| constant.certainty != Certainty::Application);
        match self.program.integer(expr) {
            Some(value) if is_settled => Ok(value),
            Some(_) => bail!(self, self.span(expr), "{what} cannot depend on a specialisation constant"),
            None => bail!(self, self.span(expr), "{what} must be a constant integer"),
        }
    }

    /// The bits that a `case` matches.
    pub fn case_value(&mut self, selector: ExprId, label: ExprId) -> Checked<u64> {
        let value = self.constant_integer(label, "a `case` label")?;
        let ty = self.ty(selector);
        let suits = ty == self.ty(label) || self.language.has(RANKED_CONVERSIONS);
        ensure!(self, suits, self.span(label), "this label must be `{}`, as the selector is", self.spell(ty));
        Ok(value.cast_unsigned() & ty.scalar().map_or(0, |scalar| scalar.mask()))
    }

    pub fn return_value(&mut self, function: FunctionId, value: Option<ExprId>, span: Span) -> Checked<Option<ExprId>> {
        let signature = &self.program.functions[function].signature;
        let (ty, precision) = (signature.result, Precision::of(&signature.qualifiers));
        let Some(value) = value else {
            ensure!(self, ty == Type::Void, span, "this function must return `{}`", self.spell(ty));
            return Ok(None);
        };
        ensure!(self, ty != Type::Void, self.span(value), "a `void` function cannot return a value");
        let converted = self.coerce(value, ty, "the returned value")?;
        if converted != value {
            self.require(PACK_420, self.span(value), "converting a returned value")?;
        }
        if self.language.is_es() {
            self.hand_down(converted, precision);
        }
        self.program.functions[function].returns.push(converted);
        Ok(Some(converted))
    }

    /// Moves declarations to `before`, and turns their initialisers into assignments.
    pub fn hoist(&mut self, declarations: Block, before: &mut Block, assignments: &mut Vec<ExprId>) -> Checked<()> {
        for declaration in declarations {
            let Statement::Declare(variable, value) = declaration else {
                assignments.extend(if let Statement::Expression(store) = declaration { Some(store) } else { None });
                continue;
            };
            before.push(Statement::Declare(variable, None));
            assignments.extend(value.map(|value| self.initialize_by_store(variable, value)).transpose()?);
        }
        Ok(())
    }
}
