//! Chooses the arguments that a function is tried on.

use fastrand::Rng;

use crate::{Format, Function};

/// Every pair of special values, and then `count` random pairs.
pub fn arguments(function: &Function, format: Format, count: usize) -> Vec<[f64; 2]> {
    let (least, normal) = (format.ulp(0.0), libm::ldexp(1.0, 1 - format.bias));
    let greatest = libm::ldexp(2.0 - format.ulp(1.0), format.bias);
    let special = [0.0, least, normal, 0.5, 1.0, 1.5, 2.0, 3.0, greatest, f64::INFINITY, f64::NAN];
    let signed = || special.iter().flat_map(|&value| [value, -value]);
    let mut pairs: Vec<_> = signed().flat_map(|x| signed().map(move |y| [x, y])).collect();

    let mut random = Rng::with_seed(1);
    pairs.extend((0..count).map(|_| function.spans.map(|span| draw(&mut random, format, span))));
    if function.call.contains("(int)y") {
        pairs.retain(|[_, y]| y.abs() < 2048.0);
    }
    pairs
}

/// A number of any size, or near 1, or within the span where the function does the most.
fn draw(random: &mut Rng, format: Format, span: f64) -> f64 {
    let unit = random.f64();
    let size = match random.u8(0..8) {
        0 | 1 => libm::ldexp(1.0 + unit, random.i32(-format.bias - format.mantissa..=format.bias)),
        2 => 1.0 + libm::ldexp(unit - 0.5, -random.i32(0..format.mantissa)),
        3 => libm::ldexp(1.0 + unit, random.i32(-12..44)),
        4 | 5 => libm::ldexp(unit * span, -random.i32(0..10)),
        _ => unit * span,
    };
    if random.bool() { size } else { -size }
}
