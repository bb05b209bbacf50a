//! Arithmetic, comparisons and casts, on integers of any width up to 64 bits.

use cruller_ir::{Class, Op, Scalar, Type, Value, Values, Yields};

use crate::Result;
use crate::body::{Body, Operand};
use crate::tokens::Cursor;
use crate::types::Ty;

#[rustfmt::skip]
pub const BINARY: [(&str, Op); 17] = [
    ("add", Op::IAdd), ("sub", Op::ISub), ("mul", Op::IMul),
    ("udiv", Op::UDiv), ("sdiv", Op::SDiv), ("urem", Op::URem), ("srem", Op::SRem),
    ("and", Op::And), ("or", Op::Or), ("xor", Op::Xor), ("shl", Op::Shl), ("lshr", Op::LShr), ("ashr", Op::AShr),
    ("fadd", Op::FAdd), ("fsub", Op::FSub), ("fmul", Op::FMul), ("fdiv", Op::FDiv),
];

pub const CASTS: [&str; 13] = [
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "inttoptr",
    "bitcast",
    "addrspacecast",
];

/// Each with its op, and whether the operands swap.
#[rustfmt::skip]
const INTEGER_PREDICATES: [(&str, Op, bool); 10] = [
    ("eq", Op::IEq, false), ("ne", Op::INe, false),
    ("ult", Op::ULt, false), ("ule", Op::ULe, false), ("ugt", Op::ULt, true), ("uge", Op::ULe, true),
    ("slt", Op::SLt, false), ("sle", Op::SLe, false), ("sgt", Op::SLt, true), ("sge", Op::SLe, true),
];

/// Each unordered predicate is the negation of an ordered one.
#[rustfmt::skip]
const NEGATED_PREDICATES: [(&str, &str); 7] = [
    ("ueq", "one"), ("ult", "oge"), ("ule", "ogt"), ("ugt", "ole"), ("uge", "olt"), ("uno", "ord"), ("true", "false"),
];

impl<'a> Body<'_, 'a, '_> {
    /// Two operands of one type. A constant expression repeats the type.
    pub fn pair(&mut self, text: &mut Cursor<'a>) -> Result<(Ty, [Value; 2])> {
        let Operand { ty, value } = self.operand(text)?;
        text.expect(",")?;
        if text.peek().word().starts_with('i') && text.peek().word() != "inttoptr" {
            self.reader.ty(text)?;
        }
        self.value(&ty, text).map(|second| (ty, [value, second]))
    }

    /// Extends or truncates to the width of an IR type.
    pub fn resize(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let from = self.b.ty(value);
        let op = match from.scalar().map_or(0, Scalar::bits) {
            bits if bits == to.bits() => return value,
            bits if bits > to.bits() => Op::Trunc,
            _ if is_signed => Op::SExt,
            _ => Op::ZExt,
        };
        self.b.emit(op, from.with_scalar(to), &[value])
    }

