//! The notation of the algebraic rules: `pattern if guard => replacement;`.
//!
//! | | in a pattern | in a replacement |
//! |---|---|---|
//! | `Op(x, y)` | a node of that op | emits one |
//! | `a` | binds any value | that value |
//! | `[c]` | binds the bits of a uniform constant | a constant with the bits of a Rust expression |
//! | `0`, `1.0`, `true` | that constant | that constant |
//! | `{x}` | equals a Rust expression: a bound value, or a number | the value of a Rust expression |
//!
//! A commutative op at the root matches both ways round, and has any constant second.

use cruller_ir::{Function, Op, Scalar, Type, Value, Yields};
use smallvec::SmallVec;

use super::Simplifier;

/// Matches each operand against its pattern, or returns `None`.
macro_rules! bind_operands {
    ($s:ident, $args:expr; $($head:tt $(($($inner:tt)*))?),*) => {
        let mut args = $args.iter().copied();
        $(
            let arg = args.next()?;
            bind!($s, arg; $head $(($($inner)*))?);
        )*
    };
}

macro_rules! bind {
    ($s:ident, $value:ident; $op:ident()) => {
        ($s[$value].op == Op::$op).then_some(())?;
    };
    ($s:ident, $value:ident; $op:ident($($operands:tt)*)) => {
        ($s[$value].op == Op::$op).then_some(())?;
        bind_operands!($s, $s[$value].args; $($operands)*);
    };
    ($s:ident, $value:ident; [$bits:ident]) => {
        let $bits = $s.as_constant($value)?;
    };
    ($s:ident, $value:ident; {$expected:expr}) => {
        Term::from($expected).matches($s, $value).then_some(())?;
    };
    ($s:ident, $value:ident; $expected:literal) => {
        bind!($s, $value; {$expected});
    };
    ($s:ident, $value:ident; $name:pat) => {
        let $name = $value;
    };
}

macro_rules! replacement {
    ($s:ident, $ty:ident; $op:ident($($head:tt $(($($inner:tt)*))?),*)) => {{
        let operands = [$(replacement!($s, $ty; $head $(($($inner)*))?)),*];
        Term::Value($s.build(Op::$op, $ty, &operands))
    }};
    ($s:ident, $ty:ident; [$bits:expr]) => {
        Term::Bits($bits)
    };
    ($s:ident, $ty:ident; {$term:expr}) => {
        Term::from($term)
    };
    ($s:ident, $ty:ident; $term:tt) => {
        Term::from($term)
    };
}

/// Defines `apply`, which tries the rules for an op in order. Guards and replacements may name the simplifier, the
/// result's type, and the scalar of the last operand, as the header calls them.
macro_rules! rules {
    (
        |$s:ident, $ty:ident, $scalar:ident|
        $($op:ident($($operands:tt)*) $(if $guard:expr)? => $head:tt $(($($inner:tt)*))?;)*
    ) => {
        pub(super) fn apply($s: &mut Simplifier, op: Op, $ty: Type, args: &[Value]) -> Option<Value> {
            let $scalar = $s.ty(*args.last()?).scalar().unwrap_or(Scalar::I64);
            match op {
                $(Op::$op if let Some(term) = attempt(#[inline(always)] || {
                    bind_operands!($s, args; $($operands)*);
                    $($guard.then_some(())?;)?
                    #[cfg(test)]
                    tests::note(stringify!($op($($operands)*) $(if $guard)?));
                    Some(replacement!($s, $ty; $head $(($($inner)*))?))
                }) => Some(term.value($s, $ty)),)*
                _ => None,
            }
        }

        #[cfg(test)]
        const PATTERNS: &[&str] = &[$(stringify!($op($($operands)*) $(if $guard)?)),*];
    };
}

/// Gives `?` a scope of one rule.
#[inline(always)]
pub(super) fn attempt(rule: impl FnOnce() -> Option<Term>) -> Option<Term> {
    rule()
}

/// A value, or a constant that takes its type from where it stands.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Value(Value),
    Bits(u64),
    Float(f64),
}

macro_rules! terms {
    ($($ty:ty => $variant:ident $(as $cast:ty)?,)*) => {$(
        impl From<$ty> for Term {
            #[inline]
            fn from(value: $ty) -> Self {
                Self::$variant(value $(as $cast)?)
            }
        }
    )*};
}

terms! {
    Value => Value,
    u64 => Bits,
    i32 => Bits as u64,
    bool => Bits as u64,
    f64 => Float,
}

impl Term {
    #[inline]
    pub(super) fn matches(self, function: &Function, value: Value) -> bool {
        match (self, function[value].op, function.ty(value)) {
            (Self::Value(expected), ..) => value == expected,
            (Self::Bits(expected), Op::Const(bits), Type::Number(scalar, _)) => bits == expected & scalar.mask(),
            (Self::Float(expected), Op::Const(bits), Type::Number(scalar, _)) => bits == scalar.float_bits(expected),
            _ => false,
        }
    }

    pub(super) fn value(self, function: &mut Function, ty: Type) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Bits(bits) => function.constant(ty, bits),
            Self::Float(number) => function.float(ty, number),
        }
    }
}

impl Simplifier {
    /// Emits one op of a replacement. A conversion, or an op of constants alone, gives the rule's type.
    pub(super) fn build(&mut self, op: Op, rule_ty: Type, terms: &[Term]) -> Value {
        let typed = &terms[usize::from(op == Op::Select)..];
        let operand = typed.iter().find_map(|term| if let Term::Value(value) = *term { Some(value) } else { None });
        let operand_ty = operand.map_or(rule_ty, |value| self.ty(value));
        let ty = match op.signature().map(|signature| signature.yields) {
            Some(Yields::Same) => operand_ty,
            Some(Yields::Bool) => operand_ty.with_scalar(Scalar::Bool),
            None if op == Op::Select => operand_ty,
            _ => rule_ty,
        };
        let constant_ty = if op == Op::PtrAdd { Type::I64 } else { operand_ty };
        let args: SmallVec<[Value; 3]> = terms.iter().map(|term| term.value(self, constant_ty)).collect();
        self.emit(op, ty, &args)
    }
}
