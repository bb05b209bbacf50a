//! Numbers, characters and strings.

use cruller_syntax::{Kind, Name, Span, Token, literal};

use super::records::narrowest;
use super::{Parser, Result};
use crate::tree::{Contents, Data, ExprId, ExprKind, Variable};
use crate::types::{Arithmetic, Qualified, Scalar, Space, Type};

impl Parser<'_> {
    pub(super) fn number(&mut self, token: Token) -> Result<ExprId> {
        let text = self.spelling(token);
        let single = self.options.single_precision_constants && !self.in_library;
        let parsed = if literal::is_float(text) { float(text, single) } else { integer(text) };
        match parsed {
            Some((scalar, bits)) => Ok(self.constant(Type::Number(scalar, 1), bits, token.span())),
            None => self.fail(token.span(), format!("`{text}` is not a valid number")),
        }
    }

    pub(super) fn character(&mut self, token: Token) -> Result<ExprId> {
        match literal::character(self.spelling(token)) {
            Some(value) => Ok(self.constant(Type::INT, value as u64, token.span())),
            None => self.fail(token.span(), "this character constant is empty"),
        }
    }

    /// Takes a run of string tokens.
    pub(super) fn string_bytes(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        while self.at(Kind::String) {
            let token = self.next();
            bytes.extend(literal::unescape(self.spelling(token)));
        }
        bytes
    }

    pub(super) fn string(&mut self, mut bytes: Vec<u8>, span: Span) -> Result<ExprId> {
        bytes.push(0);
        let ty =
            self.array_of(Qualified::from(Type::CHAR).in_space(Space::Constant), Some(bytes.len() as u64), span)?;
        let contents = Contents::String(Data { bytes, addresses: Vec::new() });
        let variable = self.program.variables.push(Variable { contents, ..Variable::new(Name::default(), span, ty) });
        Ok(self.add(ExprKind::Variable(variable), ty, span))
    }
}

/// C99 6.4.4.1
fn integer(text: &str) -> Option<(Scalar, u64)> {
    use Scalar::*;
    let integer = literal::integer(text);
    let choices: &[Scalar] = match integer.c_suffix()? {
        (false, false) if integer.radix == 10 => &[Int, Long],
        (false, false) => &[Int, Uint, Long],
        (true, false) => &[Uint],
        (false, true) => &[Long],
        (true, true) => &[],
    };
    integer.value.map(|value| (narrowest(choices, 0, value.into()), value))
}

fn float(text: &str, single_by_default: bool) -> Option<(Scalar, u64)> {
    let (digits, scalar) = match text.split_at(text.len() - 1) {
        (digits, "f" | "F") => (digits, Scalar::Float),
        (digits, "h" | "H") => (digits, Scalar::Half),
        (digits, "l" | "L") => (digits, Scalar::Double),
        _ => (text, if single_by_default { Scalar::Float } else { Scalar::Double }),
    };
    let value = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hexadecimal) => hexadecimal_float(hexadecimal)?,
        None if scalar == Scalar::Float => digits.parse::<f32>().ok()?.into(),
        None => digits.parse().ok()?,
    };
    Some((scalar, scalar.to_ir().float_bits(value)))
}

/// Reads `1.8p-3`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that do not fit matter only for breaking a tie.
            (mantissa, exponent) = (mantissa | u64::from(digit != 0), exponent + 4);
        }
    }
    // Two steps, because the power alone may be out of range where the product is not.
    let exponent = exponent.clamp(-2000, 2000);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}
