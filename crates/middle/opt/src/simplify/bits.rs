//! Which bits of an integer may be set. That removes needless masks and turns signed ops into cheaper unsigned ones.

use cruller_ir::kernel::Query;
use cruller_ir::{EntityRef, Node, Op, Scalar, Type, Value};

use super::Simplifier;

/// No device has groups, or sub-groups, of this many items.
const GROUP_SIZE_LIMIT: u64 = 1 << 16;

fn all_of(ty: Type) -> u64 {
    ty.scalar().map_or(u64::MAX, Scalar::mask)
}

/// Every bit up to the highest one that is set.
fn smear(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

pub(super) fn of_leaf(node: &Node) -> u64 {
    match node.op {
        Op::Const(bits) => bits,
        _ => all_of(node.ty),
    }
}

impl Simplifier {
    /// The bits that may be set in any lane of a value, which is also a bound on it as an unsigned number.
    pub fn ones(&self, value: Value) -> u64 {
        self.facts.get(value.index()).map_or_else(|| of_leaf(&self[value]), |fact| fact.ones)
    }

    /// Records that a value, as an unsigned number, never exceeds `limit`.
    pub fn bound(&mut self, value: Value, limit: u64) {
        self.catch_up();
        self.facts[value.index()].ones &= smear(limit);
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.ones(value) <= all_of(self.ty(value)) >> 1
    }

    pub(super) fn possible_ones(&self, op: Op, ty: Type, args: &[Value]) -> u64 {
        let all = all_of(ty);
        let Type::Number(scalar, _) = ty else { return all };
        let ones = |index: usize| self.ones(args[index]);
        let count = || self.as_constant(args[1]).map(|count| count as u32 % scalar.bits());
        let above = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        all & match op {
            Op::And => ones(0) & ones(1),
            Op::Or | Op::Xor | Op::UMax | Op::SMax | Op::SMin => ones(0) | ones(1),
            Op::UMin => smear(ones(0).min(ones(1))),
            Op::IAdd => smear(ones(0).saturating_add(ones(1))) & above((ones(0) | ones(1)).trailing_zeros()),
            Op::IMul => {
                smear(ones(0).saturating_mul(ones(1))) & above(ones(0).trailing_zeros() + ones(1).trailing_zeros())
            }
            Op::Shl => count().map_or(all, |count| ones(0) << count),
            Op::LShr => count().map_or(smear(ones(0)), |count| ones(0) >> count),
            Op::UDiv | Op::URem => match self.as_constant(args[1]) {
                Some(divisor @ 1..) => smear(if op == Op::UDiv { ones(0) / divisor } else { divisor - 1 }),
                _ => all,
            },
            Op::Clz | Op::Ctz | Op::PopCount => smear(scalar.bits().into()),
            Op::Trunc | Op::ZExt | Op::Splat => ones(0),
            Op::Extract(_) if self.ty(args[0]).is_vector() => ones(0),
            Op::Select => ones(1) | ones(2),
            Op::Query(Query::LocalId | Query::LocalSize | Query::EnqueuedLocalSize | Query::MaxSubgroupSize) => {
                GROUP_SIZE_LIMIT - 1
            }
            _ => all,
        }
    }
}
