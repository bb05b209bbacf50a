//! LLVM's own intrinsics, and those by which each target's kernels ask for their ids and wait for each other.

use cruller_ir::kernel::Query;
use cruller_ir::{Op, Scalar, Scope, Type, Value, Values};

use crate::Result;
use crate::body::{Body, Operand};
use crate::tokens::Cursor;
use crate::types::Ty;

const HINTS: [&str; 7] =
    ["lifetime", "dbg", "assume", "experimental.noalias", "prefetch", "donothing", "amdgcn.s.waitcnt"];

/// The axis follows the name, as a letter or a digit.
const QUERIES: [(&str, Query); 17] = [
    ("llvm.amdgcn.workitem.id.", Query::LocalId),
    ("llvm.amdgcn.workgroup.id.", Query::GroupId),
    ("llvm.r600.read.tidig.", Query::LocalId),
    ("llvm.r600.read.tgid.", Query::GroupId),
    ("llvm.r600.read.local.size.", Query::LocalSize),
    ("llvm.r600.read.global.size.", Query::GlobalSize),
    ("llvm.r600.read.ngroups.", Query::GroupCount),
    ("llvm.nvvm.read.ptx.sreg.tid.", Query::LocalId),
    ("llvm.nvvm.read.ptx.sreg.ctaid.", Query::GroupId),
    ("llvm.nvvm.read.ptx.sreg.ntid.", Query::LocalSize),
    ("llvm.nvvm.read.ptx.sreg.nctaid.", Query::GroupCount),
    ("__gen_ocl_get_global_id", Query::GlobalId),
    ("__gen_ocl_get_local_id", Query::LocalId),
    ("__gen_ocl_get_group_id", Query::GroupId),
    ("__gen_ocl_get_global_size", Query::GlobalSize),
    ("__gen_ocl_get_local_size", Query::LocalSize),
    ("__gen_ocl_get_num_groups", Query::GroupCount),
];

const SYNCHRONIZERS: [(&str, Op); 8] = [
    ("amdgcn.s.barrier", Op::Barrier(Scope::Workgroup)),
    ("amdgcn.wave.barrier", Op::Barrier(Scope::Subgroup)),
    ("nvvm.barrier0", Op::Barrier(Scope::Workgroup)),
    ("nvvm.bar.sync", Op::Barrier(Scope::Workgroup)),
    ("nvvm.barrier.cta.sync.aligned.all", Op::Barrier(Scope::Workgroup)),
    ("nvvm.membar.cta", Op::Fence(Scope::Workgroup)),
    ("nvvm.membar.gl", Op::Fence(Scope::Device)),
    ("nvvm.membar.sys", Op::Fence(Scope::Device)),
];

#[rustfmt::skip]
const OPS: [(&str, Op); 18] = [
    ("fabs", Op::FAbs), ("sqrt", Op::Sqrt), ("fma", Op::Fma), ("fmuladd", Op::Fma), ("minnum", Op::FMin),
    ("maxnum", Op::FMax), ("floor", Op::Floor), ("ceil", Op::Ceil), ("trunc", Op::RoundToZero),
    ("rint", Op::RoundToEven), ("nearbyint", Op::RoundToEven), ("roundeven", Op::RoundToEven), ("abs", Op::IAbs),
    ("smin", Op::SMin), ("smax", Op::SMax), ("umin", Op::UMin), ("umax", Op::UMax), ("ctpop", Op::PopCount),
];

/// What follows `vector.reduce.`, where the order does not matter.
#[rustfmt::skip]
const REDUCTIONS: [(&str, Op); 11] = [
    ("add", Op::IAdd), ("mul", Op::IMul), ("and", Op::And), ("or", Op::Or), ("xor", Op::Xor), ("smin", Op::SMin),
    ("smax", Op::SMax), ("umin", Op::UMin), ("umax", Op::UMax), ("fmin", Op::FMin), ("fmax", Op::FMax),
];

const SAME_AS_BUILTINS: [&str; 13] =
    ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "round", "copysign", "ldexp"];

/// Each with its builtin, and whether its integers are signed.
#[rustfmt::skip]
const RENAMED: [(&str, &str, bool); 6] = [
    ("powi", "pown", true), ("bitreverse", "bit_reverse", false), ("sadd.sat", "add_sat", true),
    ("uadd.sat", "add_sat", false), ("ssub.sat", "sub_sat", true), ("usub.sat", "sub_sat", false),
];

