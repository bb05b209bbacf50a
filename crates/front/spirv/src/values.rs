//! Arithmetic, comparisons, conversions and atomics.

use cruller_ir::{Atomic, Class, Op, Scalar, Scope, Type, Value, Values, Yields};
use cruller_spirv_tables::{Opcode, atomic_from_spirv, op_from_spirv, scope_from_spirv};
use spirv::{MemorySemantics, Op as S};

use crate::Result;
use crate::body::{Body, Computation};
use crate::composites::MOST_LEAVES;
use crate::words::Id;

/// The comparisons that the IR has only with their operands swapped, or negated, or both.
pub const TURNED: [(S, Op, bool, bool); 10] = [
    (S::SGreaterThan, Op::SLt, true, false),
    (S::SGreaterThanEqual, Op::SLe, true, false),
    (S::UGreaterThan, Op::ULt, true, false),
    (S::UGreaterThanEqual, Op::ULe, true, false),
    (S::FOrdGreaterThan, Op::FLt, true, false),
    (S::FOrdGreaterThanEqual, Op::FLe, true, false),
    (S::FUnordLessThan, Op::FLe, true, true),
    (S::FUnordLessThanEqual, Op::FLt, true, true),
    (S::FUnordGreaterThan, Op::FLe, false, true),
    (S::FUnordGreaterThanEqual, Op::FLt, false, true),
];

