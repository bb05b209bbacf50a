//! Vectors of integers. What an instruction set lacks is made from simpler ops.

use cruller_ir::{Op, Scalar};

use super::scalar::as_choice;
use super::write::by_width;
use super::{Operand, Selector};
use crate::opcode::*;

/// The instructions for lanes of 32 and of 64 bits.
fn direct(op: Op) -> Option<[Opcode; 2]> {
    Some(match op {
        Op::IAdd => [PADDD, PADDQ],
        Op::ISub => [PSUBD, PSUBQ],
        Op::IMul => [PMULLD, PMULLQ],
        Op::IAbs => [PABSD, PABSQ],
        Op::SMin => [PMINSD, PMINSQ],
        Op::SMax => [PMAXSD, PMAXSQ],
        Op::UMin => [PMINUD, PMINUQ],
        Op::UMax => [PMAXUD, PMAXUQ],
        Op::And => [PANDD, PANDQ],
        Op::Or => [PORD, PORQ],
        Op::Xor => [PXORD, PXORQ],
        Op::Shl => [PSLLVD, PSLLVQ],
        Op::LShr => [PSRLVD, PSRLVQ],
        Op::AShr => [PSRAVD, PSRAVQ],
        Op::RotateLeft => [PROLVD, PROLVQ],
        Op::Clz => [PLZCNTD, PLZCNTQ],
        _ => return None,
    })
}

/// The instructions that take their count as an immediate.
fn by_constant(op: Op) -> Option<[Opcode; 2]> {
    Some(match op {
        Op::Shl => [PSLLD, PSLLQ],
        Op::LShr => [PSRLD, PSRLQ],
        Op::AShr => [PSRAD, PSRAQ],
        Op::RotateLeft => [PROLD, PROLQ],
        _ => return None,
    })
}

