//! Lanewise ops. The IR defines them for every operand, so what LLVM leaves undefined is guarded or frozen.

use cruller_ir::{Flags, Node, Op, Scalar, Type};

use super::Writer;
use crate::syntax::{Operand, constant, type_name};

/// Without `nnan` and `ninf`, which make poison.
const FAST: &str = " reassoc nsz arcp contract afn";

/// The shape of the instructions for an op.
enum Form {
    Binary(&'static str),
    Shift(&'static str),
    Divide(&'static str),
    /// How the operands are widened.
    MultiplyHigh(&'static str),
    Cast(&'static str),
    /// A cast that gives poison out of range.
    PartialCast(&'static str),
    Intrinsic(&'static str),
    /// An intrinsic whose last operand says whether its edge case is poison.
    TotalIntrinsic(&'static str),
}

#[rustfmt::skip]
const FORMS: &[(Op, Form)] = {
    use Form::*;
    &[
        (Op::IAdd, Binary("add")), (Op::ISub, Binary("sub")), (Op::IMul, Binary("mul")),
        (Op::And, Binary("and")), (Op::Or, Binary("or")), (Op::Xor, Binary("xor")),
        (Op::FAdd, Binary("fadd")), (Op::FSub, Binary("fsub")), (Op::FMul, Binary("fmul")), (Op::FDiv, Binary("fdiv")),
        (Op::IEq, Binary("icmp eq")), (Op::SLt, Binary("icmp slt")), (Op::ULt, Binary("icmp ult")),
        (Op::INe, Binary("icmp ne")), (Op::SLe, Binary("icmp sle")), (Op::ULe, Binary("icmp ule")),
        (Op::FEq, Binary("fcmp oeq")), (Op::FNe, Binary("fcmp une")),
        (Op::FLt, Binary("fcmp olt")), (Op::FLe, Binary("fcmp ole")),
        (Op::Shl, Shift("shl")), (Op::LShr, Shift("lshr")), (Op::AShr, Shift("ashr")),
        (Op::SDiv, Divide("sdiv")), (Op::UDiv, Divide("udiv")), (Op::SRem, Divide("srem")), (Op::URem, Divide("urem")),
        (Op::SMulHigh, MultiplyHigh("sext")), (Op::UMulHigh, MultiplyHigh("zext")),
        (Op::Trunc, Cast("trunc")), (Op::ZExt, Cast("zext")), (Op::SExt, Cast("sext")), (Op::Bitcast, Cast("bitcast")),
        (Op::SToF, Cast("sitofp")), (Op::UToF, Cast("uitofp")),
        (Op::FToS, PartialCast("fptosi")), (Op::FToU, PartialCast("fptoui")),
        (Op::SMin, Intrinsic("smin")), (Op::UMin, Intrinsic("umin")), (Op::FMin, Intrinsic("minnum")),
        (Op::SMax, Intrinsic("smax")), (Op::UMax, Intrinsic("umax")), (Op::FMax, Intrinsic("maxnum")),
        (Op::Fma, Intrinsic("fma")), (Op::FAbs, Intrinsic("fabs")), (Op::Sqrt, Intrinsic("sqrt")),
        (Op::Floor, Intrinsic("floor")), (Op::RoundToZero, Intrinsic("trunc")),
        (Op::Ceil, Intrinsic("ceil")), (Op::RoundToEven, Intrinsic("rint")),
        (Op::PopCount, Intrinsic("ctpop")),
        (Op::IAbs, TotalIntrinsic("abs")), (Op::Clz, TotalIntrinsic("ctlz")), (Op::Ctz, TotalIntrinsic("cttz")),
    ]
};

impl Writer<'_> {
    /// `None` if the node is not arithmetic.
    pub(super) fn arithmetic(&mut self, node: &Node, args: &[Operand]) -> Option<Operand> {
        let (from, to) = (self.function.ty(*node.args.first()?).scalar()?, node.ty.scalar()?);
        let (a, ty) = (&args[0], type_name(node.ty));
        let flags = if to.is_float() && node.flags.contains(Flags::FAST) { FAST } else { "" };
        let Some((_, form)) = FORMS.iter().find(|(op, _)| *op == node.op) else {
            return self.irregular(node.op, from, to, args);
        };
        Some(match *form {
            Form::Binary(name) => {
                let is_inexact = node.op.may_be_inexact(node.ty) && node.flags.contains(Flags::INEXACT);
                let accuracy = if is_inexact { ", !fpmath !{float 2.5}" } else { "" };
                self.assign(&ty, format_args!("{name}{flags} {a}, {}{accuracy}", args[1].name))
            }
            Form::Shift(name) => {
                let count = match self.function.as_constant(node.args[1]) {
                    Some(count) => a.like((count % u64::from(to.bits())) as i64),
                    None => self.binary("and", &args[1], &a.like(i64::from(to.bits()) - 1)),
                };
                self.binary(name, a, &count)
            }
            Form::Divide(name) => {
                let divisor = self.safe_divisor(node, to, a, &args[1]);
                self.binary(name, a, &divisor)
            }
            Form::MultiplyHigh(_) if to.bits() == 64 => self.long_multiply_high(node.op == Op::SMulHigh, a, &args[1]),
            Form::MultiplyHigh(widen) => {
                let [a, b] = [a, &args[1]].map(|factor| self.cast(widen, factor, &format!("i{}", 2 * to.bits())));
                let product = self.binary("mul", &a, &b);
                let high = self.binary("lshr", &product, &product.like(to.bits().into()));
                self.cast("trunc", &high, &ty)
            }
            Form::Cast(name) => self.cast(name, a, &ty),
            Form::PartialCast(name) => {
                let converted = self.cast(name, a, &ty);
                self.freeze(&converted)
            }
            Form::Intrinsic(name) => self.overloaded(flags, name, to, args),
            Form::TotalIntrinsic(name) => self.overloaded("", name, to, &[a.clone(), Operand::new("i1", false)]),
        })
    }

    /// The ops that share their form with no other.
    fn irregular(&mut self, op: Op, from: Scalar, to: Scalar, args: &[Operand]) -> Option<Operand> {
        let (a, ty) = (&args[0], type_name(to.into()));
        Some(match op {
            Op::INeg => self.binary("sub", &a.like(0), a),
            Op::Not => self.binary("xor", a, &Operand::new(&ty, constant(to.into(), to.mask()))),
            Op::RotateLeft => self.overloaded("", "fshl", to, &[a.clone(), a.clone(), args[1].clone()]),
            Op::FNeg => self.assign(&ty, format_args!("fneg {a}")),
            Op::FConvert => self.cast(if to.bits() < from.bits() { "fptrunc" } else { "fpext" }, a, &ty),
            Op::FastRcp | Op::FastRsqrt => {
                // The approximations for doubles go wrong at zero and infinity.
                let flags = if Type::from(to) == Type::F32 { " contract afn" } else { "" };
                let divisor = if op == Op::FastRcp { a.clone() } else { self.overloaded(flags, "sqrt", to, args) };
                self.binary(&format!("fdiv{flags}"), &Operand::new(&ty, "1.0"), &divisor)
            }
            _ => return None,
        })
    }

    /// From the products of the halves, as the hardware must. Not every reader of LLVM IR knows `i128`.
    fn long_multiply_high(&mut self, is_signed: bool, a: &Operand, b: &Operand) -> Operand {
        let halves = |writer: &mut Self, whole: &Operand| {
            [writer.binary("and", whole, &whole.like(u32::MAX.into())), writer.binary("lshr", whole, &whole.like(32))]
        };
        let ([a_low, a_high], [b_low, b_high]) = (halves(self, a), halves(self, b));
        let (lowest, mut high) = (self.binary("mul", &a_low, &b_low), self.binary("mul", &a_high, &b_high));
        let [_, mut middle] = halves(self, &lowest);
        for (x, y) in [(&a_high, &b_low), (&a_low, &b_high)] {
            let product = self.binary("mul", x, y);
            let sum = self.binary("add", &product, &middle);
            let [rest, carry] = halves(self, &sum);
            (middle, high) = (rest, self.binary("add", &high, &carry));
        }
        for (x, y) in [(a, b), (b, a)].into_iter().filter(|_| is_signed) {
            let sign = self.binary("ashr", x, &x.like(63));
            let excess = self.binary("and", &sign, y);
            high = self.binary("sub", &high, &excess);
        }
        high
    }

    /// Division by one stands in for division by zero, and for the one that overflows.
    fn safe_divisor(&mut self, node: &Node, scalar: Scalar, a: &Operand, b: &Operand) -> Operand {
        if self.function.as_signed(node.args[1]).is_some_and(|divisor| !matches!(divisor, 0 | -1)) {
            return b.clone();
        }
        let mut is_undefined = self.compare("icmp eq", b, &b.like(0));
        if matches!(node.op, Op::SDiv | Op::SRem) {
            let is_least = self.compare("icmp eq", a, &a.like(scalar.signed(scalar.sign_bit())));
            let negates = self.compare("icmp eq", b, &b.like(-1));
            let overflows = self.binary("and", &is_least, &negates);
            is_undefined = self.binary("or", &is_undefined, &overflows);
        }
        self.select(&is_undefined, &b.like(1), b)
    }

    /// An intrinsic whose name ends in its type.
    pub(super) fn overloaded(&mut self, flags: &str, name: &str, scalar: Scalar, args: &[Operand]) -> Operand {
        self.intrinsic(flags, &args[0].ty, &format!("{name}.{}", scalar.with_sign(true)), args)
    }
}
