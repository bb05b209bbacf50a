//! What the hardware lacks for double and half precision.

use cruller_ir::{Op, Type, Value};

use super::Lowering;

/// From here on, every double is an integer.
const INTEGRAL: f64 = (1_u64 << 52) as f64;

impl Lowering<'_> {
    /// `None` if there is an instruction for the op.
    pub(super) fn float_op(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let x = *args.first()?;
        Some(match (op, self.out.ty(x), ty) {
            (Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundToEven, Type::F64, _) => self.round(op, x),
            (Op::FastRcp | Op::FastRsqrt, Type::F64, _) => {
                let divisor = if op == Op::FastRcp { x } else { self.out.unary(Op::Sqrt, x) };
                let one = self.out.float(ty, 1.0);
                self.out.binary(Op::FDiv, one, divisor)
            }
            (Op::FConvert, Type::F64, Type::F16) => {
                let single = self.narrowed_to_odd(x);
                self.verbatim(op, ty, &[single])
            }
            (Op::FConvert, Type::F16, Type::F64) | (Op::FToS | Op::FToU, Type::F16, _) => {
                let single = self.out.emit(Op::FConvert, Type::F32, &[x]);
                self.verbatim(op, ty, &[single])
            }
            (Op::SToF | Op::UToF, _, Type::F16) => {
                let single = self.out.emit(op, Type::F32, &[x]);
                self.verbatim(Op::FConvert, ty, &[single])
            }
            _ => return None,
        })
    }

    fn round(&mut self, op: Op, x: Value) -> Value {
        let (large, one) = (self.out.float(Type::F64, INTEGRAL), self.out.float(Type::F64, 1.0));
        let magnitude = self.out.unary(Op::FAbs, x);
        // The addition rounds to even. Only floor and ceiling care on which side of zero that happens.
        let raised = self.out.binary(Op::FAdd, magnitude, large);
        let mut rounded = self.out.binary(Op::FSub, raised, large);
        if op != Op::RoundToEven {
            let exact = if op == Op::RoundToZero { magnitude } else { x };
            if op != Op::RoundToZero {
                rounded = self.copy_sign(rounded, x);
            }
            let (less, greater, step) =
                if op == Op::Ceil { (rounded, exact, Op::FAdd) } else { (exact, rounded, Op::FSub) };
            let (went_wrong, stepped) = (self.out.compare(Op::FLt, less, greater), self.out.binary(step, rounded, one));
            rounded = self.out.select(went_wrong, stepped, rounded);
        }
        let (has_fraction, rounded) = (self.out.compare(Op::FLt, magnitude, large), self.copy_sign(rounded, x));
        self.out.select(has_fraction, rounded, x)
    }

    /// `value` is positive or already has the sign of `model`.
    fn copy_sign(&mut self, value: Value, model: Value) -> Value {
        let ([low, high], [_, model]) = (self.unpack(value), self.unpack(model));
        let sign = self.out.with_constant(Op::And, model, 1 << 31);
        let high = self.out.binary(Op::Or, high, sign);
        self.pack([low, high], Type::F64)
    }

    /// Rounds toward zero and marks an inexact result in its last bit, so that rounding again gives the right half.
    fn narrowed_to_odd(&mut self, x: Value) -> Value {
        let nearest = self.out.emit(Op::FConvert, Type::F32, &[x]);
        let (back, bits) =
            (self.out.emit(Op::FConvert, Type::F64, &[nearest]), self.out.emit(Op::Bitcast, Type::I32, &[nearest]));
        let [exact, rounded] = [x, back].map(|value| self.out.unary(Op::FAbs, value));
        let (grew, is_inexact) = (self.out.compare(Op::FLt, exact, rounded), self.out.compare(Op::FNe, x, back));
        let (step, mark) =
            (self.out.emit(Op::SExt, Type::I32, &[grew]), self.out.emit(Op::ZExt, Type::I32, &[is_inexact]));
        let truncated = self.out.binary(Op::IAdd, bits, step);
        let odd = self.out.binary(Op::Or, truncated, mark);
        self.out.emit(Op::Bitcast, Type::F32, &[odd])
    }
}
