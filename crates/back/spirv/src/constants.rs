//! Declares constants, and the formulas over specialisation constants that size arrays.

use cruller_ir::shader::Formula;
use cruller_ir::{Constant, Op, Scalar, Type};
use cruller_spirv_tables::{Kind, Opcode, op_to_spirv};
use spirv::{Decoration, Op as S};

use crate::sections::{Id, Ids, Subject};
use crate::writer::Writer;

impl Writer<'_> {
    /// A `uint`.
    pub fn word(&mut self, value: u32) -> Id {
        self.scalar(Scalar::U32, value.into())
    }

    pub fn scalar(&mut self, scalar: Scalar, bits: u64) -> Id {
        let ty = self.ty(scalar.into());
        match scalar {
            Scalar::Bool => self.fixed(if bits == 0 { S::ConstantFalse } else { S::ConstantTrue }, ty, &[]),
            _ => self.fixed(S::Constant, ty, &self.literal(scalar, bits)),
        }
    }

    /// The words of a number, as a constant or a case has them.
    pub fn literal(&self, scalar: Scalar, bits: u64) -> Ids {
        let bits = if self.is_signed(scalar) { scalar.signed(bits) as u64 } else { bits };
        Ids::from_slice(&[bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize])
    }

    /// The constant with these bits in every lane. Any other type is all zero.
    pub fn filled(&mut self, ty: Type, bits: u64) -> Id {
        match ty {
            Type::Number(scalar, 1) => self.scalar(scalar, bits),
            Type::Number(scalar, lanes) => {
                let lane = self.scalar(scalar, bits);
                self.composite(ty, &Ids::from_elem(lane, lanes.into()))
            }
            _ => {
                let ty = self.ty(ty);
                self.fixed(S::ConstantNull, ty, &[])
            }
        }
    }

    pub fn composite(&mut self, ty: Type, parts: &[Id]) -> Id {
        let ty = self.ty(ty);
        self.fixed(S::ConstantComposite, ty, parts)
    }

    pub fn undefined(&mut self, ty: Type) -> Id {
        let ty = self.ty(ty);
        self.out.share(S::Undef, Some(ty), &[])
    }

    fn fixed(&mut self, op: S, ty: Id, operands: &[u32]) -> Id {
        let id = self.out.share(op, Some(ty), operands);
        self.constants.insert(id);
        id
    }

    /// The first contents of a shader's global.
    pub fn initializer(&mut self, ty: Type, constant: &Constant) -> Id {
        match constant {
            Constant::Scalar(bits) => self.filled(ty, *bits),
            Constant::Composite(parts) => {
                let types = &self.module.types;
                let part = |(part, index)| Some(self.initializer(types.part(ty, index)?, part));
                let parts: Ids = parts.iter().zip(0..).filter_map(part).collect();
                self.composite(ty, &parts)
            }
            Constant::Zero | Constant::Bytes { .. } => self.filled(ty, 0),
        }
    }

    /// Declares the specialisation constant of this number. Formulas mean the first that has it.
    pub fn specialization(&mut self, number: u32, scalar: Scalar, default: u64) -> Id {
        let ty = Some(self.ty(scalar.into()));
        let id = match scalar {
            Scalar::Bool => {
                self.out.declare(if default == 0 { S::SpecConstantFalse } else { S::SpecConstantTrue }, ty, &[])
            }
            _ => self.out.declare(S::SpecConstant, ty, &self.literal(scalar, default)),
        };
        self.out.decorate(Subject::Whole(id), Decoration::SpecId, &[number]);
        self.specializations.entry(number).or_insert((id, scalar));
        id
    }

    pub fn formula(&mut self, formula: &Formula) -> (Id, Scalar) {
        let (op, to, operands) = match *formula {
            Formula::Literal(scalar, bits) => return (self.scalar(scalar, bits), scalar),
            Formula::Constant(number) => {
                let found = self.specializations.get(&number).copied();
                return found.unwrap_or_else(|| (self.refuse(format_args!("constant {number}")), Scalar::U32));
            }
            Formula::Apply(op, to, ref operands) => (op, to, operands),
        };
        let (mut ids, scalars): (Ids, Vec<Scalar>) = operands.iter().map(|operand| self.formula(operand)).unzip();
        let from = scalars.first().copied();
        let opcode = match op {
            Op::Select => Some(S::Select.into()),
            Op::ZExt if from == Some(Scalar::Bool) => {
                ids.extend([self.scalar(to, 1), self.scalar(to, 0)]);
                Some(S::Select.into())
            }
            // Shaders may not bitcast a specialisation constant, but a sum may change its sign.
            Op::Bitcast => {
                ids.push(self.scalar(to, 0));
                Some(S::IAdd.into())
            }
            _ => Kind::look_up(from, |kind| op_to_spirv((op, kind))),
        };
        let Some(Opcode::Core(opcode)) = opcode else {
            return (self.refuse(format_args!("`{op}` in an array's size")), to);
        };
        ids.insert(0, opcode as u32);
        let ty = self.ty(to.into());
        (self.out.share(S::SpecConstantOp, Some(ty), &ids), to)
    }
}