    /// An op whose second operand is a constant.
    pub fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let ty = self.b.ty(value);
        let constant = self.b.constant(ty, bits);
        let compares = op.signature().is_some_and(|signature| signature.yields == Yields::Bool);
        if compares { self.b.compare(op, value, constant) } else { self.b.binary(op, value, constant) }
    }

    /// The same number in an IR integer that it fills.
    pub fn widen(&mut self, ty: &Ty, value: Value, is_signed: bool) -> Value {
        match self.b.ty(value).scalar() {
            Some(Scalar::Bool) => self.resize(value, Scalar::I8, is_signed),
            Some(scalar) if is_signed && ty.is_odd() => {
                let spare = (scalar.bits() - ty.bits()).into();
                let high = self.with_constant(Op::Shl, value, spare);
                self.with_constant(Op::AShr, high, spare)
            }
            _ => value,
        }
    }

    /// Fits an IR integer to a type.
    pub fn fit(&mut self, value: Value, to: &Ty, is_signed: bool) -> Result<Value> {
        let scalar = to.ir()?.scalar().filter(|it| !it.is_float() && self.b.ty(value).is_int());
        let scalar = scalar.ok_or("an integer is needed here")?;
        if scalar == Scalar::Bool {
            let lowest = self.with_constant(Op::And, value, 1);
            return Ok(self.with_constant(Op::INe, lowest, 0));
        }
        let value = self.resize(value, scalar, is_signed);
        Ok(if to.is_odd() { self.with_constant(Op::And, value, (1 << to.bits()) - 1) } else { value })
    }

    /// An integer operand in 64 bits.
    pub fn long(&mut self, operand: &Operand, is_signed: bool) -> Result<Value> {
        let wide = self.widen(&operand.ty, operand.value, is_signed);
        match (self.b.as_constant(wide), self.b.ty(wide)) {
            (Some(bits), Type::Number(scalar, 1)) if scalar.is_int() => {
                Ok(self.b.constant(Type::I64, if is_signed { scalar.signed(bits) as u64 } else { bits }))
            }
            (_, ty) if ty.is_vector() => refuse!("vectors of addresses are not supported"),
            _ => self.fit(wide, &Ty::Number(Type::I64, 64), is_signed),
        }
    }

    /// An op that gives its operands' type, or compares them.
    pub fn lanewise(&mut self, op: Op, ty: &Ty, args: &[Value]) -> Result<Value> {
        let (ir, signature) = (ty.ir()?, op.signature().filter(|it| it.operands <= args.len()));
        let (Some(signature), Some(scalar)) = (signature, ir.scalar()) else { refuse!("the operands are not right") };
        let args = &args[..signature.operands];
        self.check_types(args, &[ir; 3][..args.len()])?;
        if signature.class.admits(Scalar::F32) != scalar.is_float() {
            refuse!("the operands have the wrong kind of type");
        }
        let is_direct = signature.class == Class::Bits || !(ty.is_odd() || ir.is_bool());
        let is_signed = signature.class == Class::Signed;
        let args: Values = args.iter().map(|&it| if is_direct { it } else { self.widen(ty, it, is_signed) }).collect();
        if signature.yields == Yields::Bool {
            return Ok(self.b.compare(op, args[0], args[1]));
        }
        let wide = self.b.ty(args[0]);
        let result = self.b.emit(op, wide, &args);
        if is_direct { Ok(result) } else { self.fit(result, ty, false) }
    }

    pub fn remainder(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let (ty, args) = self.pair(text)?;
        self.builtin_on("fmod", &args, true, ty.ir()?)
    }

    pub fn compare_integers(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let row = INTEGER_PREDICATES.iter().find(|row| text.eat(row.0));
        let &(_, op, swaps) = row.ok_or_else(|| text.unexpected("a comparison"))?;
        let (mut ty, mut args) = self.pair(text)?;
        if let Ty::Pointer { .. } = ty {
            (ty, args) = (Ty::int(64)?, args.map(|pointer| self.b.emit(Op::PtrToInt, Type::I64, &[pointer])));
        }
        args.rotate_left(swaps.into());
        self.lanewise(op, &ty, &args)
    }

    pub fn compare_floats(&mut self, text: &mut Cursor<'a>) -> Result<Value> {
        let predicate = text.take().text;
        let (ty, args) = self.pair(text)?;
        self.float_predicate(predicate, &ty, args)
    }

    fn float_predicate(&mut self, predicate: &str, ty: &Ty, [a, b]: [Value; 2]) -> Result<Value> {
        let mut joined = |join, op, pairs: [[Value; 2]; 2]| {
            let (first, second) = (self.lanewise(op, ty, &pairs[0])?, self.lanewise(op, ty, &pairs[1])?);
            Ok(self.b.binary(join, first, second))
        };
        match predicate {
            "one" => joined(Op::Or, Op::FLt, [[a, b], [b, a]]),
            "ord" => joined(Op::And, Op::FEq, [[a, a], [b, b]]),
            "oeq" => self.lanewise(Op::FEq, ty, &[a, b]),
            "une" => self.lanewise(Op::FNe, ty, &[a, b]),
            "olt" => self.lanewise(Op::FLt, ty, &[a, b]),
            "ole" => self.lanewise(Op::FLe, ty, &[a, b]),
            "ogt" => self.lanewise(Op::FLt, ty, &[b, a]),
            "oge" => self.lanewise(Op::FLe, ty, &[b, a]),
            "false" => Ok(self.b.constant(ty.ir()?.with_scalar(Scalar::Bool), 0)),
            _ if let Some(row) = NEGATED_PREDICATES.iter().find(|row| row.0 == predicate) => {
                self.float_predicate(row.1, ty, [a, b]).map(|holds| self.b.unary(Op::Not, holds))
            }
            _ => refuse!("there is no comparison `{predicate}`"),
        }
    }

    pub fn cast(&mut self, opcode: &str, text: &mut Cursor<'a>) -> Result<Value> {
        let from = self.operand(text)?;
        text.expect("to")?;
        let to = self.reader.ty(text)?;
        let (value, source, ir) = (from.value, from.ty.ir()?, to.ir()?);
        let is_signed = matches!(opcode, "sext" | "sitofp" | "fptosi");
        let result = match (opcode, source, ir) {
            ("zext" | "sext", _, Type::Number(scalar, _)) if source.is_bool() && scalar.is_int() && !to.is_odd() => {
                self.resize(value, scalar, is_signed)
            }
            ("trunc" | "zext" | "sext", ..) => {
                let wide = self.widen(&from.ty, value, is_signed);
                self.fit(wide, &to, is_signed)?
            }
            ("fptrunc" | "fpext", ..) if source.is_float() && ir.is_float() => self.b.emit(Op::FConvert, ir, &[value]),
            ("uitofp" | "sitofp", ..) if ir.is_float() => {
                let wide = self.widen(&from.ty, value, is_signed);
                self.b.emit(if is_signed { Op::SToF } else { Op::UToF }, ir, &[wide])
            }
            ("fptoui" | "fptosi", ..) if source.is_float() => {
                let wide = if ir.is_bool() { ir.with_scalar(Scalar::I32) } else { ir };
                let whole = self.b.emit(if is_signed { Op::FToS } else { Op::FToU }, wide, &[value]);
                self.fit(whole, &to, is_signed)?
            }
            ("ptrtoint", Type::Ptr(_), _) => {
                let address = self.b.emit(Op::PtrToInt, Type::I64, &[value]);
                self.fit(address, &to, false)?
            }
            ("inttoptr", _, Type::Ptr(_)) => {
                if matches!(to, Ty::Pointer { is_narrow: true, .. }) && self.b.as_constant(value).is_none() {
                    refuse!("`inttoptr` to a 32-bit pointer is not supported; compile for spir64 or nvptx64");
                }
                let address = self.long(&from, false)?;
                self.b.emit(Op::IntToPtr, ir, &[address])
            }
            ("bitcast" | "addrspacecast", Type::Ptr(_), Type::Ptr(_)) => self.in_space(value, ir),
            ("bitcast", Type::Number(..), Type::Number(..)) => self.bitcast(&from, &to)?,
            _ => refuse!("`{opcode}` does not convert between these types"),
        };
        self.check_types(&[result], &[ir]).map(|()| result)
    }

    /// A pointer as one of this type.
    pub fn in_space(&mut self, pointer: Value, ty: Type) -> Value {
        if self.b.ty(pointer) == ty { pointer } else { self.b.emit(Op::SpaceCast, ty, &[pointer]) }
    }

    fn bitcast(&mut self, from: &Operand, to: &Ty) -> Result<Value> {
        let (source, ir) = (from.ty.ir()?, to.ir()?);
        let total = from.ty.bits() * u32::from(source.lanes());
        let is_plain = |ty: &Ty| ty.bits() > 1 && !ty.is_odd();
        if total != to.bits() * u32::from(ir.lanes()) {
            refuse!("`bitcast` needs types of one size");
        } else if source == ir {
            return Ok(from.value);
        } else if is_plain(&from.ty) && is_plain(to) {
            return Ok(self.b.emit(Op::Bitcast, ir, &[from.value]));
        } else if total > 64 {
            refuse!("`bitcast` of more than 64 bits in lanes of an odd width is not supported");
        }
        // Masks and odd widths are packed into one integer, and taken out again.
        let (lane, mut packed) = (Ty::int(from.ty.bits())?, self.b.constant(Type::I64, 0));
        for (value, index) in self.lanes(from.value).into_iter().zip(0..) {
            let value = if source.is_float() { self.b.emit(Op::Bitcast, lane.ir()?, &[value]) } else { value };
            let wide = self.long(&Operand { ty: lane.clone(), value }, false)?;
            let placed = self.with_constant(Op::Shl, wide, index * u64::from(lane.bits()));
            packed = self.b.binary(Op::Or, packed, placed);
        }
        let (lane, mut lanes) = (Ty::int(to.bits())?, Values::new());
        for index in 0..u64::from(ir.lanes()) {
            let lowered = self.with_constant(Op::LShr, packed, index * u64::from(lane.bits()));
            let value = self.fit(lowered, &lane, false)?;
            lanes.push(if ir.is_float() { self.b.emit(Op::Bitcast, ir.with_lanes(1), &[value]) } else { value });
        }
        Ok(self.vector(&lanes))
    }
}
