//! GLSL's operators, and how tightly each binds.

use cruller_ir::shader::Intrinsic;
use cruller_ir::{Op, Type};

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

impl Binding {
    /// What the right operand needs, since operators group from the left.
    pub fn tighter(self) -> Self {
        use Binding::*;
        [Or, And, BitOr, BitXor, BitAnd, Equality, Relation, Shift, Sum, Product, Prefix, Postfix, Postfix]
            [self as usize]
    }

    /// Few people remember how these group among the others.
    pub fn is_obscure(self) -> bool {
        matches!(self, Self::BitOr | Self::BitXor | Self::BitAnd | Self::Shift)
    }
}

/// The operator for an op that gives this type, if it has one. Vectors are compared by functions.
pub fn infix(op: Op, ty: Type) -> Option<(&'static str, Binding)> {
    use Binding as B;
    use Op::*;
    Some(match op {
        _ if ty.is_bool() && ty.is_vector() => return None,
        IAdd | FAdd => ("+", B::Sum),
        ISub | FSub => ("-", B::Sum),
        IMul | FMul | Intrinsic(self::Intrinsic::MatrixProduct | self::Intrinsic::MatrixScale) => ("*", B::Product),
        SDiv | UDiv | FDiv => ("/", B::Product),
        SRem | URem => ("%", B::Product),
        Shl => ("<<", B::Shift),
        LShr | AShr => (">>", B::Shift),
        And if ty.is_bool() => ("&&", B::And),
        Or if ty.is_bool() => ("||", B::Or),
        Xor if ty.is_bool() => ("!=", B::Equality),
        And => ("&", B::BitAnd),
        Or => ("|", B::BitOr),
        Xor => ("^", B::BitXor),
        IEq | FEq => ("==", B::Equality),
        INe | FNe => ("!=", B::Equality),
        SLt | ULt | FLt => ("<", B::Relation),
        SLe | ULe | FLe => ("<=", B::Relation),
        _ => return None,
    })
}

/// The comparison that holds exactly when this one does not, with the operands swapped. A NaN has no order.
pub fn opposite(op: Op) -> Option<Op> {
    use Op::*;
    let pairs = [(IEq, INe), (FEq, FNe), (SLt, SLe), (ULt, ULe)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find_map(|(from, to)| (from == op).then_some(to))
}
