//! 64-bit integers as pairs of dwords. They are whole only to be converted, or as flat addresses or atomic operands.

use cruller_ir::{Exit, Op, Type, Value, Values};

use super::Lowering;
use crate::Result;

/// The low half, then the high.
pub(super) type Pair = [Value; 2];

const HALVES: Type = Type::I32.with_lanes(2);

impl Lowering<'_> {
    pub(super) fn pair(&mut self, value: Value) -> Pair {
        let pieces = self.get(value);
        [pieces[0], pieces[1]]
    }

    /// The `i64` or `f64` with these halves.
    pub(super) fn pack(&mut self, [low, high]: Pair, ty: Type) -> Value {
        if let (Some(low), Some(high)) = (self.out.as_constant(low), self.out.as_constant(high)) {
            return self.out.constant(ty, high << 32 | low);
        }
        let is_half = |half: Value, index| self.out[half].op == Op::Extract(index);
        let halves = match is_half(low, 0) && is_half(high, 1) && self.out[low].args == self.out[high].args {
            true => self.out[low].args[0],
            false => self.verbatim(Op::Construct, HALVES, &[low, high]),
        };
        self.verbatim(Op::Bitcast, ty, &[halves])
    }

    pub(super) fn unpack(&mut self, whole: Value) -> Pair {
        let node = &self.out[whole];
        match node.op {
            Op::Const(bits) => [bits, bits >> 32].map(|half| self.dword(half as u32)),
            Op::Bitcast if self.out[node.args[0]].op == Op::Construct => {
                [0, 1].map(|half| self.out[node.args[0]].args[half])
            }
            _ => {
                let halves = self.verbatim(Op::Bitcast, HALVES, &[whole]);
                [0, 1].map(|half| self.verbatim(Op::Extract(half), Type::I32, &[halves]))
            }
        }
    }

    /// An op that takes or gives an `i64`.
    pub(super) fn wide_op(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Values> {
        if self.old.ty(args[0]) != Type::I64 {
            let operand = self.one(args[0]);
            return Ok(self.widened(op, operand).into_iter().collect());
        }
        let (a, b) = (self.pair(args[0]), self.pair(args[args.len() - 1]));
        let narrow = match op {
            Op::Trunc if ty == Type::I32 => a[0],
            Op::Trunc => self.out.emit(op, ty, &a[..1]),
            Op::Bitcast => self.pack(a, ty),
            Op::SToF | Op::UToF if self.out.as_constant(a[1]) == Some(0) => self.out.emit(Op::UToF, ty, &a[..1]),
            Op::SToF | Op::UToF => {
                let whole = self.pack(a, Type::I64);
                // Any integer that single precision rounds is infinite in half precision.
                let float = self.out.emit(op, if ty == Type::F16 { Type::F32 } else { ty }, &[whole]);
                if ty == Type::F16 { self.out.emit(Op::FConvert, ty, &[float]) } else { float }
            }
            _ if ty == Type::BOOL => self.compare_pairs(op, a, b),
            _ => return Ok(self.arithmetic(op, a, b)?.into_iter().collect()),
        };
        Ok(Values::from_slice(&[narrow]))
    }

    fn widened(&mut self, op: Op, mut operand: Value) -> Pair {
        match op {
            Op::Bitcast => self.unpack(operand),
            Op::ZExt | Op::SExt => {
                let low =
                    if self.out.ty(operand) == Type::I32 { operand } else { self.out.emit(op, Type::I32, &[operand]) };
                [low, if op == Op::ZExt { self.dword(0) } else { self.sign(low) }]
            }
            _ => {
                if self.out.ty(operand) == Type::F16 {
                    operand = self.out.emit(Op::FConvert, Type::F32, &[operand]);
                }
                let whole = self.out.emit(op, Type::I64, &[operand]);
                self.unpack(whole)
            }
        }
    }

    fn sign(&mut self, dword: Value) -> Value {
        self.out.with_constant(Op::AShr, dword, 31)
    }

    fn is_sign_extended(&mut self, [low, high]: Pair) -> bool {
        self.sign(low) == high
    }

    fn each(&mut self, op: Op, a: Pair, b: Pair) -> Pair {
        [0, 1].map(|half| self.out.binary(op, a[half], b[half]))
    }

    fn select_pair(&mut self, condition: Value, a: Pair, b: Pair) -> Pair {
        [0, 1].map(|half| self.out.select(condition, a[half], b[half]))
    }

    pub(super) fn compare_pairs(&mut self, op: Op, a: Pair, b: Pair) -> Value {
        if self.is_sign_extended(a) && self.is_sign_extended(b) {
            return self.out.compare(op, a[0], b[0]);
        }
        let (of_high, of_low) = match op {
            Op::SLt => (Op::SLt, Op::ULt),
            Op::SLe => (Op::SLt, Op::ULe),
            Op::ULt | Op::ULe => (Op::ULt, op),
            _ => {
                let [low, high] = [0, 1].map(|half| self.out.compare(op, a[half], b[half]));
                return self.out.binary(if op == Op::IEq { Op::And } else { Op::Or }, low, high);
            }
        };
        let (is_tied, low) = (self.out.compare(Op::IEq, a[1], b[1]), self.out.compare(of_low, a[0], b[0]));
        let (by_low, by_high) = (self.out.binary(Op::And, is_tied, low), self.out.compare(of_high, a[1], b[1]));
        self.out.binary(Op::Or, by_low, by_high)
    }

    pub(super) fn add(&mut self, a: Pair, b: Pair) -> Pair {
        let [low, high] = self.each(Op::IAdd, a, b);
        if self.out.ones(a[0]) + self.out.ones(b[0]) <= u32::MAX.into() {
            return [low, high];
        }
        let carries = self.out.compare(Op::ULt, low, b[0]);
        let minus_one = self.out.emit(Op::SExt, Type::I32, &[carries]);
        [low, self.out.binary(Op::ISub, high, minus_one)]
    }

    fn subtract(&mut self, a: Pair, b: Pair) -> Pair {
        let ([low, high], borrows) = (self.each(Op::ISub, a, b), self.out.compare(Op::ULt, a[0], b[0]));
        let minus_one = self.out.emit(Op::SExt, Type::I32, &[borrows]);
        [low, self.out.binary(Op::IAdd, high, minus_one)]
    }

    /// The negation where `sign` is -1.
    fn with_sign(&mut self, a: Pair, sign: Value) -> Pair {
        let flipped = self.each(Op::Xor, a, [sign; 2]);
        self.subtract(flipped, [sign; 2])
    }

    /// The whole product of two unsigned dwords.
    fn product(&mut self, a: Value, b: Value) -> Pair {
        let fits = self.out.ones(a) * self.out.ones(b) <= u32::MAX.into();
        [self.out.binary(Op::IMul, a, b), if fits { self.dword(0) } else { self.out.binary(Op::UMulHigh, a, b) }]
    }

    fn multiply(&mut self, a: Pair, b: Pair) -> Pair {
        if self.is_sign_extended(a) && self.is_sign_extended(b) {
            return [Op::IMul, Op::SMulHigh].map(|op| self.out.binary(op, a[0], b[0]));
        }
        let ([low, high], [first, second]) = (self.product(a[0], b[0]), self.each(Op::IMul, a, [b[1], b[0]]));
        let crossed = self.out.binary(Op::IAdd, first, second);
        [low, self.out.binary(Op::IAdd, high, crossed)]
    }

    /// A product of dwords plus two more dwords never overflows, so no carry is lost.
    fn multiply_high(&mut self, a: Pair, b: Pair) -> Pair {
        let zero = self.dword(0);
        let [lowest, first, second, highest] = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(i, j)| self.product(a[i], b[j]));
        let first = self.add(first, [lowest[1], zero]);
        let second = self.add(second, [first[0], zero]);
        [first[1], second[1]].into_iter().fold(highest, |sum, carry| self.add(sum, [carry, zero]))
    }

    fn shift(&mut self, op: Op, a: Pair, count: Value) -> Pair {
        // Bits move from the `source` half into the other.
        let (source, other, toward, away) =
            if op == Op::Shl { (0, 1, Op::Shl, Op::LShr) } else { (1, 0, Op::LShr, Op::Shl) };
        let shifted = self.out.binary(op, a[source], count);
        let (mut short, mut long) = ([shifted; 2], [shifted; 2]);
        short[other] = self.funnel(a[other], a[source], count, toward, away);
        long[source] = if op == Op::AShr { self.sign(a[1]) } else { self.dword(0) };
        let is_long = self.has_bit(count, 32);
        self.select_pair(is_long, long, short)
    }

    /// `own` shifted by `count` modulo 32, and filled from `next`.
    fn funnel(&mut self, own: Value, next: Value, count: Value, toward: Op, away: Op) -> Value {
        let (once, rest) = (self.out.with_constant(away, next, 1), self.out.unary(Op::Not, count));
        let rest = self.out.with_constant(Op::And, rest, 31);
        let (kept, entering) = (self.out.binary(toward, own, count), self.out.binary(away, once, rest));
        self.out.binary(Op::Or, kept, entering)
    }

    fn has_bit(&mut self, value: Value, bit: u64) -> Value {
        let (masked, zero) = (self.out.with_constant(Op::And, value, bit), self.dword(0));
        self.out.compare(Op::INe, masked, zero)
    }

    /// The quotient and the remainder. Large operands take a trip for each bit.
    fn divide(&mut self, a: Pair, b: Pair) -> Result<[Pair; 2]> {
        let (zero, one, highs) = (self.dword(0), self.dword(1), self.out.binary(Op::Or, a[1], b[1]));
        let is_small = self.out.compare(Op::IEq, highs, zero);
        let small = |this: &mut Self| {
            Ok([Op::UDiv, Op::URem].into_iter().flat_map(|op| [this.out.binary(op, a[0], b[0]), zero]).collect())
        };
        let large = |this: &mut Self| {
            let (label, body, bits) = (this.out.add_label(), this.out.open_loop(&[Type::I32; 5]), this.dword(64));
            let params = this.out[body].params.clone();
            // The dividend leaves the top of the quotient as the quotient's bits enter at the bottom.
            let (quotient, remainder) = ([params[0], params[1]], [params[2], params[3]]);
            let (entering, overflows) =
                (this.out.with_constant(Op::LShr, quotient[1], 31), this.has_bit(remainder[1], 1 << 31));
            let [mut quotient, mut remainder] = [quotient, remainder].map(|pair| this.shift(Op::Shl, pair, one));
            remainder[0] = this.out.binary(Op::Or, remainder[0], entering);
            let (is_enough, reduced) = (this.compare_pairs(Op::ULe, b, remainder), this.subtract(remainder, b));
            let fits = this.out.binary(Op::Or, is_enough, overflows);
            let (remainder, bit) =
                (this.select_pair(fits, reduced, remainder), this.out.emit(Op::ZExt, Type::I32, &[fits]));
            quotient[0] = this.out.binary(Op::Or, quotient[0], bit);
            let (state, left) = ([quotient, remainder].concat(), this.out.binary(Op::ISub, params[4], one));
            let is_done = this.out.compare(Op::IEq, left, zero);
            this.out.exit_if(is_done, Exit::breaking(label, &state));
            this.out.close(Exit::yielding(&[&state[..], &[left]].concat()));
            Ok(this.out.add_loop(label, &[a[0], a[1], zero, zero, bits], body, &[Type::I32; 4]))
        };
        let results = self.choose(is_small, small, large)?;
        Ok([[results[0], results[1]], [results[2], results[3]]])
    }

    /// A unary op gets its operand twice.
    fn arithmetic(&mut self, op: Op, a: Pair, b: Pair) -> Result<Pair> {
        let zero = self.dword(0);
        Ok(match op {
            Op::IAdd => self.add(a, b),
            Op::ISub => self.subtract(a, b),
            Op::INeg => self.subtract([zero; 2], a),
            Op::IAbs => {
                let sign = self.sign(a[1]);
                self.with_sign(a, sign)
            }
            Op::IMul => self.multiply(a, b),
            Op::UMulHigh => self.multiply_high(a, b),
            Op::SMulHigh => [(a, b), (b, a)].into_iter().fold(self.multiply_high(a, b), |high, (factor, other)| {
                let sign = self.sign(factor[1]);
                let excess = self.each(Op::And, other, [sign; 2]);
                self.subtract(high, excess)
            }),
            Op::UDiv | Op::URem => self.divide(a, b)?[usize::from(op == Op::URem)],
            Op::SDiv | Op::SRem => {
                let signs = [a[1], b[1]].map(|high| self.sign(high));
                let (a, b) = (self.with_sign(a, signs[0]), self.with_sign(b, signs[1]));
                let sign = if op == Op::SRem { signs[0] } else { self.out.binary(Op::Xor, signs[0], signs[1]) };
                let magnitude = self.divide(a, b)?[usize::from(op == Op::SRem)];
                self.with_sign(magnitude, sign)
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let is_less =
                    self.compare_pairs(if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt }, a, b);
                if matches!(op, Op::SMin | Op::UMin) {
                    self.select_pair(is_less, a, b)
                } else {
                    self.select_pair(is_less, b, a)
                }
            }
            Op::And | Op::Or | Op::Xor => self.each(op, a, b),
            Op::Not => a.map(|half| self.out.unary(op, half)),
            Op::Shl | Op::LShr | Op::AShr => self.shift(op, a, b[0]),
            Op::RotateLeft => {
                let is_long = self.has_bit(b[0], 32);
                let [low, high] = self.select_pair(is_long, [a[1], a[0]], a);
                [(low, high), (high, low)].map(|(own, next)| self.funnel(own, next, b[0], Op::Shl, Op::LShr))
            }
            Op::Clz | Op::Ctz | Op::PopCount => {
                let (first, counts) = (usize::from(op == Op::Clz), a.map(|half| self.out.unary(op, half)));
                let (sum, is_empty) =
                    (self.out.binary(Op::IAdd, counts[0], counts[1]), self.out.compare(Op::IEq, a[first], zero));
                [if op == Op::PopCount { sum } else { self.out.select(is_empty, sum, counts[first]) }, zero]
            }
            _ => return Err(format!("has an op that Gen9 lacks: {op:?}")),
        })
    }
}
