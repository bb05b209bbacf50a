//! The instructions that are calls to the library of OpenCL C.

use cruller_builtins as c;
use cruller_ir::{Op, Scalar, Type, Value, Values};
use cruller_spirv_tables::builtin_name;
use spirv::{Decoration, Op as S, OpenclStd100Op as C};

use crate::Result;
use crate::body::{Body, Computation, Item};
use crate::reader::Reader;
use crate::types::Shape;
use crate::words::Id;

/// A value, with the type that decides which overload takes it.
pub type Typed = (Value, c::Type);

/// By the number of an `FPRoundingMode`.
const ROUNDINGS: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

/// The core's instructions that are builtins with the same operands.
const NAMED: [(S, &str); 9] = [
    (S::FRem, "fmod"),
    (S::Dot, "dot"),
    (S::IsNan, "isnan"),
    (S::IsInf, "isinf"),
    (S::IsFinite, "isfinite"),
    (S::IsNormal, "isnormal"),
    (S::SignBitSet, "signbit"),
    (S::Ordered, "isordered"),
    (S::Unordered, "isunordered"),
];

fn rounding(mode: u32) -> Result<&'static str> {
    Ok(ROUNDINGS.get(mode as usize).ok_or("there is no such rounding mode")?)
}

fn c_scalar(scalar: Scalar, is_signed: bool) -> c::Scalar {
    scalar.with_sign(is_signed).into()
}

impl Reader<'_, '_> {
    /// A type as OpenCL C has it. SPIR-V's integers have no sign, so the instruction must tell.
    pub(super) fn builtin_type(&self, ty: Id, is_signed: bool) -> Result<c::Type> {
        let declared = self.declared(ty)?;
        Ok(match (&declared.shape, declared.ir) {
            (Shape::Sampler, _) => c::Type::Sampler,
            (Shape::Event, _) => c::Type::Event,
            (&Shape::Image(image), _) => image.in_opencl()?,
            (&Shape::Pointer(pointee), Type::Ptr(space)) => match self.ty(pointee)? {
                Type::Number(scalar, lanes) => {
                    c::Type::Pointer(space.into(), c::Pointee::Number(c_scalar(scalar, is_signed), lanes))
                }
                _ => c::Type::Pointer(space.into(), c::Pointee::Void),
            },
            (_, Type::Number(scalar, lanes)) => c::Type::Number(c_scalar(scalar, is_signed), lanes),
            _ => c::Type::Other,
        })
    }
}

