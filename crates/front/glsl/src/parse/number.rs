//! Numeric literals (GLSL 4.60, sections 4.1.3 and 4.1.4).

use cruller_ir::Scalar;
use cruller_syntax::{Token, literal};

use super::Parser;
use crate::check::Checked;
use crate::language::feature::{GLSL_130, of_scalar};
use crate::tree::ExprId;

fn float(text: &str) -> Option<(Scalar, u64)> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let scalar = match &text[digits.len()..] {
        // Going by way of a double would round twice.
        "" | "f" | "F" => return Some((Scalar::F32, digits.parse::<f32>().ok()?.to_bits().into())),
        "lf" | "LF" => Scalar::F64,
        "hf" | "HF" => Scalar::F16,
        _ => return None,
    };
    Some((scalar, scalar.float_bits(digits.parse().ok()?)))
}

/// The value is `None` if even 64 bits cannot hold it.
fn integer(text: &str) -> Option<(Scalar, Option<u64>)> {
    let integer = Some(literal::integer(text)).filter(|integer| integer.radix != 2)?;
    let scalar = match integer.suffix {
        "" => Scalar::I32,
        "u" | "U" => Scalar::U32,
        "l" | "L" => Scalar::I64,
        "ul" | "UL" | "uL" | "Ul" => Scalar::U64,
        "s" | "S" => Scalar::I16,
        "us" | "US" | "uS" | "Us" => Scalar::U16,
        _ => return None,
    };
    Some((scalar, integer.value))
}

impl Parser<'_> {
    pub(super) fn number(&mut self, token: Token) -> Checked<ExprId> {
        let (checker, span) = (&mut self.checker, token.span());
        let text = checker.text(token.name);
        let read = if literal::is_float(text) {
            float(text).map(|(scalar, bits)| (scalar, Some(bits)))
        } else {
            integer(text)
        };
        let Some((scalar, bits)) = read else { bail!(checker, span, "`{text}` is not a number") };
        let fits = bits.is_some_and(|bits| bits <= scalar.mask()) || !checker.language.has(GLSL_130);
        ensure!(checker, fits, span, "`{text}` does not fit in {} bits", scalar.bits());
        // Desktop drivers take this suffix in 1.10 too.
        let is_suffixed = scalar == Scalar::F32 && text.ends_with(['f', 'F']) && checker.language.is_es();
        checker.require(if is_suffixed { GLSL_130 } else { of_scalar(scalar) }, span, "this suffix")?;
        Ok(checker.literal(scalar.into(), &[bits.unwrap_or(u64::MAX) & scalar.mask()], span))
    }
}
