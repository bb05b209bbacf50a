//! The algebraic rules, in the notation of [`pattern`](super::pattern). Each holds for scalars and vectors alike.

use cruller_ir::{Flags, Op, Scalar, Type, Value};

use super::pattern::{Term, attempt};
use super::{Simplifier, Style};

rules! {
    |s, ty, t|

    IAdd(a, 0) => a;
    IAdd(IAdd(a, [c]), [d]) => IAdd(a, [c.wrapping_add(d)]);
    IAdd(ISub([c], a), [d]) => ISub([c.wrapping_add(d)], a);
    IAdd(ISub(a, b), {b}) => a;
    IAdd(a, INeg(b)) => ISub(a, b);
    IAdd(Shl(a, [n]), LShr({a}, [m])) if s.rotates(n, m, t) => RotateLeft(a, [n]);
    ISub(a, 0) => a;
    ISub(0, a) => INeg(a);
    ISub(a, {a}) => 0;
    ISub(a, [c]) if s.machine() => IAdd(a, [c.wrapping_neg()]);
    ISub(IAdd(a, b), {b}) => a;
    ISub(IAdd(a, b), {a}) => b;
    ISub(a, ISub({a}, b)) => b;
    ISub(a, INeg(b)) => IAdd(a, b);
    ISub([c], IAdd(a, [d])) => ISub([c.wrapping_sub(d)], a);
    INeg(INeg(a)) => a;
    INeg(ISub(a, b)) => ISub(b, a);
    INeg(ZExt(a)) if s.machine() && s.ty(a).is_bool() => SExt(a);
    IAbs(a) if s.is_non_negative(a) => a;

    IMul(_, 0) => 0;
    IMul(a, 1) => a;
    IMul(a, {-1}) => INeg(a);
    IMul(IMul(a, [c]), [d]) => IMul(a, [c.wrapping_mul(d)]);
    IMul(Shl(a, [n]), [c]) if n < width(t) => IMul(a, [c << n]);
    IMul(IAdd(a, [c]), [d]) if s.machine() && t == Scalar::I64 => IAdd(IMul(a, [d]), [c.wrapping_mul(d)]);
    IMul(a, [c]) if s.machine() && c.is_power_of_two() => Shl(a, [c.ilog2().into()]);

    UDiv(a, 1) => a;
    UDiv(a, [c]) if s.ones(a) < c => 0;
    UDiv(a, [c]) if s.machine() && c.is_power_of_two() => LShr(a, [c.ilog2().into()]);
    UDiv(a, [c]) if s.machine() && c > t.sign_bit() => ZExt(ULe([c], a));
    UDiv(a, [c]) if s.machine() && c != 0 => {s.unsigned_quotient(a, c, t)};
    UDiv(a, Shl(1, n)) if s.machine() => LShr(a, n);
    URem(_, 1) => 0;
    URem(a, [c]) if s.ones(a) < c => a;
    URem(a, [c]) if s.machine() && c.is_power_of_two() => And(a, [c - 1]);
    URem(a, b) if s.machine() && s.as_constant(b) != Some(0) => ISub(a, IMul(UDiv(a, b), b));
    SDiv(a, 1) => a;
    SDiv(a, {-1}) => INeg(a);
    SDiv(a, b) if s.machine() && s.is_non_negative(a) && s.is_non_negative(b) => UDiv(a, b);
    SDiv(a, [c]) if s.machine() && t.signed(c) > 0 => {s.signed_quotient(a, c, t)};
    SDiv(a, [c]) if s.machine() && c > t.sign_bit() => INeg(SDiv(a, [c.wrapping_neg()]));
    SRem(_, 1) => 0;
    SRem(a, b) if s.machine() && s.is_non_negative(a) && s.is_non_negative(b) => URem(a, b);
    SRem(a, b) if s.machine() && s.as_constant(b) != Some(0) => ISub(a, IMul(SDiv(a, b), b)); // shares the quotient

    SMin(a, {a}) => a;
    SMax(a, {a}) => a;
    SMax(a, 0) if s.is_non_negative(a) => a;
    UMin(a, {a}) => a;
    UMin(a, [c]) if s.ones(a) <= c => a;
    UMax(a, {a}) => a;
    UMax(a, 0) => a;

    And(a, {a}) => a;
    And(a, [c]) if s.ones(a) & !c == 0 => a;
    And(And(a, [c]), [d]) => And(a, [c & d]);
    And(And(a, b), {b}) => And(a, b);
    And(And(a, b), {a}) => And(a, b);
    And(Or(a, b), [c]) if s.ones(b) & c == 0 => And(a, [c]);
    And(Or(a, b), [c]) if s.ones(a) & c == 0 => And(b, [c]);
    And(Not(a), {a}) => 0;
    And(Not(a), Not(b)) => Not(Or(a, b));
    And(ZExt(a), ZExt(b)) if s.are_masks(a, b) => ZExt(And(a, b));
    And(SExt(a), SExt(b)) if s.are_masks(a, b) => SExt(And(a, b));
    And(SExt(a), 1) if s.ty(a).is_bool() => ZExt(a);
    Or(a, {a}) => a;
    Or(a, 0) => a;
    Or(a, [c]) if s.ones(a) & !c == 0 => [c];
    Or(Or(a, [c]), [d]) => Or(a, [c | d]);
    Or(Not(a), {a}) => {-1};
    Or(Not(a), Not(b)) => Not(And(a, b));
    Or(ZExt(a), ZExt(b)) if s.are_masks(a, b) => ZExt(Or(a, b));
    Or(SExt(a), SExt(b)) if s.are_masks(a, b) => SExt(Or(a, b));
    Or(Shl(a, [n]), LShr({a}, [m])) if s.rotates(n, m, t) => RotateLeft(a, [n]);
    Or(Shl(a, n), LShr({a}, INeg({n}))) if s.machine() => RotateLeft(a, n);
    Or(LShr(a, n), Shl({a}, INeg({n}))) if s.machine() => RotateLeft(a, INeg(n));
    Xor(a, {a}) => 0;
    Xor(a, 0) => a;
    Xor(a, {-1}) => Not(a);
    Xor(Xor(a, [c]), [d]) => Xor(a, [c ^ d]);
    Xor(Xor(a, b), {b}) => a;
    Xor(Xor(a, b), {a}) => b;
    Xor(ZExt(a), 1) if s.ty(a).is_bool() => ZExt(Not(a));
    Xor(Shl(a, [n]), LShr({a}, [m])) if s.rotates(n, m, t) => RotateLeft(a, [n]);
    Not(Not(a)) => a;
    Not(SExt(a)) if s.ty(a).is_bool() => SExt(Not(a));
    Not(IEq(a, b)) => INe(a, b);
    Not(INe(a, b)) => IEq(a, b);
    Not(SLt(a, b)) => SLe(b, a);
    Not(SLe(a, b)) => SLt(b, a);
    Not(ULt(a, b)) => ULe(b, a);
    Not(ULe(a, b)) => ULt(b, a);
    Not(FEq(a, b)) => FNe(a, b);
    Not(FNe(a, b)) => FEq(a, b);

    Shl(a, 0) => a;
    Shl(0, _) => 0;
    Shl(a, [n]) if s.machine() && n >= width(t) => Shl(a, [n % width(t)]);
    Shl(a, And(n, [c])) if s.keeps_count(c, t) => Shl(a, n);
    Shl(a, ISub({width(t)}, n)) if s.machine() => Shl(a, INeg(n));
    Shl(Shl(a, [n]), [m]) if n.saturating_add(m) < width(t) => Shl(a, [n + m]);
    Shl(IMul(a, [c]), [n]) if n < width(t) => IMul(a, [c << n]);
    Shl(LShr(a, [n]), {n}) if n < width(t) => And(a, [u64::MAX << n]);
    Shl(IAdd(a, [c]), [n]) if s.machine() && t == Scalar::I64 => IAdd(Shl(a, [n]), [c << n]);
    LShr(a, 0) => a;
    LShr(a, [n]) if s.machine() && n >= width(t) => LShr(a, [n % width(t)]);
    LShr(a, And(n, [c])) if s.keeps_count(c, t) => LShr(a, n);
    LShr(a, ISub({width(t)}, n)) if s.machine() => LShr(a, INeg(n));
    LShr(LShr(a, [n]), [m]) if n.saturating_add(m) < width(t) => LShr(a, [n + m]);
    LShr(Shl(a, [n]), {n}) if n < width(t) => And(a, [t.mask() >> n]);
    LShr(Or(a, b), [n]) if n < width(t) && s.ones(a) >> n == 0 => LShr(b, [n]);
    LShr(Or(a, b), [n]) if n < width(t) && s.ones(b) >> n == 0 => LShr(a, [n]);
    AShr(a, 0) => a;
    AShr(a, n) if s.machine() && s.is_non_negative(a) => LShr(a, n);
    AShr(a, [n]) if s.machine() && n >= width(t) => AShr(a, [n % width(t)]);
    AShr(a, And(n, [c])) if s.keeps_count(c, t) => AShr(a, n);
    AShr(AShr(a, [n]), [m]) if n.saturating_add(m) < width(t) => AShr(a, [n + m]);
    AShr(SExt(a), _) if s.ty(a).is_bool() => SExt(a);
    RotateLeft(a, 0) => a;
    RotateLeft(a, [n]) if n >= width(t) => RotateLeft(a, [n % width(t)]);
    RotateLeft(RotateLeft(a, [n]), [m]) => RotateLeft(a, [n.wrapping_add(m)]);

    IEq(a, {a}) => true;
    IEq(a, [c]) if c & !s.ones(a) != 0 => false;
    IEq(a, true) if t == Scalar::Bool => a;
    IEq(a, false) if t == Scalar::Bool => Not(a);
    IEq(ZExt(a), ZExt(b)) if s.are_masks(a, b) => Not(Xor(a, b));
    IEq(ZExt(a), [c]) if s.can_compare(a) => IEq(a, [c]);
    IEq(SExt(a), 0) if s.can_compare(a) => IEq(a, 0);
    IEq(IAdd(a, [c]), [d]) => IEq(a, [d.wrapping_sub(c)]);
    IEq(ISub(a, b), 0) => IEq(a, b);
    IEq(Select(a, [c], [d]), [e]) if s.is_like(a, ty) => Select(a, {c == e}, {d == e});
    INe(a, {a}) => false;
    INe(a, [c]) if c & !s.ones(a) != 0 => true;
    INe(a, false) if t == Scalar::Bool => a;
    INe(a, true) if t == Scalar::Bool => Not(a);
    INe(ZExt(a), ZExt(b)) if s.are_masks(a, b) => Xor(a, b);
    INe(ZExt(a), [c]) if s.can_compare(a) => INe(a, [c]);
    INe(SExt(a), 0) if s.can_compare(a) => INe(a, 0);
    INe(IAdd(a, [c]), [d]) => INe(a, [d.wrapping_sub(c)]);
    INe(ISub(a, b), 0) => INe(a, b);
    INe(Select(a, [c], [d]), [e]) if s.is_like(a, ty) => Select(a, {c != e}, {d != e});
    SLt(a, {a}) => false;
    SLt(SExt(a), 0) if s.ty(a).is_bool() => a;
    SLt(a, [c]) if s.is_non_negative(a) && t.signed(c) <= 0 => false;
    SLt(a, [c]) if s.is_non_negative(a) && t.signed(s.ones(a)) < t.signed(c) => true;
    SLt(SExt(a), SExt(b)) if s.are_words(a, b) => SLt(a, b);
    SLe(a, {a}) => true;
    SLe([c], a) if s.is_non_negative(a) && t.signed(c) <= 0 => true;
    SLe([c], a) if s.is_non_negative(a) && t.signed(s.ones(a)) < t.signed(c) => false;
    SLe(SExt(a), SExt(b)) if s.are_words(a, b) => SLe(a, b);
    ULt(a, {a}) => false;
    ULt(_, 0) => false;
    ULt(a, [c]) if s.ones(a) < c => true;
    ULt([c], a) if s.ones(a) <= c => false;
    ULt(ZExt(a), ZExt(b)) if s.are_words(a, b) => ULt(a, b);
    ULe(a, {a}) => true;
    ULe(0, _) => true;
    ULe(a, [c]) if s.ones(a) <= c => true;
    ULe([c], a) if s.ones(a) < c => false;
    ULe(ZExt(a), ZExt(b)) if s.are_words(a, b) => ULe(a, b);

    FAdd(a, {-0.0}) => a;
    FAdd(a, 0.0) if s.has_one_zero() => a; // -0 + 0 is +0
    FAdd(a, FNeg(b)) => FSub(a, b);
    FAdd(FMul(a, b), c) if s.may_fuse() => Fma(a, b, c);
    FSub(a, 0.0) => a;
    FSub({-0.0}, a) => FNeg(a);
    FSub(0.0, a) if s.has_one_zero() => FNeg(a);
    FSub(a, {a}) if s.may(Flags::FINITE) => 0.0; // inf - inf is NaN
    FSub(a, FNeg(b)) => FAdd(a, b);
    FSub(FMul(a, b), c) if s.may_fuse() => Fma(a, b, FNeg(c));
    FSub(c, FMul(a, b)) if s.may_fuse() => Fma(FNeg(a), b, c);
    FMul(a, 1.0) => a;
    FMul(a, {-1.0}) => FNeg(a);
    FMul(_, 0.0) if s.may(Flags::FAST | Flags::FINITE) => 0.0;
    FMul(FNeg(a), FNeg(b)) => FMul(a, b);
    FMul(FNeg(a), [c]) => FMul(a, [c ^ t.sign_bit()]);
    FDiv(a, [c]) if has_exact_reciprocal(c, t) => FMul(a, {1.0 / t.float(c)});
    FDiv(a, [c]) if s.machine() && s.may(Flags::FAST) && has_reciprocal(c, t) => FMul(a, {1.0 / t.float(c)});
    Fma(a, 1.0, b) => FAdd(a, b);
    Fma(1.0, a, b) => FAdd(a, b);
    Fma(a, {-1.0}, b) => FSub(b, a);
    Fma(a, b, {-0.0}) => FMul(a, b);
    Fma(a, b, 0.0) if s.may(Flags::FAST) => FMul(a, b);
    Fma(_, 0.0, a) if s.may(Flags::FAST | Flags::FINITE) => a;
    Fma(0.0, _, a) if s.may(Flags::FAST | Flags::FINITE) => a;
    Fma(FNeg(a), FNeg(b), c) => Fma(a, b, c);
    FNeg(FNeg(a)) => a;
    FAbs(FNeg(a)) => FAbs(a);
    FAbs(FAbs(a)) => FAbs(a);
    FMin(a, {a}) => a;
    FMax(a, {a}) => a;
    Floor(Floor(a)) => Floor(a);
    FLt(a, {a}) => false;
    FLt(FNeg(a), FNeg(b)) => FLt(b, a);
    FEq(a, {a}) if s.may(Flags::FINITE) => true;
    FNe(a, {a}) if s.may(Flags::FINITE) => false;

    Trunc(Trunc(a)) => Trunc(a);
    Trunc(ZExt(a)) if s.ty(a) == ty => a;
    Trunc(SExt(a)) if s.ty(a) == ty => a;
    Trunc(ZExt(a)) if s.width(a) < bits(ty) && bits(ty) >= 32 => ZExt(a);
    Trunc(SExt(a)) if s.width(a) < bits(ty) && bits(ty) >= 32 => SExt(a);
    Trunc(And(a, [c])) if !c << (64 - bits(ty)) == 0 => Trunc(a);
    Trunc(Or(a, b)) if s.ones(b) << (64 - bits(ty)) == 0 => Trunc(a);
    Trunc(Or(a, b)) if s.ones(a) << (64 - bits(ty)) == 0 => Trunc(b);
    ZExt(ZExt(a)) => ZExt(a);
    ZExt(Trunc(a)) if s.ty(a) == ty && (t.bits() < 32 || s.ones(a) <= t.mask() || s.machine() && ty.is_vector()) => And(a, [t.mask()]);
    SExt(SExt(a)) => SExt(a);
    SExt(ZExt(a)) => ZExt(a);
    SExt(Trunc(a)) if s.ty(a) == ty && s.ones(a) < t.sign_bit() => a;
    UToF(a) if s.machine() && s.is_non_negative(a) => SToF(a);
    SToF(SExt(a)) if s.width(a) == 32 => SToF(a);
    FConvert(FConvert(a)) if s.ty(a) == ty && t.bits() > bits(ty) => a;
    Bitcast(a) if s.ty(a) == ty => a;
    Bitcast(Bitcast(a)) => Bitcast(a);

    Select(c, a, b) if s.known(c).is_some() => {if s.known(c) == Some(true) { a } else { b }};
    Select(_, a, {a}) => a;
    Select(_, a, Undef()) => a;
    Select(_, Undef(), a) => a;
    Select(Not(c), a, b) => Select(c, b, a);
    Select(c, Select({c}, a, _), b) => Select(c, a, b);
    Select(c, a, Select({c}, _, b)) => Select(c, a, b);
    Select(c, Select(d, a, b), {b}) if s.ty(c) == s.ty(d) => Select(And(c, d), a, b);
    Select(c, a, Select(d, {a}, b)) if s.ty(c) == s.ty(d) => Select(Or(c, d), a, b);
    Select(c, a, false) if s.ty(c) == ty => And(c, a);
    Select(c, true, a) if s.ty(c) == ty => Or(c, a);
    Select(c, false, a) if s.ty(c) == ty => And(Not(c), a);
    Select(c, a, true) if s.ty(c) == ty => Or(Not(c), a);
    Select(c, 1, 0) if ty.is_int() && s.is_like(c, ty) => ZExt(c);
    Select(c, {-1}, 0) if ty.is_int() && s.is_like(c, ty) && s.machine() => SExt(c);
    Select(SLt(a, b), {a}, {b}) => SMin(a, b);
    Select(SLe(a, b), {a}, {b}) => SMin(a, b);
    Select(SLt(a, b), {b}, {a}) => SMax(a, b);
    Select(SLe(a, b), {b}, {a}) => SMax(a, b);
    Select(ULt(a, b), {a}, {b}) => UMin(a, b);
    Select(ULe(a, b), {a}, {b}) => UMin(a, b);
    Select(ULt(a, b), {b}, {a}) => UMax(a, b);
    Select(ULe(a, b), {b}, {a}) => UMax(a, b);
    Select(SLt(a, 0), INeg({a}), {a}) => IAbs(a);
    Select(FLt(a, b), {a}, {b}) if s.may(Flags::FAST | Flags::FINITE) => FMin(a, b);
    Select(FLt(a, b), {b}, {a}) if s.may(Flags::FAST | Flags::FINITE) => FMax(a, b);
    Any(Splat(a)) => a;
    All(Splat(a)) => a;
    MaskFromBits(MaskToBits(a)) if s.ty(a) == ty => a;

    // Constant offsets move outward, where they become part of an instruction's address.
    PtrAdd(p, 0) => p;
    PtrAdd(PtrAdd(p, [c]), [d]) => PtrAdd(p, [c.wrapping_add(d)]);
    PtrAdd(PtrAdd(p, [c]), a) => PtrAdd(PtrAdd(p, a), [c]);
    PtrAdd(p, IAdd(a, [c])) => PtrAdd(PtrAdd(p, a), [c]);
    PtrToInt(IntToPtr(a)) => a;
    PtrToInt([c]) => [c];
    IntToPtr(PtrToInt(p)) if s.ty(p) == ty => p;
    SpaceCast([c]) => [c];
    SpaceCast(SpaceCast(p)) if s.ty(p) == ty => p;
}