impl Body<'_, '_, '_> {
    /// The same value in a type that differs at most in signs, widths of integers, or the identity of structs.
    pub fn coerce(&mut self, value: Value, to: Type) -> Result<Value> {
        self.convert(value, to, Op::ZExt, &mut { MOST_LEAVES })
    }

    /// As [`Self::coerce`], but an integer keeps its sign.
    pub fn sign_extend(&mut self, value: Value, to: Type) -> Result<Value> {
        self.convert(value, to, Op::SExt, &mut { MOST_LEAVES })
    }

    fn convert(&mut self, value: Value, to: Type, extend: Op, budget: &mut u64) -> Result<Value> {
        let (from, types) = (self.b.ty(value), &self.reader.module.types);
        *budget = budget.checked_sub(1).ok_or("a value has too many parts to convert")?;
        let op = match (from, to) {
            _ if from == to => return Ok(value),
            (Type::Number(old, lanes), Type::Number(new, wanted))
                if lanes == wanted && old.is_int() && new.is_int() =>
            {
                if let Some(bits) = self.b.as_constant(value) {
                    return Ok(self.b.constant(to, if extend == Op::SExt { old.signed(bits) as u64 } else { bits }));
                }
                [Op::Trunc, Op::Bitcast, extend][(new.bits().cmp(&old.bits()) as isize + 1) as usize]
            }
            (Type::Array(_), Type::Array(_)) | (Type::Struct(_), Type::Struct(_))
                if let Some(count) = types.part_count(to) =>
            {
                let mut parts = Values::new();
                for index in 0..count {
                    let (part, ty) = (self.extract(value, index)?, self.reader.module.types.part(to, index));
                    parts.push(self.convert(part, ty.unwrap_or_default(), extend, budget)?);
                }
                return Ok(self.b.emit(Op::Construct, to, &parts));
            }
            _ => refuse!("an operand or the result has the wrong type"),
        };
        Ok(self.b.emit(op, to, &[value]))
    }

    /// An integer as the signed or unsigned type of its width.
    pub fn with_sign(&mut self, value: Value, is_signed: bool) -> Result<Value> {
        let ty = self.b.ty(value);
        self.coerce(value, ty.scalar().map_or(ty, |scalar| ty.with_scalar(scalar.with_sign(is_signed))))
    }

    /// A lanewise op on operands that may differ in sign from each other and from the result.
    pub fn lanewise(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Value> {
        let (Some(signature), Some(&first)) = (op.signature(), args.first()) else {
            return Ok(self.b.emit(op, ty, args));
        };
        let mut common = self.b.ty(first);
        let Some(scalar) = common.scalar().filter(|&it| signature.class.admits(it) && args.len() == signature.operands)
        else {
            refuse!("the operands do not suit it");
        };
        let is_unsigned =
            matches!(op, Op::UDiv | Op::URem | Op::UMin | Op::UMax | Op::ULt | Op::ULe | Op::LShr | Op::UToF);
        if !self.reader.is_kernel() && (is_unsigned || signature.class == Class::Signed) {
            common = common.with_scalar(scalar.with_sign(!is_unsigned));
        } else if signature.yields == Yields::Same && ty.bytes() == common.bytes() {
            common = ty;
        }
        let args: Values = args.iter().map(|&arg| self.coerce(arg, common)).collect::<Result<_>>()?;
        let result = self.b.emit(op, if signature.yields == Yields::Same { common } else { ty }, &args);
        self.coerce(result, ty)
    }

    pub fn splat(&mut self, scalar: Value, ty: Type) -> Value {
        if self.b.ty(scalar) == ty { scalar } else { self.b.emit(Op::Splat, ty, &[scalar]) }
    }

    /// Reads an instruction, if shaders and kernels compute it alike.
    pub fn arithmetic(&mut self, it: Computation) -> Result<Option<Value>> {
        Ok(Some(match it.op {
            S::UConvert | S::SConvert | S::Bitcast => {
                let [value] = self.first(it.operands)?;
                match it.op {
                    S::UConvert => self.coerce(value, it.ty)?,
                    S::SConvert => self.sign_extend(value, it.ty)?,
                    _ if self.b.ty(value) == it.ty => value,
                    _ => self.b.emit(Op::Bitcast, it.ty, &[value]),
                }
            }
            S::VectorTimesScalar => {
                let [vector, scalar] = self.first(it.operands)?;
                let splat = self.splat(scalar, it.ty);
                self.b.binary(Op::FMul, vector, splat)
            }
            S::FOrdNotEqual | S::LessOrGreater | S::FUnordEqual => {
                let [a, b] = self.first(it.operands)?;
                let (less, greater) = (self.b.compare(Op::FLt, a, b), self.b.compare(Op::FLt, b, a));
                let differs = self.b.binary(Op::Or, less, greater);
                if it.op == S::FUnordEqual { self.b.unary(Op::Not, differs) } else { differs }
            }
            op if let Some(&(_, op, is_swapped, is_negated)) = TURNED.iter().find(|row| row.0 == op) => {
                let [a, b] = self.first(it.operands)?;
                let holds = self.lanewise(op, it.ty, &if is_swapped { [b, a] } else { [a, b] })?;
                if is_negated { self.b.unary(Op::Not, holds) } else { holds }
            }
            op if let Some((op, _)) = op_from_spirv(Opcode::Core(op)) => {
                let args = self.values(it.operands.0)?;
                self.lanewise(op, it.ty, &args)?
            }
            _ => return Ok(None),
        }))
    }

    /// Scopes wider than the IR's count as the device, and one invocation as its sub-group.
    pub fn scope(&self, id: Id) -> Scope {
        match self.reader.literal(id).ok().and_then(|code| spirv::Scope::from_u32(code as u32)) {
            Some(spirv::Scope::Invocation) => Scope::Subgroup,
            scope => scope.and_then(scope_from_spirv).unwrap_or(Scope::Device),
        }
    }

    /// What is known only at run time counts as the strongest.
    pub fn semantics(&self, id: Id) -> MemorySemantics {
        self.reader.literal(id).map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_retain(bits as u32))
    }

    pub fn is_atomic(op: S) -> bool {
        atomic_from_spirv(op).is_some() || matches!(op, S::AtomicIIncrement | S::AtomicIDecrement | S::AtomicISub)
    }

    /// The operands of an atomic instruction after its pointer, scope and semantics, in the IR's order.
    pub fn atomic_operands(&mut self, it: Computation) -> Result<Values> {
        let skipped = 3 + usize::from(atomic_from_spirv(it.op) == Some(Atomic::CompareExchange));
        let values = self.values(it.operands.0.get(skipped..).ok_or("an operand is missing")?)?;
        Ok(values.into_iter().rev().collect())
    }

    /// An atomic instruction as one of the IR's, with its operands.
    pub fn atomic(&mut self, it: Computation) -> Result<(Atomic, Values)> {
        let mut values = self.atomic_operands(it)?;
        match it.op {
            S::AtomicIIncrement | S::AtomicIDecrement if it.ty.is_int() => {
                values.push(self.b.int(it.ty, if it.op == S::AtomicIIncrement { 1 } else { -1 }));
            }
            S::AtomicISub => values.iter_mut().for_each(|value| *value = self.b.unary(Op::INeg, *value)),
            _ => {}
        }
        Ok((atomic_from_spirv(it.op).unwrap_or(Atomic::Add), values))
    }

    /// Puts the fences around an atomic access that its semantics ask for.
    pub fn ordered(&mut self, it: Computation, access: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let [_, scope, semantics] = it.operands.first()?;
        let (scope, semantics) = (self.scope(scope), self.semantics(semantics));
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        if semantics.intersects(both | MemorySemantics::RELEASE) {
            self.b.emit(Op::Fence(scope), Type::Void, &[]);
        }
        let result = access(self)?;
        if semantics.intersects(both | MemorySemantics::ACQUIRE) {
            self.b.emit(Op::Fence(scope), Type::Void, &[]);
        }
        Ok(result)
    }

    /// A `bool` from an integer, lane by lane.
    pub fn is_set(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        let zero = self.b.constant(ty, 0);
        self.b.emit(Op::INe, ty.with_scalar(Scalar::Bool), &[value, zero])
    }
}
