//! Numbers of 192 bits, with the notation of `f64`.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode};

const PRECISION: usize = 192;
const ROUNDING: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().expect("there is memory for the constants"));
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub struct Wide(BigFloat);

impl From<f64> for Wide {
    fn from(value: f64) -> Self {
        // `from_f64` misplaces the exponent of a subnormal number.
        let (fraction, exponent) = libm::frexp(value);
        let mut wide = BigFloat::from_f64(fraction, PRECISION);
        wide.set_exponent(exponent);
        Self(wide)
    }
}

macro_rules! operators {
    ($($trait:ident $name:ident),*) => {$(
        impl<T: Into<Wide>> $trait<T> for Wide {
            type Output = Self;

            fn $name(self, other: T) -> Self {
                Self(BigFloat::$name(&self.0, &other.into().0, PRECISION, ROUNDING))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

macro_rules! functions {
    ($($name:ident)*) => {
        impl Wide {$(
            pub fn $name(self) -> Self {
                CONSTANTS.with_borrow_mut(|constants| Self(self.0.$name(PRECISION, ROUNDING, constants)))
            }
        )*}
    };
}

functions!(exp ln sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

impl Wide {
    pub fn pi() -> Self {
        CONSTANTS.with_borrow_mut(|constants| Self(constants.pi(PRECISION, ROUNDING)))
    }

    pub fn to_f64(&self) -> f64 {
        let Some((words, _, sign, exponent, _)) = self.0.as_raw_parts() else { return f64::NAN };
        libm::ldexp(words.last().map_or(0.0, |&top| top as f64), exponent - 64) * f64::from(sign.to_int())
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(PRECISION, ROUNDING))
    }

    pub fn square(self) -> Self {
        self.clone() * self
    }

    /// `|self|` to a power, with the sign of `like`.
    pub fn power(self, exponent: impl Into<Self>, like: f64) -> Self {
        (self.abs().ln() * exponent).exp() * like.signum()
    }

    pub fn expm1(self) -> Self {
        let half = self / 2.0;
        half.clone().sinh() * half.exp() * 2.0
    }

    pub fn log1p(self) -> Self {
        if self > 1.0.into() { (self + 1.0).ln() } else { (self.clone() / (self + 2.0)).atanh() * 2.0 }
    }

    pub fn atan2(self, x: Self) -> Self {
        let turn = if x.0.is_positive() { 0.0 } else { self.to_f64().signum() };
        (self / x).atan() + Self::pi() * turn
    }

    /// By the series whose terms all have one sign.
    pub fn erf(self) -> Self {
        let (square, mut term, mut sum) = (self.clone().square(), self.clone(), self);
        for n in 1..250 {
            term = term * square.clone() / (f64::from(n) + 0.5);
            sum = sum + term.clone();
        }
        sum * 2.0 / Self::pi().sqrt() / square.exp()
    }

    /// By Laplace's continued fraction, where subtracting from 1 would cancel.
    pub fn erfc(self) -> Self {
        if self < 6.0.into() {
            return Self::from(1.0) - self.erf();
        }
        let fraction = (1..80).rev().fold(self.clone(), |tail, n| Self::from(f64::from(n) / 2.0) / tail + self.clone());
        Self::from(1.0) / fraction / Self::pi().sqrt() / self.square().exp()
    }

    /// By Stirling's series, once the recurrence has moved the argument past 2000.
    pub fn gamma(mut self) -> Self {
        let mut product = Self::from(1.0);
        while self < 2000.0.into() {
            product = product * self.clone();
            self = self + 1.0;
        }
        let tail = [-1680.0, 1260.0, -360.0, 12.0]
            .iter()
            .fold(Self::from(0.0), |sum, &divisor| sum / self.clone().square() + Self::from(1.0) / divisor);
        let logarithm = (self.clone() - 0.5) * self.clone().ln() - self.clone() + tail / self;
        logarithm.exp() * (Self::pi() * 2.0).sqrt() / product
    }
}