#[cfg(test)]
mod tests;

fn width(scalar: Scalar) -> u64 {
    scalar.bits().into()
}

fn bits(ty: Type) -> u32 {
    ty.scalar().map_or(64, Scalar::bits)
}

/// Whether a float and its reciprocal are both far from overflow and from the denormals.
fn has_reciprocal(bits: u64, scalar: Scalar) -> bool {
    let limit = if scalar == Scalar::F16 { 1e4 } else { 1e37 };
    (1.0 / limit..limit).contains(&scalar.float(bits).abs())
}

fn has_exact_reciprocal(bits: u64, scalar: Scalar) -> bool {
    has_reciprocal(bits, scalar) && scalar.float(bits).to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
}

impl Simplifier {
    fn machine(&self) -> bool {
        self.style == Style::Machine
    }

    fn may(&self, licence: Flags) -> bool {
        self.flags.contains(licence) && !self.flags.contains(Flags::PRECISE)
    }

    fn may_fuse(&self) -> bool {
        self.machine() && self.may(Flags::FAST)
    }

    /// Whether the sign of zero does not matter. GLSL promises nothing about it.
    fn has_one_zero(&self) -> bool {
        self.may(if self.machine() { Flags::FAST } else { Flags::empty() })
    }

    fn width(&self, value: Value) -> u32 {
        bits(self.ty(value))
    }

    /// Whether a value has as many lanes as a type.
    fn is_like(&self, value: Value, ty: Type) -> bool {
        self.ty(value).lanes() == ty.lanes()
    }

    /// Narrow integers are not compared, since machines widen them first.
    fn can_compare(&self, value: Value) -> bool {
        matches!(self.width(value), 1 | 32)
    }

    fn are_masks(&self, a: Value, b: Value) -> bool {
        self.ty(a).is_bool() && self.ty(b).is_bool()
    }

    fn are_words(&self, a: Value, b: Value) -> bool {
        self.width(a) == 32 && self.ty(a) == self.ty(b)
    }

    fn rotates(&self, left: u64, right: u64, scalar: Scalar) -> bool {
        self.machine() && left.checked_add(right) == Some(width(scalar)) && left != 0 && right != 0
    }

    /// Whether a mask keeps every bit of a shift count that matters.
    fn keeps_count(&self, mask: u64, scalar: Scalar) -> bool {
        self.machine() && !mask & (width(scalar) - 1) == 0
    }
}
