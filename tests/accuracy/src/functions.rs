//! The maths builtins, with their bounds and references.

use std::f64::consts::PI;

use libm::{acos, asin, atan, atan2, pow};

use crate::wide::Wide;

/// A builtin and what it should give.
pub struct Function {
    /// An expression in `x` and `y`, with `other` and `n` for a second result.
    pub call: &'static str,
    /// The ULP that the specification allows in half, float and double.
    pub bounds: [f64; 3],
    /// Half of the samples of `x` and `y` are within these sizes.
    pub(crate) spans: [f64; 2],
    pub(crate) reference: fn(f64, f64) -> f64,
    /// Absent if `reference` is exact.
    pub(crate) precise: Option<fn(Wide, Wide) -> Wide>,
}

macro_rules! functions {
    ($($call:literal $bounds:tt $spans:tt $reference:expr $(, $precise:expr)?;)*) => {
        /// Every maths builtin that some device approximates.
        pub static FUNCTIONS: &[Function] = &[$(Function {
            call: $call,
            bounds: $bounds,
            spans: $spans,
            reference: $reference,
            precise: functions!(@maybe $($precise)?),
        }),*];
    };
    (@maybe) => { None };
    (@maybe $precise:expr) => { Some($precise) };
}

functions! {
    "x / y"       [1., 2.5, 0.5]  [4., 4.]     |x, y| x / y;
    "1 / x"       [1., 2.5, 0.5]  [4., 1.]     |x, _| 1. / x;
    "sqrt(x)"     [1., 3., 0.5]   [4., 1.]     |x, _| x.sqrt();
    "acos(x)"     [2., 4., 4.]    [1., 1.]     |x, _| acos(x), |x, _| x.acos();
    "acosh(x)"    [2., 4., 4.]    [4., 1.]     |x, _| if x < 1. { f64::NAN } else { libm::acosh(x) }, |x, _| x.acosh();
    "acospi(x)"   [2., 5., 5.]    [1., 1.]     |x, _| acos(x) / PI, |x, _| x.acos() / Wide::pi();
    "asin(x)"     [2., 4., 4.]    [1., 1.]     |x, _| asin(x), |x, _| x.asin();
    "asinh(x)"    [2., 4., 4.]    [4., 1.]     |x, _| libm::asinh(x), |x, _| x.asinh();
    "asinpi(x)"   [2., 5., 5.]    [1., 1.]     |x, _| asin(x) / PI, |x, _| x.asin() / Wide::pi();
    "atan(x)"     [2., 5., 5.]    [4., 1.]     |x, _| atan(x), |x, _| x.atan();
    "atan2(x, y)" [2., 6., 6.]    [4., 4.]     atan2, Wide::atan2;
    "atan2pi(x, y)" [2., 6., 6.]  [4., 4.]     |x, y| atan2(x, y) / PI, |x, y| x.atan2(y) / Wide::pi();
    "atanh(x)"    [2., 5., 5.]    [1., 1.]     |x, _| libm::atanh(x), |x, _| x.atanh();
    "atanpi(x)"   [2., 5., 5.]    [4., 1.]     |x, _| atan(x) / PI, |x, _| x.atan() / Wide::pi();
    "cbrt(x)"     [2., 2., 2.]    [9., 1.]     |x, _| libm::cbrt(x), |x, _| root(x, 3.0.into());
    "cos(x)"      [2., 4., 4.]    [99., 1.]    |x, _| libm::cos(x), |x, _| x.cos();
    "cosh(x)"     [2., 4., 4.]    [720., 1.]   |x, _| libm::cosh(x), |x, _| x.cosh();
    "cospi(x)"    [2., 4., 4.]    [4., 1.]     |x, _| cospi(x), |x, _| turns(x).cos();
    "erf(x)"      [4., 16., 16.]  [6., 1.]     |x, _| libm::erf(x), |x, _| x.erf();
    "erfc(x)"     [4., 16., 16.]  [28., 1.]    |x, _| libm::erfc(x), |x, _| x.erfc();
    "exp(x)"      [2., 3., 3.]    [750., 1.]   |x, _| libm::exp(x), |x, _| x.exp();
    "exp10(x)"    [2., 3., 3.]    [330., 1.]   |x, _| pow(10., x), |x, _| Wide::from(10.).power(x, 1.);
    "exp2(x)"     [2., 3., 3.]    [1080., 1.]  |x, _| libm::exp2(x), |x, _| Wide::from(2.).power(x, 1.);
    "expm1(x)"    [2., 3., 3.]    [720., 1.]   |x, _| libm::expm1(x), |x, _| x.expm1();
    "hypot(x, y)" [2., 4., 4.]    [4., 4.]     libm::hypot, |x, y| (x.square() + y.square()).sqrt();
    "log(x)"      [2., 3., 3.]    [4., 1.]     |x, _| libm::log(x), |x, _| x.ln();
    "log10(x)"    [2., 3., 3.]    [4., 1.]     |x, _| libm::log10(x), |x, _| x.ln() / Wide::from(10.).ln();
    "log1p(x)"    [2., 2., 2.]    [4., 1.]     |x, _| libm::log1p(x), |x, _| x.log1p();
    "log2(x)"     [2., 3., 3.]    [4., 1.]     |x, _| libm::log2(x), |x, _| x.ln() / Wide::from(2.).ln();
    "pow(x, y)"   [4., 16., 16.]  [2., 2000.]  pow, power;
    "pow(x, 7)"   [4., 16., 16.]  [2., 1.]     |x, _| pow(x, 7.), |x, _| power(x, 7.0.into());
    "pow(x, (real)2.5)"[4., 16., 16.]  [2., 1.]     |x, _| pow(x, 2.5), |x, _| power(x, 2.5.into());
    "pow(x, (real)-0.5)" [4., 16., 16.] [2., 1.]     |x, _| pow(x, -0.5), |x, _| power(x, (-0.5).into());
    "pown(x, (int)y)" [4., 16., 16.] [2., 2000.] |x, y| pow(x, y.trunc()), |x, y| power(x, y.to_f64().trunc().into());
    "powr(x, y)"  [4., 16., 16.]  [2., 2000.]  powr, power;
    "rootn(x, (int)y)" [4., 16., 16.] [9., 20.] rootn, root;
    "rsqrt(x)"    [1., 2., 2.]    [4., 1.]     |x, _| 1. / x.sqrt(), |x, _| Wide::from(1.) / x.sqrt();
    "sin(x)"      [2., 4., 4.]    [99., 1.]    |x, _| libm::sin(x), |x, _| x.sin();
    "sinh(x)"     [2., 4., 4.]    [720., 1.]   |x, _| libm::sinh(x), |x, _| x.sinh();
    "sinpi(x)"    [2., 4., 4.]    [4., 1.]     |x, _| sinpi(x), |x, _| turns(x).sin();
    "tan(x)"      [2., 5., 5.]    [99., 1.]    |x, _| libm::tan(x), |x, _| x.tan();
    "tanh(x)"     [2., 5., 5.]    [20., 1.]    |x, _| libm::tanh(x), |x, _| x.tanh();
    "tanpi(x)"    [2., 6., 6.]    [4., 1.]     |x, _| sinpi(x) / cospi(x), |x, _| turns(x).tan();
    "tgamma(x)"   [4., 16., 16.]  [190., 1.]   |x, _| libm::tgamma(x), |x, _| x.gamma();
    // The specification sets no bound. Near its negative zeros, only the absolute error is small.
    "lgamma(fabs(x))" [4., 16., 16.] [30., 1.] |x, _| libm::lgamma(x.abs()), |x, _| lgamma(x.abs());

    "fdim(x, y)"            [0.5, 0.5, 0.] [4., 4.]   libm::fdim;
    "fmod(x, y)"            [0., 0., 0.]   [99., 4.]  libm::fmod;
    "fract(x, &other)"      [1., 1., 0.]   [4., 1.]   |x, _| fract(x);
    "frexp(x, &n)"          [0., 0., 0.]   [4., 1.]   |x, _| libm::frexp(x).0;
    "ldexp(x, (int)y)"      [0.5, 0.5, 0.] [4., 2000.] |x, y| libm::ldexp(x, y as i32);
    "logb(x)"               [0., 0., 0.]   [4., 1.]   |x, _| logb(x);
    "modf(x, &other)"       [0., 0., 0.]   [4., 1.]   |x, _| libm::modf(x).0;
    "remainder(x, y)"       [0., 0., 0.]   [99., 4.]  libm::remainder;
    "round(x)"              [0., 0., 0.]   [4., 1.]   |x, _| x.round();
}

