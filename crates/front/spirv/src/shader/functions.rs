//! The instructions that are built-in functions of GLSL.

use cruller_ir::shader::{Intrinsic, Param};
use cruller_ir::{Op, Scalar, Type, Value, Values};
use cruller_spirv_tables::{
    GroupForm, Kind, Opcode, SCANS, intrinsic_from_spirv, op_from_spirv, pair_from_spirv, reduction_from_spirv,
    subgroup_from_spirv,
};
use spirv::{GlslStd450Op as G, GroupOperation, Op as S};

use crate::Result;
use crate::body::{Body, Computation, Item};

impl Body<'_, '_, '_> {
    /// Reads one of the core's instructions that computes from values alone.
    pub(super) fn core_function(&mut self, it: Computation) -> Result<Item> {
        // GLSL's `%` and `!=`: neither API defines a negative operand of the one, or a NaN in the other.
        let op = match it.op {
            S::SMod => S::SRem,
            S::FOrdNotEqual => S::FUnordNotEqual,
            other => other,
        };
        if let Some(value) = self.arithmetic(Computation { op, ..it })? {
            return Ok(value.into());
        }
        if (S::GroupNonUniformElect as u32..=S::GroupNonUniformQuadSwap as u32).contains(&(op as u32)) {
            return self.subgroup(it).map(Item::from);
        }
        let value = match op {
            S::MatrixTimesVector | S::VectorTimesMatrix | S::MatrixTimesMatrix => {
                let args = self.first::<2>(it.operands)?;
                self.intrinsic(Intrinsic::MatrixProduct, Kind::Any, it.ty, &args)?
            }
            S::FRem => {
                let [x, y] = self.first(it.operands)?;
                let quotient = self.b.binary(Op::FDiv, x, y);
                let whole = self.b.unary(Op::RoundToZero, quotient);
                let multiple = self.b.binary(Op::FMul, y, whole);
                self.b.binary(Op::FSub, x, multiple)
            }
            _ => return self.listed_function(Opcode::Core(op), it),
        };
        Ok(value.into())
    }

    pub fn glsl_function(&mut self, code: u32, it: Computation) -> Result<Item> {
        let Some(op) = G::from_u32(code) else { refuse!("GLSL.std.450 has no instruction {code}") };
        let value = match op {
            G::PackDouble2x32 | G::UnpackDouble2x32 => {
                let args = self.first::<1>(it.operands)?;
                self.b.emit(Op::Bitcast, it.ty, &args)
            }
            G::Modf | G::Frexp => {
                let [x, out] = self.first(it.operands)?;
                let intrinsic = if op == G::Modf { Intrinsic::Modf } else { Intrinsic::Frexp };
                let [result, second] = self.with_out_parameters(intrinsic, &[x])?;
                self.store(out, second)?;
                result
            }
            G::NMin | G::NMax => {
                let [a, b] = self.first(it.operands)?;
                self.ignoring_nan(if op == G::NMin { Op::FMin } else { Op::FMax }, a, b)
            }
            G::NClamp => {
                let [x, low, high] = self.first(it.operands)?;
                let raised = self.ignoring_nan(Op::FMax, x, low);
                self.ignoring_nan(Op::FMin, raised, high)
            }
            _ if let Some((op, _)) = op_from_spirv(Opcode::Glsl(op)) => {
                let args = self.values(it.operands.0)?;
                self.lanewise(op, it.ty, &args)?
            }
            _ => return self.listed_function(Opcode::Glsl(op), it),
        };
        Ok(value.into())
    }

    /// GLSL's `min` and `max` may give a NaN operand back.
    fn ignoring_nan(&mut self, op: Op, a: Value, b: Value) -> Value {
        [(a, b), (b, a)].into_iter().fold(self.b.binary(op, a, b), |result, (tested, other)| {
            let is_nan =
                self.b.emit(Op::Intrinsic(Intrinsic::IsNan), self.b.ty(tested).with_scalar(Scalar::Bool), &[tested]);
            self.b.select(is_nan, other, result)
        })
    }

    fn listed_function(&mut self, opcode: Opcode, it: Computation) -> Result<Item> {
        match (intrinsic_from_spirv(opcode), pair_from_spirv(opcode)) {
            (Some((intrinsic, kind)), _) => {
                let args = self.values(it.operands.0)?;
                self.intrinsic(intrinsic, kind, it.ty, &args).map(Item::from)
            }
            (_, Some(intrinsic)) => {
                let args = self.values(it.operands.0)?;
                let members = self.with_out_parameters(intrinsic, &args)?;
                self.pair(it, members)
            }
            _ => refuse!("this instruction is not supported"),
        }
    }

    /// Calls a function with each integer signed as GLSL has it.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        kind: Kind,
        result: Type,
        args: &[Value],
    ) -> Result<Value> {
        use Intrinsic::*;

        let signed = |ty: Type, is_signed| ty.scalar().map_or(ty, |scalar| ty.with_scalar(scalar.with_sign(is_signed)));
        let is_subgroup =
            (SubgroupInverseBallot..=SubgroupBallotFindMsb).contains(&intrinsic) || intrinsic >= SubgroupElect;
        let is_packing = (PackUnorm2x16..=UnpackHalf2x16).contains(&intrinsic);
        let ty = match (intrinsic, kind) {
            (FindLsb | FindMsb, _) | (_, Kind::Signed) => signed(result, true),
            _ if kind == Kind::Unsigned || is_packing => signed(result, false),
            _ => result,
        };
        let mut coerced = Values::new();
        for (index, &arg) in args.iter().enumerate() {
            coerced.push(match (intrinsic.params().get(index), intrinsic) {
                (Some(Param::Same), _) => self.coerce(arg, ty)?,
                (_, FindMsb) => self.with_sign(arg, kind == Kind::Signed)?,
                (_, FindLsb | SubgroupAllEqual) => arg,
                _ => self.with_sign(arg, !is_subgroup && !is_packing)?,
            });
        }
        if !self.is_well_shaped(intrinsic, ty, &coerced) {
            refuse!("the operands do not suit it");
        }
        let value = self.b.emit(Op::Intrinsic(intrinsic), ty, &coerced);
        self.coerce(value, result)
    }

    /// Checks the lengths of the operands that the IR lets be any number.
    fn is_well_shaped(&self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> bool {
        use Intrinsic::*;

        // As columns and rows, with a vector for a column.
        let size =
            |ty: Type| if let Type::Matrix { columns, rows, .. } = ty { (columns, rows) } else { (1, ty.lanes()) };
        let sizes: Vec<(u8, u8)> = args.iter().map(|&arg| size(self.b.ty(arg))).collect();
        const SCALAR: (u8, u8) = (1, 1);
        match (intrinsic, &sizes[..], size(result)) {
            (MatrixProduct, &[(1, length), (columns, rows)], result) => {
                length == rows && columns > 1 && result == (1, columns)
            }
            (MatrixProduct, &[(inner, rows), (columns, length)], result) => {
                inner == length && result == (columns, rows)
            }
            (OuterProduct, &[(1, rows), (1, columns)], result) => result == (columns, rows),
            (Transpose, &[(columns, rows)], result) => columns > 1 && result == (rows, columns),
            (Determinant, &[(columns @ 2.., rows)], SCALAR) | (Inverse, &[(columns @ 2.., rows)], _) => columns == rows,
            (MatrixScale, &[(2.., _), SCALAR], _)
            | (Refract, &[_, _, SCALAR], (1, _))
            | (Length, &[(1, _)], SCALAR) => true,
            (Dot | Distance, &[a @ (1, _), b], SCALAR) => a == b,
            (Cross, _, result) => result == (1, 3),
            (BitfieldExtract | BitfieldInsert, &[.., SCALAR, SCALAR], (1, _)) => result.is_int(),
            (PackUnorm2x16 | PackSnorm2x16 | PackHalf2x16, &[(1, 2)], SCALAR)
            | (PackUnorm4x8 | PackSnorm4x8, &[(1, 4)], SCALAR) => true,
            (UnpackUnorm2x16 | UnpackSnorm2x16 | UnpackHalf2x16, &[SCALAR], (1, 2))
            | (UnpackUnorm4x8 | UnpackSnorm4x8, &[SCALAR], (1, 4)) => true,
            (_, _, (1, lanes)) if intrinsic.is_componentwise() => sizes.iter().all(|&size| size == (1, lanes)),
            (Normalize | FaceForward | Reflect, _, (1, _)) => true,
            _ => intrinsic > Inverse,
        }
    }

    /// Calls a function with a new variable for each `out` parameter, and gives the members of SPIR-V's struct.
    fn with_out_parameters(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Result<[Value; 2]> {
        let is_signed = intrinsic == Intrinsic::ImulExtended;
        let mut args: Values = args.iter().map(|&arg| self.with_sign(arg, is_signed)).collect::<Result<_>>()?;
        let ty = args
            .first()
            .map(|&arg| self.b.ty(arg))
            .filter(|ty| ty.scalar().is_some())
            .ok_or("an operand is missing")?;
        let second = self.local(if intrinsic == Intrinsic::Frexp { ty.with_scalar(Scalar::I32) } else { ty });
        let first = matches!(intrinsic, Intrinsic::UmulExtended | Intrinsic::ImulExtended).then(|| self.local(ty));
        args.extend([second].into_iter().chain(first));
        let result = self.b.emit(Op::Intrinsic(intrinsic), if first.is_some() { Type::Void } else { ty }, &args);
        Ok([first.map_or(Ok(result), |first| self.dereference(first))?, self.dereference(second)?])
    }

    fn subgroup(&mut self, it: Computation) -> Result<Value> {
        let reduction = reduction_from_spirv(it.op);
        let operands = it.operands.take::<1>()?.1;
        let (form, operands) = match (it.op, operands.0) {
            (S::GroupNonUniformQuadSwap, [value @ .., direction]) => {
                (GroupForm::Toward(self.reader.literal(*direction)? as u32), value)
            }
            (op, [_, rest @ ..]) if reduction.is_some() || op == S::GroupNonUniformBallotBitCount => {
                (GroupForm::Over(operands.word(0, GroupOperation::from_u32)?), rest)
            }
            (_, all) => (GroupForm::Plain, all),
        };
        let scan = |(reduction, kind)| {
            let column = SCANS[0].1.iter().position(|&it| it == reduction)?;
            Some((SCANS.iter().find(|row| GroupForm::Over(row.0) == form)?.1[column], kind))
        };
        let plain = || subgroup_from_spirv((it.op, form)).map(|intrinsic| (intrinsic, Kind::Any));
        let (intrinsic, kind) = reduction.and_then(scan).or_else(plain).ok_or("this operation is not supported")?;
        let args = self.values(operands)?;
        self.intrinsic(intrinsic, kind, it.ty, &args)
    }
}
