//! Constants.

use cruller_ir::shader::{Formula, Mode, Qualifier};
use cruller_ir::{Constant, Op, Scalar, Type};

use super::Writer;
use super::operator::infix;
use crate::Style;

impl Writer<'_> {
    /// A scalar, which may start with a minus sign.
    pub(super) fn literal(&mut self, scalar: Scalar, bits: u64) {
        let signed = scalar.signed(bits);
        match scalar {
            Scalar::Bool => put!(self, "{}", bits != 0),
            Scalar::F16 | Scalar::F32 | Scalar::F64 => self.float(scalar, bits),
            Scalar::I32 if bits == scalar.sign_bit() => self.put("(-2147483647 - 1)"),
            Scalar::I32 => put!(self, "{signed}"),
            Scalar::U32 if bits > 0xffff && self.style == Style::Readable && !bits.is_multiple_of(1000) => {
                put!(self, "{bits:#x}u");
            }
            Scalar::U32 => put!(self, "{bits}u"),
            Scalar::I64 if bits == scalar.sign_bit() => self.put("(-9223372036854775807l - 1l)"),
            Scalar::I64 => put!(self, "{signed}l"),
            Scalar::U64 => put!(self, "{bits}ul"),
            Scalar::I8 | Scalar::I16 | Scalar::U8 | Scalar::U16 => {
                self.ty(scalar.into());
                put!(self, "({})", if scalar.is_unsigned() { bits as i64 } else { signed });
            }
        }
    }

    fn float(&mut self, scalar: Scalar, bits: u64) {
        let value = scalar.float(bits);
        let suffix = match scalar {
            Scalar::F16 => "hf",
            Scalar::F64 => "lf",
            _ => "",
        };
        if !value.is_finite() {
            return match scalar {
                Scalar::F32 if self.dialect.has_float_bits => put!(self, "uintBitsToFloat({bits:#x}u)"),
                Scalar::F64 => put!(self, "packDouble2x32(uvec2({:#x}u, {:#x}u))", bits as u32, bits >> 32),
                _ => put!(self, "({:?}{suffix} / 0.0{suffix})", if value.is_nan() { 0.0 } else { value.signum() }),
            };
        }
        // These are the fewest digits that read back as the same float.
        let start = self.out.len() + usize::from(value.is_sign_negative());
        if scalar == Scalar::F64 {
            put!(self, "{value:?}")
        } else {
            put!(self, "{:?}", value as f32)
        }
        if self.style == Style::Minified {
            if self.out.ends_with(".0") {
                self.out.pop();
            } else if self.out[start..].starts_with("0.") {
                self.out.remove(start);
            }
        }
        self.put(suffix);
    }

    /// A scalar or a vector. One lane stands for all.
    pub(super) fn lanes(&mut self, ty: Type, lanes: &[u64]) {
        let scalar = self.module.types.scalar_of(ty).unwrap_or(Scalar::I32);
        if ty == scalar.into() {
            return self.literal(scalar, lanes[0]);
        }
        let is_uniform = lanes.iter().all(|&lane| lane == lanes[0]);
        self.ty(ty);
        self.put("(");
        for (index, &bits) in lanes.iter().enumerate().take(if is_uniform { 1 } else { lanes.len() }) {
            self.separate(index);
            self.argument_literal(scalar, bits);
        }
        self.put(")");
    }

    /// A scalar in a constructor, which would convert a shorter integer.
    pub(super) fn argument_literal(&mut self, scalar: Scalar, bits: u64) {
        let is_small_integer = scalar == Scalar::F32 && {
            let value = scalar.float(bits);
            value.fract() == 0.0 && value.abs() < 1000.0 && bits != scalar.sign_bit()
        };
        if self.style == Style::Minified && is_small_integer {
            put!(self, "{}", scalar.float(bits));
        } else {
            self.literal(scalar, bits);
        }
    }

    /// What comes before this item of a list.
    pub(super) fn separate(&mut self, index: usize) {
        self.put(if index == 0 { "" } else { ", " });
    }

    pub(super) fn constant(&mut self, ty: Type, constant: &Constant) {
        let types = &self.module.types;
        let bits = |constant: &Constant| if let Constant::Scalar(bits) = constant { *bits } else { 0 };
        let parts = if let Constant::Composite(parts) = constant { &parts[..] } else { &[] };
        match ty {
            Type::Number(..) | Type::Matrix { .. } if parts.is_empty() => self.lanes(ty, &[bits(constant)]),
            Type::Number(..) => self.lanes(ty, &parts.iter().map(bits).collect::<Vec<_>>()),
            _ => {
                self.ty(ty);
                self.put("(");
                for index in if parts.is_empty() { self.spell_parts(ty) } else { 0..parts.len() as u32 } {
                    self.separate(index as usize);
                    let part = parts.get(index as usize).unwrap_or(&Constant::Zero);
                    self.constant(types.part(ty, index).unwrap_or_default(), part);
                }
                self.put(")");
            }
        }
    }

    /// The length of an array, in terms of specialisation constants.
    pub(super) fn formula(&mut self, formula: &Formula, is_operand: bool) {
        let (op, scalar, operands) = match formula {
            Formula::Literal(scalar, bits) => return self.literal(*scalar, *bits),
            Formula::Constant(id) => return self.specialization_constant(*id),
            Formula::Apply(op, scalar, operands) => (*op, *scalar, operands),
        };
        let words: &[&str] = match (op, infix(op, scalar.into()), operands.len()) {
            (_, Some((symbol, _)), 2) => &["", symbol],
            (Op::Select, ..) => &["", "?", ":"],
            (Op::INeg, ..) => &["-"],
            (Op::Not, ..) => &[if scalar == Scalar::Bool { "!" } else { "~" }],
            (Op::Bitcast | Op::ZExt | Op::SExt | Op::Trunc, ..) => &[""],
            _ => return self.unspellable = Some(op),
        };
        if words == [""] {
            self.ty(scalar.into());
        }
        let is_enclosed = is_operand || words == [""];
        self.put(if is_enclosed { "(" } else { "" });
        for (index, (word, operand)) in words.iter().zip(operands).enumerate() {
            if index == 0 {
                self.put(word)
            } else {
                put!(self, " {word} ")
            }
            self.formula(operand, true);
        }
        self.put(if is_enclosed { ")" } else { "" });
    }

    fn specialization_constant(&mut self, id: u32) {
        let mut globals = self.module.globals.values();
        let axis = Mode::LOCAL_SIZE_ID.iter().position(|&mode| self.shader.modes.value(mode) == Some(id));
        match globals.find(|global| global.qualifiers.value(Qualifier::ConstantId) == Some(id)) {
            Some(global) => self.put(&global.name),
            None => put!(self, "gl_WorkGroupSize.{}", ["x", "y", "z"][axis.unwrap_or(0)]),
        }
    }
}
