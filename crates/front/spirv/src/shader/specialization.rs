//! Specialisation constants, and the array lengths and group sizes that depend on them.

use cruller_ir::shader::{Formula, Mode, Qualifier};
use cruller_ir::{ArrayType, Constant, Global, Op, Scalar, Space, Type};
use cruller_spirv_tables::{Opcode, op_from_spirv};
use spirv::{BuiltIn, Decoration, Op as S};

use crate::Result;
use crate::reader::{Reader, Symbol, scalar_bits};
use crate::values::TURNED;
use crate::words::{Id, Instruction};

/// The most operands in the formula for an array's length.
const MOST_TERMS: u32 = 1024;
const MOST_FORMULAS: usize = 1024;

impl<'a> Reader<'a, '_> {
    pub fn specialization(&mut self, instruction: &Instruction<'a>) -> Result<Symbol<'a>> {
        let [ty, id] = instruction.operands.first()?;
        if !self.index.has((id, None), Decoration::SpecId) {
            return Ok(Symbol::Constant(*instruction));
        }
        let ty @ Type::Number(scalar, 1) = self.ty(ty)? else { refuse!("a specialisation constant must be a scalar") };
        let global = Global {
            name: self.own_name((id, None), "constant"),
            initializer: scalar_bits(instruction).map(|bits| Constant::Scalar(bits & scalar.mask())),
            qualifiers: self.qualifiers((id, None), ty)?,
            ty: self.module.types.reference(ty, Space::Constant),
            ..Global::default()
        };
        Ok(Symbol::Specialization(self.module.globals.push(global)))
    }

    /// The type of an array, and its length or else zero.
    pub fn shader_array(&mut self, element: Type, length: Option<Id>) -> Result<(Type, Option<u32>)> {
        if matches!(element, Type::Void | Type::Ref(_)) {
            refuse!("there are no arrays of this type");
        }
        let mut array = ArrayType { element, length: None, formula: None };
        match length.map(|length| self.formula(length, &mut { MOST_TERMS })).transpose()? {
            None => {}
            Some((Formula::Literal(_, count), _)) => {
                array.length =
                    Some(i32::try_from(count).ok().filter(|&it| it > 0).ok_or("the length is out of range")? as u32);
            }
            Some((formula, _)) => {
                let lengths = &mut self.shader().lengths;
                let index = lengths.iter().position(|known| *known == formula).unwrap_or_else(|| {
                    lengths.push(formula);
                    lengths.len() - 1
                });
                if index == MOST_FORMULAS {
                    refuse!("the specialised lengths are over the limit of {MOST_FORMULAS}");
                }
                array.formula = Some(index as u16);
            }
        }
        Ok((self.module.types.intern_array(array), array.length.or(Some(0))))
    }

    fn formula(&self, id: Id, terms: &mut u32) -> Result<(Formula, Scalar)> {
        *terms = terms.checked_sub(1).ok_or_else(|| format!("the length is over the limit of {MOST_TERMS} terms"))?;
        let Some((symbol, ty)) = self.symbols.get(&id) else { refuse!("%{id} is not a constant") };
        let Type::Number(scalar, 1) = self.ty(*ty)? else { refuse!("%{id} is not a scalar") };
        let constant = match symbol {
            Symbol::Specialization(global)
                if let Some(number) = self.module[*global].qualifiers.value(Qualifier::ConstantId) =>
            {
                return Ok((Formula::Constant(number), scalar));
            }
            Symbol::Constant(constant) if constant.op == S::SpecConstantOp => constant,
            _ => return Ok((Formula::Literal(scalar, self.literal(id)? & scalar.mask()), scalar)),
        };
        let (code, operands) = (constant.operands.word(2, S::from_u32)?, &constant.operands.0[3..]);
        if let (S::CompositeExtract, &[whole, index]) = (code, operands)
            && let Some((Symbol::Constant(whole @ Instruction { op: S::SpecConstantComposite, .. }), _)) =
                self.symbols.get(&whole)
        {
            return self.formula(whole.operands.at(2 + index as usize)?, terms);
        }
        let mut operands: Vec<(Formula, Scalar)> =
            operands.iter().map(|&it| self.formula(it, terms)).collect::<Result<_>>()?;
        let op = match (code, op_from_spirv(Opcode::Core(code)), TURNED.iter().find(|row| row.0 == code)) {
            (S::Select, ..) if operands.len() == 3 => Op::Select,
            (S::SMod, ..) => Op::SRem,
            (_, Some((op, _)), _) => op,
            (_, _, Some(&(_, op, true, false))) => {
                operands.reverse();
                op
            }
            _ => refuse!("Op{code:?} is not supported in an array's length"),
        };
        let Some(signature) = op.signature() else {
            return Ok((Formula::Apply(op, scalar, operands.into_iter().map(|it| it.0).collect()), scalar));
        };
        if operands.len() != signature.operands {
            refuse!("Op{code:?} has the wrong number of operands");
        }
        let common = if signature.yields == cruller_ir::Yields::Same { scalar } else { operands[0].1 };
        let cast =
            |(formula, from)| if from == common { formula } else { Formula::Apply(Op::Bitcast, common, vec![formula]) };
        Ok((Formula::Apply(op, scalar, operands.into_iter().map(cast).collect()), scalar))
    }

    pub(super) fn set_group_size(&mut self, sizes: [Id; 3]) -> Result<()> {
        for (axis, size) in sizes.into_iter().enumerate() {
            let default = self.literal(size)? as u32;
            self.shader().modes.set(Mode::LOCAL_SIZE[axis], default);
            if let Some(number) = self.index.number((size, None), Decoration::SpecId) {
                self.shader().modes.set(Mode::LOCAL_SIZE_ID[axis], number);
            }
        }
        Ok(())
    }

    /// A constant that is marked as the group's size overrides the execution modes.
    pub(super) fn read_group_size(&mut self) -> Result<()> {
        for constant in
            self.index.declarations.iter().filter(|it| matches!(it.op, S::ConstantComposite | S::SpecConstantComposite))
        {
            let ([_, id], sizes) = constant.operands.take()?;
            if self.index.number((id, None), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                self.set_group_size(sizes.first()?).map_err(|error| constant.blame(error))?;
            }
        }
        Ok(())
    }
}