/// The name of an intrinsic without `llvm.` and the types that end it.
fn stem(name: &str) -> Option<&str> {
    let is_type =
        |part: &str| part.starts_with(['i', 'f', 'v', 'p']) && part[1..].starts_with(|it: char| it.is_ascii_digit());
    let mut stem = name.strip_prefix("llvm.")?;
    while let Some((start, _)) = stem.rsplit_once('.').filter(|parts| is_type(parts.1)) {
        stem = start;
    }
    Some(stem)
}

pub fn has_no_effect(name: &str) -> bool {
    stem(name).is_some_and(|stem| HINTS.iter().any(|hint| stem.starts_with(hint)))
}

fn query(name: &str) -> Option<(Query, u64)> {
    let (query, axis) = QUERIES.iter().find_map(|row| Some((row.1, name.strip_prefix(row.0)?)))?;
    Some((query, ["x", "y", "z", "0", "1", "2"].iter().position(|&it| it == axis)? as u64 % 3))
}

impl Body<'_, '_, '_> {
    /// Gives nothing if there is no such intrinsic. `list` is the text of the arguments.
    pub fn intrinsic(&mut self, name: &str, args: &[Operand], list: Cursor, result: &Ty) -> Result<Option<Values>> {
        let (stem, values): (_, Values) = (stem(name).unwrap_or_default(), args.iter().map(|it| it.value).collect());
        let is_whole = !args.iter().any(|arg| arg.ty.is_odd());
        let value = match (stem, args) {
            _ if let Some((query, axis)) = query(name) => {
                let axis = self.b.constant(Type::I32, axis);
                let answer = self.b.emit(Op::Query(query), Type::I64, &[axis]);
                self.fit(answer, result, false)?
            }
            (_, [_, ..]) if name == "printf" => self.b.emit(Op::Printf, Type::I32, &values),
            (_, [bits]) if name == "__translate_sampler_initializer" => self.coerce(bits.value, result.ir()?)?,
            _ if let Some(row) = SYNCHRONIZERS.iter().find(|row| row.0 == stem) => self.b.emit(row.1, Type::Void, &[]),
            _ if let Some(row) = OPS.iter().find(|row| row.0 == stem) => self.lanewise(row.1, result, &values)?,
            _ if SAME_AS_BUILTINS.contains(&stem) => self.builtin_on(stem, &values, true, result.ir()?)?,
            ("expect" | "canonicalize", [first, ..]) => first.value,
            (_, [vector])
                if let Some(row) = REDUCTIONS.iter().find(|row| stem.strip_prefix("vector.reduce.") == Some(row.0)) =>
            {
                let lanes = self.lanes(vector.value);
                lanes[1..].iter().try_fold(lanes[0], |total, &lane| self.lanewise(row.1, result, &[total, lane]))?
            }
            ("memcpy" | "memcpy.inline" | "memmove" | "memset", [to, source, size, ..]) => {
                self.bulk(stem, [to.value, source.value], size, list)?
            }
            _ if !is_whole => return Ok(None),
            _ if let Some(row) = RENAMED.iter().find(|row| row.0 == stem) => {
                self.builtin_on(row.1, &values, row.2, result.ir()?)?
            }
            ("ctlz", _) => self.lanewise(Op::Clz, result, &values)?,
            ("cttz", _) => self.lanewise(Op::Ctz, result, &values)?,
            ("bswap", [only]) => self.swap_bytes(only),
            ("fshl" | "fshr", [high, low, count]) => self.funnel_shift(stem == "fshl", high, low.value, count.value),
            ("is.fpclass", [float, classes]) => self.is_in_classes(float, classes.value)?,
            (_, [a, b]) if let Some(name) = stem.strip_suffix(".with.overflow") => {
                return self.checked(name, &a.ty, [a.value, b.value]).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(Values::from_elem(value, 1)))
    }

    /// Copies or fills memory.
    fn bulk(&mut self, stem: &str, [to, source]: [Value; 2], size: &Operand, list: Cursor) -> Result<Value> {
        let (size, fills) = (self.long(size, false)?, stem == "memset");
        let mut align = u32::MAX;
        for pointer in list.items().take(if fills { 1 } else { 2 }) {
            align = align.min(pointer.alignment()?.unwrap_or(1));
        }
        match self.b.as_constant(size).and_then(|size| i32::try_from(size).ok()).map(i32::cast_unsigned) {
            Some(size) if stem.starts_with("memcpy") => {
                Ok(self.b.emit(Op::MemCopy(size, align), Type::Void, &[to, source]))
            }
            Some(size) if fills && self.b.as_constant(source) == Some(0) => {
                Ok(self.b.emit(Op::MemZero(size, align), Type::Void, &[to]))
            }
            _ => {
                let name = format!("__builtin_{}", stem.trim_end_matches(".inline"));
                self.builtin_on(&name, &[to, source, size], false, Type::Void)
            }
        }
    }

    fn swap_bytes(&mut self, operand: &Operand) -> Value {
        let (ty, bits) = (self.b.ty(operand.value), u64::from(operand.ty.bits()));
        (0..bits / 8).fold(self.b.constant(ty, 0), |swapped, index| {
            let lowered = self.with_constant(Op::LShr, operand.value, 8 * index);
            let byte = self.with_constant(Op::And, lowered, 0xff);
            let placed = self.with_constant(Op::Shl, byte, bits - 8 - 8 * index);
            self.b.binary(Op::Or, swapped, placed)
        })
    }

    fn funnel_shift(&mut self, is_left: bool, high: &Operand, low: Value, count: Value) -> Value {
        if high.value == low {
            let count = if is_left { count } else { self.b.unary(Op::INeg, count) };
            return self.b.binary(Op::RotateLeft, low, count);
        }
        let (kept, with, entering, against) =
            if is_left { (high.value, Op::Shl, low, Op::LShr) } else { (low, Op::LShr, high.value, Op::Shl) };
        // In two steps, so that a count of zero shifts by the whole width.
        let (entering, rest) = (self.with_constant(against, entering, 1), self.b.unary(Op::Not, count));
        let (kept, entering) = (self.b.binary(with, kept, count), self.b.binary(against, entering, rest));
        self.b.binary(Op::Or, kept, entering)
    }

    /// The mask's bits are the two NaNs, and then the classes from minus infinity up to plus infinity.
    fn is_in_classes(&mut self, float: &Operand, mask: Value) -> Result<Value> {
        let (ty, whole) = (float.ty.ir()?, Scalar::int(float.ty.bits()));
        let (Some(scalar), Some(whole), Some(mask)) =
            (ty.scalar().filter(|it| it.is_float()), whole, self.b.as_constant(mask))
        else {
            refuse!("`llvm.is.fpclass` takes a float and a constant")
        };
        let bits = self.b.emit(Op::Bitcast, ty.with_scalar(whole), &[float.value]);
        let (sign, infinity) = (scalar.sign_bit(), scalar.float_bits(f64::INFINITY));
        let normal = 1 << infinity.trailing_zeros();
        let starts = [0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign];
        let mut result = self.b.constant(ty.with_scalar(Scalar::Bool), 0);
        for (sign, classes) in [(0, [6, 7, 8, 9, 0, 1]), (sign, [5, 4, 3, 2, 0, 1])] {
            for (range, _) in starts.windows(2).zip(classes).filter(|(_, class)| mask >> class & 1 != 0) {
                let distance = self.with_constant(Op::ISub, bits, sign + range[0]);
                let is_inside = self.with_constant(Op::ULt, distance, range[1] - range[0]);
                result = self.b.binary(Op::Or, result, is_inside);
            }
        }
        Ok(result)
    }

    /// The wrapped result, and whether it differs from the true one.
    fn checked(&mut self, name: &str, ty: &Ty, args: [Value; 2]) -> Result<Values> {
        let (is_signed, operation) = (name.starts_with('s'), name.get(1..).unwrap_or_default());
        let Some(&(_, op)) =
            [("add", Op::IAdd), ("sub", Op::ISub), ("mul", Op::IMul)].iter().find(|row| row.0 == operation)
        else {
            refuse!("`llvm.{name}.with.overflow` is not supported")
        };
        let (ir, wrapped) = (ty.ir()?, self.lanewise(op, ty, &args)?);
        let compared = match op {
            Op::IMul if is_signed => {
                [self.lanewise(Op::SMulHigh, ty, &args)?, self.with_constant(Op::AShr, wrapped, (ty.bits() - 1).into())]
            }
            Op::IMul => [self.lanewise(Op::UMulHigh, ty, &args)?, self.b.constant(ir, 0)],
            _ => [self.builtin_on(&format!("{operation}_sat"), &args, is_signed, ir)?, wrapped],
        };
        Ok([wrapped, self.lanewise(Op::INe, ty, &compared)?].into_iter().collect())
    }
}
