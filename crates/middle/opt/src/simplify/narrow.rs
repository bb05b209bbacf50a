//! Does in 32 bits what needs no more. Work-item ids are 64 bits wide, and 64-bit lanes cost twice as much or worse.

use cruller_ir::{Op, Type, Value};

use super::Simplifier;

impl Simplifier {
    pub(super) fn narrow(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            _ if self.ty(args[0]) != Type::I64 => None,
            (Op::Trunc, &[wide]) if ty == Type::I32 => match (self[wide].op, &self[wide].args[..]) {
                (op @ (Op::IAdd | Op::ISub | Op::IMul | Op::And | Op::Or | Op::Xor), &[a, b])
                    if (self.is_extended(a) || self.is_extended(b)) && !self.is_long_arithmetic(wide) =>
                {
                    Some(self.on_low_halves(op, ty, [a, b]))
                }
                _ => None,
            },
            // A test of some bits of 64-bit data mostly chooses between such data, and its mask is best left as wide.
            (Op::IEq | Op::INe, &[a, _])
                if self[a].op == Op::And
                    && !self.fits_signed(self[a].args[0])
                    && !self.fits_unsigned(self[a].args[0]) =>
            {
                None
            }
            // Extending the sign keeps the unsigned order too.
            (Op::IEq | Op::INe | Op::SLt | Op::SLe | Op::ULt | Op::ULe, &[a, b])
                if self.fits_signed(a) && self.fits_signed(b) =>
            {
                Some(self.on_low_halves(op, ty, [a, b]))
            }
            (Op::IEq | Op::INe | Op::ULt | Op::ULe, &[a, b]) if self.fits_unsigned(a) && self.fits_unsigned(b) => {
                Some(self.on_low_halves(op, ty, [a, b]))
            }
            (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[a, b])
                if self.fits_unsigned(a)
                    && self.fits_unsigned(b)
                    && !self.as_constant(b).is_some_and(u64::is_power_of_two) =>
            {
                let op = if matches!(op, Op::UDiv | Op::SDiv) { Op::UDiv } else { Op::URem };
                let narrow = self.on_low_halves(op, Type::I32, [a, b]);
                Some(self.emit(Op::ZExt, ty, &[narrow]))
            }
            (Op::SToF | Op::UToF, &[a]) if self.fits_unsigned(a) => {
                let narrow = self.emit(Op::Trunc, Type::I32, &[a]);
                Some(self.emit(Op::UToF, ty, &[narrow]))
            }
            _ => None,
        }
    }

    /// Whether a value is a sum with a carry or a full product of words in it. Its high half is then wanted too, and
    /// narrowing would do the work twice.
    pub fn is_long_arithmetic(&self, value: Value) -> bool {
        self[value].op == Op::IAdd && self.has_long_term(value, 4)
    }

    fn has_long_term(&self, value: Value, depth: u32) -> bool {
        let is_word = |&factor: &Value| self[factor].op == Op::ZExt && self.ones(factor) == u32::MAX.into();
        match (self[value].op, &self[value].args[..]) {
            (Op::IAdd, terms) => depth > 0 && terms.iter().any(|&term| self.has_long_term(term, depth - 1)),
            (Op::IMul, factors) => factors.iter().all(is_word),
            (Op::LShr | Op::AShr, &[_, count]) => self.as_constant(count) == Some(32),
            _ => false,
        }
    }

    fn is_extended(&self, value: Value) -> bool {
        matches!(self[value].op, Op::ZExt | Op::SExt)
    }

    fn fits_signed(&self, value: Value) -> bool {
        self[value].op == Op::SExt
            || self.ones(value) <= i32::MAX as u64
            || self.as_signed(value).is_some_and(|constant| i32::try_from(constant).is_ok())
    }

    fn fits_unsigned(&self, value: Value) -> bool {
        self.ones(value) <= u32::MAX.into()
    }

    fn on_low_halves(&mut self, op: Op, ty: Type, args: [Value; 2]) -> Value {
        let args = args.map(|arg| self.emit(Op::Trunc, Type::I32, &[arg]));
        self.emit(op, ty, &args)
    }
}