impl Selector<'_> {
    /// A unary op has its operand as both `a` and `b`.
    pub(super) fn vector(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let width = u64::from(a.scalar.bits());
        let available =
            |opcodes: Option<_>| opcodes.map(|opcodes| by_width(a, opcodes)).filter(|&opcode| self.has(opcode));
        if let (Op::IMul, true, Some(factor)) = (op, a.is_wide(), self.bits_of(b)) {
            // Multiplying 64-bit lanes is slow even where there is an instruction for it.
            for (combine, power) in [(Op::IAdd, factor.wrapping_sub(1)), (Op::ISub, factor.wrapping_add(1))] {
                if power.is_power_of_two() {
                    let shifted = self.with(Op::Shl, a, power.ilog2().into());
                    return self.binary(combine, shifted, a);
                }
            }
        }
        match (available(by_constant(op)), available(direct(op)), self.bits_of(b)) {
            (Some(_), _, Some(0)) => a,
            // Adding has more ports than shifting.
            (Some(_), _, Some(1)) if op == Op::Shl => self.binary(Op::IAdd, a, a),
            (Some(opcode), _, Some(count)) => {
                a.map(|part| self.op1_immediate(opcode, a.regs[part], (count % width) as i32))
            }
            (Some(_), Some(opcode), None) if op != Op::RotateLeft => {
                let count = self.shift_count(b);
                self.each(opcode, a, count)
            }
            (_, Some(opcode), _) if matches!(op, Op::IAbs | Op::Clz) => a.map(|part| self.op1(opcode, a.regs[part])),
            (_, Some(opcode), _) => self.each(opcode, a, b),
            (_, None, _) => self.expand(op, a, b),
        }
    }

    /// A count modulo the width.
    fn shift_count(&mut self, count: Operand) -> Operand {
        let limit = u64::from(count.scalar.bits() - 1);
        let is_masked = self.origin(count).is_some_and(|node| {
            node.op == Op::And && self.function.as_constant(node.args[1]).is_some_and(|mask| mask <= limit)
        });
        if is_masked { count } else { self.with(Op::And, count, limit) }
    }

    fn expand(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        match op {
            Op::Not => self.with(Op::Xor, a, u64::MAX),
            Op::INeg => {
                let zero = self.like(a, 0);
                self.binary(Op::ISub, zero, a)
            }
            Op::IAbs => self.magnitude(a),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let (less, if_less, otherwise) = as_choice(op, a, b);
                let is_less = self.binary(less, a, b);
                self.select(is_less, if_less, otherwise)
            }
            Op::AShr => {
                let signs = self.signs(a);
                let positive = self.binary(Op::Xor, a, signs);
                let shifted = self.binary(Op::LShr, positive, b);
                self.binary(Op::Xor, shifted, signs)
            }
            Op::RotateLeft => match self.bits_of(b) {
                Some(count) if count % 8 == 0 => self.rotate_bytes(a, count as usize / 8),
                _ => self.rotate_by_shifts(a, b),
            },
            Op::IMul => self.long_product(a, b),
            Op::SMulHigh | Op::UMulHigh if a.is_wide() => self.long_high_product(op, a, b),
            Op::SMulHigh | Op::UMulHigh => self.high_product(if op == Op::SMulHigh { PMULDQ } else { PMULUDQ }, a, b),
            Op::PopCount => self.population(a),
            Op::Ctz => {
                let below = self.with(Op::IAdd, a, u64::MAX);
                let zeros = self.each(by_width(a, [PANDND, PANDNQ]), a, below);
                self.population(zeros)
            }
            Op::Clz => self.leading_zeros(a),
            _ if a.is_wide() => self.lane_by_lane(op, a.scalar, &[a, b]),
            _ => self.division(op, a, b),
        }
    }

    pub(super) fn magnitude(&mut self, a: Operand) -> Operand {
        let negated = self.unary(Op::INeg, a);
        self.binary(Op::SMax, a, negated)
    }

    /// All ones in the negative lanes of a 64-bit vector.
    fn signs(&mut self, a: Operand) -> Operand {
        if self.is_avx512() {
            return self.with(Op::AShr, a, 63);
        }
        let zero = self.like(a, 0);
        self.each(PCMPGTQ, zero, a)
    }

    pub(super) fn rotate_by_shifts(&mut self, a: Operand, count: Operand) -> Operand {
        let rest = match self.bits_of(count) {
            Some(bits) => self.like(count, bits.wrapping_neg()),
            None => self.unary(Op::INeg, count),
        };
        let (high, low) = (self.binary(Op::Shl, a, count), self.binary(Op::LShr, a, rest));
        self.binary(Op::Or, high, low)
    }

    fn rotate_bytes(&mut self, a: Operand, count: usize) -> Operand {
        let bytes = a.scalar.bytes() as usize;
        if bytes == 8 && count % 8 == 4 {
            return a.map(|part| self.op1_immediate(PSHUFD, a.regs[part], 0b10_11_00_01));
        }
        let source = |byte: usize| (byte / bytes * bytes + byte.wrapping_sub(count) % bytes) as u8 % 16;
        let control = self.words(|word| u32::from_le_bytes(std::array::from_fn(|byte| source(4 * word + byte))));
        a.map(|part| self.op2(PSHUFB, a.regs[part], control))
    }

    /// The upper 32 bits of each 64-bit lane.
    fn upper_words(&mut self, a: Operand) -> Operand {
        match self.bits_of(a) {
            Some(bits) => self.like(a, bits >> 32),
            None => self.with(Op::LShr, a, 32),
        }
    }

    fn long_product(&mut self, a: Operand, b: Operand) -> Operand {
        let (a_high, b_high) = (self.upper_words(a), self.upper_words(b));
        let mut cross = self.each(PMULUDQ, a_high, b);
        if self.bits_of(b_high) != Some(0) {
            let other = self.each(PMULUDQ, a, b_high);
            cross = self.binary(Op::IAdd, cross, other);
        }
        let (low, high) = (self.each(PMULUDQ, a, b), self.with(Op::Shl, cross, 32));
        self.binary(Op::IAdd, low, high)
    }

    /// The multiplier reads only the even lanes, so the odd ones take a second turn.
    fn high_product(&mut self, multiply: Opcode, a: Operand, b: Operand) -> Operand {
        let odd_lanes = |this: &mut Self, reg| this.op1_immediate(PSHUFD, reg, 0b11_11_01_01);
        let [a_odd, b_odd] =
            [a, b].map(|it| if self.bits_of(it).is_some() { it.reg() } else { odd_lanes(self, it.reg()) });
        let (even, odd) = (self.op2(multiply, a.reg(), b.reg()), self.op2(multiply, a_odd, b_odd));
        let even = odd_lanes(self, even);
        a.map(|_| self.blend_words(0xaaaa, odd, even))
    }

    /// Hacker's Delight, section 8-2.
    fn long_high_product(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let (a_high, b_high) = (self.upper_words(a), self.upper_words(b));
        let product_plus = |this: &mut Self, x, y, addend| {
            let product = this.each(PMULUDQ, x, y);
            this.binary(Op::IAdd, product, addend)
        };
        let low = self.each(PMULUDQ, a, b);
        let carry = self.upper_words(low);
        let first = product_plus(self, a_high, b, carry);
        let (first_low, first_high) = (self.with(Op::And, first, 0xffff_ffff), self.upper_words(first));
        let second = product_plus(self, a, b_high, first_low);
        let (high, carry) = (product_plus(self, a_high, b_high, first_high), self.upper_words(second));
        let mut result = self.binary(Op::IAdd, high, carry);
        if op == Op::SMulHigh {
            for (x, y) in [(a, b), (b, a)] {
                let signs = self.signs(x);
                let excess = self.binary(Op::And, signs, y);
                result = self.binary(Op::ISub, result, excess);
            }
        }
        result
    }

    /// Looks each nibble up, and sums the bytes of each lane.
    fn population(&mut self, a: Operand) -> Operand {
        let table =
            self.words(|word| u32::from_le_bytes(std::array::from_fn(|i| (word % 4 * 4 + i).count_ones() as u8)));
        let [low, high] = [a, self.with(Op::LShr, a, 4)].map(|bits| {
            let nibbles = self.with(Op::And, bits, 0x0f0f_0f0f_0f0f_0f0f);
            a.map(|part| self.op2(PSHUFB, table, nibbles.regs[part]))
        });
        let bytes = self.binary(Op::IAdd, low, high);
        let steps: &[_] =
            if a.is_wide() { &[(PSADBW, 0)] } else { &[(PMADDUBSW, 0x0101_0101), (PMADDWD, 0x0001_0001)] };
        steps.iter().fold(bytes, |sums, &(opcode, bits)| {
            let other = self.like(a, bits);
            self.each(opcode, sums, other)
        })
    }

    fn leading_zeros(&mut self, a: Operand) -> Operand {
        if a.is_wide() {
            let smeared = [1, 2, 4, 8, 16, 32].into_iter().fold(a, |bits, count| {
                let shifted = self.with(Op::LShr, bits, count);
                self.binary(Op::Or, bits, shifted)
            });
            let zeros = self.unary(Op::Not, smeared);
            return self.population(zeros);
        }
        // The exponent of the value as a float, once a bit is cleared that could round it up.
        let shifted = self.with(Op::LShr, a, 8);
        let sparse = self.op2(PANDND, shifted.reg(), a.reg());
        let float = Operand::vector(Scalar::I32, self.op1(CVTDQ2PS, sparse));
        let (exponent, bias) = (self.with(Op::LShr, float, 23), self.like(a, 127 + 31));
        let count = self.binary(Op::ISub, bias, exponent);
        let count = self.with(Op::SMax, count, 0);
        self.with(Op::SMin, count, 32)
    }

    /// A double holds the quotient of two 32-bit integers closely enough to truncate it.
    fn division(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        let (to_float, back) =
            if matches!(op, Op::SDiv | Op::SRem) { (Op::SToF, Op::FToS) } else { (Op::UToF, Op::FToU) };
        let [dividend, divisor] = [a, b].map(|operand| self.convert(to_float, operand, Scalar::F64));
        let quotient = self.binary(Op::FDiv, dividend, divisor);
        let quotient = self.convert(back, quotient, Scalar::I32);
        if matches!(op, Op::SDiv | Op::UDiv) {
            return quotient;
        }
        let product = self.binary(Op::IMul, quotient, b);
        self.binary(Op::ISub, a, product)
    }
}
