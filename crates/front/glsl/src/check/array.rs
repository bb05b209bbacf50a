//! The lengths of arrays: written, taken from an initialiser, implied by the indices used, or left to the application.

use cruller_ir::shader::{BuiltIn, Formula, Mode, Qualifier};
use cruller_ir::{ArrayType, EntitySet, Op, Space, StructId, Type};
use cruller_syntax::Span;
use rustc_hash::FxHashMap;

use super::{Checked, Checker};
use crate::language::feature::{ARRAYS_OF_ARRAYS, NONUNIFORM};
use crate::limits::{self, MEMBERS};
use crate::tree::{Certainty, ExprId, Kind, VariableId};

/// An array that was declared with `[]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Open {
    Variable(VariableId),
    Member(StructId, u32),
}

#[derive(Default)]
pub struct Arrays {
    /// One more than the highest index that each has had.
    needed: FxHashMap<Open, u32>,
    /// Arrays of descriptors that are as long as the application makes them.
    unbounded: EntitySet<VariableId>,
}

impl Checker<'_> {
    /// `element[length]`
    pub fn array_of(&mut self, element: Type, length: Option<ExprId>, span: Span) -> Checked<Type> {
        ensure!(self, element != Type::Void, span, "an array cannot hold `void`");
        if matches!(element, Type::Array(_)) {
            self.require(ARRAYS_OF_ARRAYS, span, "an array of arrays")?;
        }
        let mut array = ArrayType { element, length: None, formula: None };
        match length.map(|length| (length, self.program[length].constant.map(|constant| constant.certainty))) {
            None => {}
            Some((length, Some(Certainty::Application))) => array.formula = Some(self.specialized_length(length)?),
            Some((length, _)) => {
                let value = self.constant_integer(length, "an array's length")?;
                let is_sequence = self.program[length].kind == Kind::Sequence && self.program[length].args.len() > 1;
                ensure!(
                    self,
                    !is_sequence || self.language.is_es(),
                    span,
                    "an array's length cannot use the comma operator"
                );
                ensure!(self, value > 0, span, "an array's length must be positive, not {value}");
                array.length = Some(value.try_into().unwrap_or(u32::MAX));
            }
        }
        let ty = self.program.types.ir.intern_array(array);
        self.check_size(ty, span).map(|()| ty)
    }

    pub(super) fn check_size(&mut self, ty: Type, span: Span) -> Checked<()> {
        let (facts, deepest, largest) = (self.program.types.facts(ty), limits::TYPE_DEPTH, limits::COMPONENTS);
        ensure!(self, facts.depth <= deepest, span, "this type is nested deeper than the limit of {deepest}");
        ensure!(self, facts.components <= largest, span, "this type is over the limit of {largest} scalars");
        ensure!(self, facts.members <= MEMBERS, span, "this type is over the limit of {MEMBERS} members");
        Ok(())
    }

    fn specialized_length(&mut self, length: ExprId) -> Checked<u16> {
        let span = self.span(length);
        ensure!(self, self.program.integer(length).is_some(), span, "an array's length must be an integer");
        let Some(formula) = self.formula(length, &mut { limits::FORMULA_OPERATIONS }) else {
            let limit = limits::FORMULA_OPERATIONS;
            bail!(self, span, "a specialised length may have only operators on scalars, and at most {limit}")
        };
        let lengths = &mut self.program.shader.lengths;
        let index = lengths.iter().position(|known| *known == formula).unwrap_or(lengths.len());
        if index == lengths.len() {
            lengths.push(formula);
        }
        ensure!(self, index < limits::FORMULAS, span, "there are more than {} specialised lengths", limits::FORMULAS);
        Ok(index as u16)
    }

    fn formula(&self, expr: ExprId, budget: &mut u32) -> Option<Formula> {
        let node = &self.program[expr];
        let Type::Number(scalar, 1) = node.ty else { return None };
        *budget = budget.checked_sub(1)?;
        let literal = Formula::Literal(scalar, self.program.scalars_of(expr)?[0]);
        match node.kind {
            _ if node.constant?.certainty != Certainty::Application => Some(literal),
            Kind::Variable(id) => match self.program[id].qualifiers.value(Qualifier::ConstantId) {
                Some(number) => Some(Formula::Constant(number)),
                None => self.formula(self.program[id].initializer?, budget),
            },
            Kind::Sequence => self.formula(*node.args.last()?, budget),
            Kind::Part => {
                let is_size =
                    BuiltIn::of(self.text(self.program[self.program.root(expr)?].name)) == Some(BuiltIn::WorkGroupSize);
                let axis =
                    Mode::LOCAL_SIZE_ID.get(self.program.fixed(node.args[1])?[0] as usize).filter(|_| is_size)?;
                Some(self.program.shader.modes.value(*axis).map_or(literal, Formula::Constant))
            }
            Kind::Op(op) if op.signature().is_some() || matches!(op, Op::Select | Op::Bitcast) => {
                let operands = node.args.iter().map(|&arg| self.formula(arg, budget)).collect::<Option<_>>()?;
                (!scalar.is_float()).then_some(Formula::Apply(op, scalar, operands))
            }
            _ => None,
        }
    }

    /// `declared` with the lengths that it leaves open taken from `given`.
    pub(super) fn complete(&mut self, declared: Type, given: Type) -> Type {
        let types = &self.program.types;
        let (Some(open), Some(known)) = (types.as_array(declared), types.as_array(given)) else { return declared };
        let lengths = if types.is_unsized(declared) { known } else { open };
        let element = self.complete(open.element, known.element);
        self.program.types.ir.intern_array(ArrayType { element, ..lengths })
    }

    /// Whether an array that has no length is as long as the application makes its buffer.
    pub(super) fn ends_buffer(&self, array: ExprId) -> bool {
        let is_last = |(id, index): (StructId, u32)| index as usize + 1 == self.program.types.ir[id].members.len();
        self.space_of(array) == Some(Space::Global) && self.program.member(array).is_some_and(is_last)
    }

    /// Lets an array of descriptors go without a length for good, if the language allows that.
    pub(super) fn leave_length_to_application(&mut self, array: ExprId) -> bool {
        let id = self.program.root(array).filter(|_| self.language.has(NONUNIFORM) && self.holds_descriptors(array));
        id.inspect(|&id| _ = self.arrays.unbounded.insert(id)).is_some()
    }

    /// Records a constant index, in case the array has no length yet.
    pub(super) fn note_index(&mut self, array: ExprId, index: u32, span: Span) -> Checked<()> {
        let ty = self.ty(array);
        if !self.program.types.is_unsized(ty) || self.ends_buffer(array) {
            return Ok(());
        }
        let open = match (self.program[array].kind, self.program.member(array)) {
            (Kind::Variable(variable), _) => Open::Variable(variable),
            (_, Some((id, member))) => Open::Member(id, member),
            _ => return Ok(()),
        };
        self.check_built_in_length(self.name_of(array).to_owned().as_str(), index + 1, span)?;
        let sized = self.program.types.ir.array(self.program.types.part(ty, 0), Some(index + 1));
        self.check_size(sized, span)?;
        let needed = self.arrays.needed.entry(open).or_default();
        *needed = (index + 1).max(*needed);
        Ok(())
    }

    /// The name of the variable or member that an expression is. Anything else has the empty one.
    pub(super) fn name_of(&self, expr: ExprId) -> &str {
        match (self.program[expr].kind, self.program.member(expr)) {
            (Kind::Variable(variable), _) => self.text(self.program[variable].name),
            (_, Some((id, index))) => &self.program.types.names[self.program.types.member(id, index).name],
            _ => "",
        }
    }

    /// Checks that an array that has been indexed already can be given this length.
    pub(super) fn check_late_length(&mut self, id: VariableId, length: u32, span: Span) -> Checked<()> {
        let needed = self.arrays.needed.get(&Open::Variable(id)).copied().unwrap_or(0);
        let name = self.text(self.program[id].name);
        ensure!(
            self,
            needed <= length,
            span,
            "`{name}` has had the index {}, so its length cannot be {length}",
            needed - 1
        );
        Ok(())
    }

    /// Makes each array that still has no length just long enough, unless it ends a buffer.
    pub(super) fn settle_arrays(&mut self) {
        let (types, needed) = (&mut self.program.types, &self.arrays.needed);
        let length = |open| needed.get(&open).copied().unwrap_or(1);
        for (id, variable) in self.program.variables.iter_mut() {
            if types.is_unsized(variable.ty) && !self.arrays.unbounded.contains(id) {
                types.settle_length(&mut variable.ty, &mut variable.qualifiers, length(Open::Variable(id)));
            }
            let (Type::Struct(block), true) = (types.innermost(variable.ty), variable.qualifiers.has(Qualifier::Block))
            else {
                continue;
            };
            let mut members = std::mem::take(&mut types.ir.structs[block].members);
            let count = members.len() as u32 - u32::from(variable.space == Space::Global);
            for (member, index) in members.iter_mut().zip(0..count) {
                if types.is_unsized(member.ty) {
                    types.settle_length(&mut member.ty, &mut member.qualifiers, length(Open::Member(block, index)));
                }
            }
            types.ir.structs[block].members = members;
        }
    }
}