impl Body<'_, '_, '_> {
    /// A `bool` is passed as an `int`.
    pub(super) fn argument(&mut self, id: Id, is_signed: bool) -> Result<Typed> {
        let (value, ty) = (self.value(id)?, self.type_of(id)?);
        if self.b.ty(value) == Type::BOOL {
            return Ok((self.b.emit(Op::ZExt, Type::I32, &[value]), c::Type::Number(c::Scalar::Int, 1)));
        }
        Ok((value, self.reader.builtin_type(ty, is_signed)?))
    }

    pub(super) fn arguments(&mut self, ids: &[Id], is_signed: bool) -> Result<Vec<Typed>> {
        ids.iter().map(|&id| self.argument(id, is_signed)).collect()
    }

    /// Calls a builtin, and converts its result to this type.
    pub(super) fn builtin(&mut self, name: &str, args: &[Typed], ty: Type) -> Result<Value> {
        let types: Vec<c::Type> = args.iter().map(|arg| arg.1).collect();
        let Some(library) = &mut self.reader.library else { refuse!("a shader cannot call `{name}`") };
        let callee = library(&mut self.reader.module, name, &types)?;
        let function = &self.reader.module[callee];
        let (params, result): (Vec<Type>, _) =
            (function.params().iter().map(|&it| function.ty(it)).collect(), function.result);
        let mut values = Values::new();
        for (&(value, _), param) in args.iter().zip(params) {
            values.push(match (self.b.ty(value), param) {
                (from @ Type::Ptr(_), Type::Ptr(_)) if from != param => self.b.emit(Op::SpaceCast, param, &[value]),
                (from, _) if from.is_vector() => self.coerce(value, param)?,
                _ => self.coerce(value, param.with_lanes(1)).map(|scalar| self.splat(scalar, param))?,
            });
        }
        let value = self.b.emit(Op::Call(callee), result, &values);
        if ty.is_bool() && result.is_int() { Ok(self.is_set(value)) } else { self.coerce(value, ty) }
    }

    pub fn opencl_function(&mut self, code: u32, it: Computation) -> Result<Value> {
        let Some(op) = C::from_u32(code) else { refuse!("OpenCL.std has no instruction {code}") };
        let plain = &builtin_name(op)[..];
        let (mut name, mut ids) = (plain.to_owned(), it.operands.0);
        match op {
            C::printf => return self.values(ids).map(|args| self.b.emit(Op::Printf, it.ty, &args)),
            C::prefetch => return Ok(self.b.undef(Type::I32)),
            // The name ends in `n` for a vector's length, and `_r` for a rounding mode. Either may be the last operand.
            _ if plain.starts_with("vload") || plain.starts_with("vstore") => {
                let (stem, mode) = plain
                    .strip_suffix("_r")
                    .map_or((plain, Ok("")), |stem| (stem, it.operands.at(3).and_then(rounding)));
                let (data, count) = if plain.starts_with("vload") {
                    (it.ty, 2)
                } else {
                    (self.first::<1>(it.operands).map(|it| self.b.ty(it[0]))?, 3)
                };
                let length = if data.is_vector() { data.lanes().to_string() } else { String::new() };
                (name, ids) =
                    (format!("{}{length}{}", stem.trim_end_matches('n'), mode?), &ids[..ids.len().min(count)]);
            }
            _ => {}
        }
        let is_unsigned = |index: usize| match op {
            C::nan => true,
            C::s_upsample | C::shuffle | C::shuffle2 => index + 1 == ids.len(),
            _ => format!("{op:?}").starts_with("u_") || plain.starts_with('v'),
        };
        let args: Vec<Typed> =
            ids.iter().enumerate().map(|(index, &id)| self.argument(id, !is_unsigned(index))).collect::<Result<_>>()?;
        self.builtin(&name, &args, it.ty)
    }

    /// Reads one of the core's instructions that computes from values alone.
    pub(super) fn kernel_function(&mut self, it: Computation) -> Result<Item> {
        let value = match it.op {
            _ if let Some(value) = self.conversion(it)? => value,
            _ if let Some(value) = self.arithmetic(it)? => value,
            op if let Some((_, name)) = NAMED.iter().find(|row| row.0 == op) => {
                let args = self.arguments(it.operands.0, true)?;
                self.builtin(name, &args, it.ty)?
            }
            S::SMod | S::FMod => self.modulo(it)?,
            S::UMulExtended | S::SMulExtended => {
                let [a, b] = self.first(it.operands)?;
                let high = if it.op == S::UMulExtended { Op::UMulHigh } else { Op::SMulHigh };
                let halves = [Op::IMul, high].map(|op| self.b.binary(op, a, b));
                return self.pair(it, halves);
            }
            S::IAddCarry | S::ISubBorrow => {
                let [a, b] = self.first(it.operands)?;
                let low = self.b.binary(if it.op == S::IAddCarry { Op::IAdd } else { Op::ISub }, a, b);
                let [lesser, greater] = if it.op == S::IAddCarry { [low, a] } else { [a, b] };
                let wrapped = self.b.compare(Op::ULt, lesser, greater);
                let carry = self.b.emit(Op::ZExt, self.b.ty(a), &[wrapped]);
                return self.pair(it, [low, carry]);
            }
            _ => refuse!("this instruction is not supported"),
        };
        Ok(value.into())
    }

    /// Reads a conversion, if it saturates or has a rounding mode.
    fn conversion(&mut self, it: Computation) -> Result<Option<Value>> {
        let (from_signed, to_signed) = match it.op {
            S::ConvertFToS | S::ConvertSToF | S::SConvert | S::FConvert => (true, true),
            S::ConvertFToU | S::ConvertUToF | S::UConvert => (false, false),
            S::SatConvertSToU => (true, false),
            S::SatConvertUToS => (false, true),
            _ => return Ok(None),
        };
        let (index, subject) = (self.reader.index, (it.id, None));
        let saturates = from_signed != to_signed || index.has(subject, Decoration::SaturatedConversion);
        let mode = index.number(subject, Decoration::FPRoundingMode).map_or(Ok(""), rounding)?;
        if !saturates && mode.is_empty() {
            return Ok(None);
        }
        let name = format!(
            "convert_{}{}{mode}",
            self.reader.builtin_type(it.result, to_signed)?,
            if saturates { "_sat" } else { "" }
        );
        let args = self.arguments(it.operands.0, from_signed)?;
        self.builtin(&name, &args, it.ty).map(Some)
    }

    /// A remainder with the sign of the divisor.
    fn modulo(&mut self, it: Computation) -> Result<Value> {
        let [_, divisor] = self.first(it.operands)?;
        let (op, less, unequal, add) = if it.op == S::SMod {
            (S::SRem, Op::SLt, Op::INe, Op::IAdd)
        } else {
            (S::FRem, Op::FLt, Op::FNe, Op::FAdd)
        };
        let Item::Value(remainder) = self.kernel_function(Computation { op, ..it })? else {
            refuse!("it must give a number")
        };
        let zero = self.b.constant(it.ty, 0);
        let [a, b] = [remainder, divisor].map(|value| self.b.compare(less, value, zero));
        let (signs_differ, is_left) = (self.b.binary(Op::Xor, a, b), self.b.compare(unequal, remainder, zero));
        let (must_move, moved) =
            (self.b.binary(Op::And, signs_differ, is_left), self.b.binary(add, remainder, divisor));
        Ok(self.b.select(must_move, moved, remainder))
    }
}