fn turns(x: Wide) -> Wide {
    Wide::pi() * (x.to_f64() % 2.)
}

fn sinpi(x: f64) -> f64 {
    let rest = libm::remainder(x, 2.);
    let folded = if rest.abs() > 0.5 { rest.signum() - rest } else { rest };
    if folded == 0. { 0_f64.copysign(x) } else { libm::sin(PI * folded) }
}

fn cospi(x: f64) -> f64 {
    sinpi(0.5 - libm::remainder(x, 2.).abs())
}

fn power(x: Wide, y: Wide) -> Wide {
    let sign = pow(x.to_f64().signum(), y.to_f64());
    x.power(y, sign)
}

fn powr(x: f64, y: f64) -> f64 {
    if (x.ln() * y).is_nan() { f64::NAN } else { pow(x.abs(), y) }
}

fn root(x: Wide, n: Wide) -> Wide {
    let sign = x.to_f64();
    x.power(Wide::from(1.) / n.to_f64().trunc(), sign)
}

fn rootn(x: f64, y: f64) -> f64 {
    let n = y.trunc();
    if n == 0. || (x < 0. && n % 2. == 0.) {
        return f64::NAN;
    }
    // The rounding of 1 / n matters when the logarithm is large.
    let (size, drift) = (pow(x.abs(), 1. / n), libm::fma(-n, 1. / n, 1.) / n * x.abs().ln());
    let size = if size.is_normal() { size + size * drift } else { size };
    if n % 2. == 0. { size } else { size.copysign(x) }
}

fn lgamma(x: Wide) -> Wide {
    if x < 1e7.into() {
        return x.gamma().ln();
    }
    (x.clone() - 0.5) * x.clone().ln() - x.clone() + (Wide::pi() * 2.).ln() / 2. + Wide::from(1.) / x / 12.
}

fn fract(x: f64) -> f64 {
    if x == 0. || x.is_infinite() { 0_f64.copysign(x) } else { (x - x.floor()).clamp(0., 1_f64.next_down()) }
}

fn logb(x: f64) -> f64 {
    if x.is_finite() && x != 0. { libm::ilogb(x).into() } else { x.abs().ln() }
}
