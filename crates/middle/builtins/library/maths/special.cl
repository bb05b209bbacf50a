// The error and gamma functions.

@each T = float double

// erfc(|x|). The square is carried in two parts, as its rounding error would be multiplied by its size.
$T __erfc_positive($T x) {
    $T a = 27.5f < fabs(x) ? 27.5f : fabs(x), square = a * a;
    $T slow = __erfc_series((a - 3) / (a + 3)) / fma(a, ($T)2, ($T)1);
    return slow * __exp_long(-square, fma(-a, a, square), ($T)-0.0);
}

$T erfc($T x) {
    $T tail = __erfc_positive(x);
    return x < 0 ? 2 - tail : tail;
}

// 1 - erf(|x|), with only a small absolute error.
float __erf_tail(float x) { return __exp2_in_range(__erf_tail_series(4 < fabs(x) ? 4 : fabs(x))); }

double __erf_tail(double x) { return __erfc_positive(x); }

$T erf($T x) {
    $T small = x * __erf_series(x * x), large = copysign(1 - __erf_tail(x), x);
    return fabs(x) < 1 ? small : large;
}

@each T = double

// For a under 12.5, the l and p for which gamma(a) is exp(l) p, or exp(l) / p if a is under 1.5. The recurrence
// brings a to within 1/2 of 2.
double2 __gamma_small(double a) {
    double n = floor(a + 0.5), t = a - n, product = n == 0 ? fma(a, a, a) : n == 1 ? a : 1;
    for (double k = 2; k < n; k++) product *= t + k;
    return (double2)(t * __lgamma_series(t), product);
}

// lgamma(a) by Stirling's series, as the sum of two numbers.
double2 __lgamma_large(double a) {
    double2 logarithm = __log_long(a), less_one = __ordered_sum(logarithm.x, -1.0);
    double high = (a - 0.5) * less_one.x, inverse = 1 / a;
    double low = fma(a - 0.5, less_one.y + logarithm.y, fma(a - 0.5, less_one.x, -high));
    low += fma(inverse, __stirling_series(inverse * inverse), $LN_SQRT_TAU - 0.5);
    return high < $MAX ? __ordered_sum(high, low) : (double2)(high, 0);
}

// Negative arguments reflect: gamma(-a) = -pi / (a sinpi(a) gamma(a)).
__attribute__((noinline)) double tgamma(double x) {
    double a = fabs(x), sine = sinpi(x), result;
    if (a < 12.5) {
        double2 parts = __gamma_small(a);
        double near = exp(parts.x), whole = a < 1.5 ? near / parts.y : near * parts.y;
        result = x >= 0 ? whole : $PI / (a < 0.5 ? near / (1 + a) : a * whole) / sine;
    } else {
        double2 logarithm = __lgamma_large(200 < a ? 200 : a);
        double size = __exp_long(copysign(logarithm.x, x), __flip_sign(logarithm.y, as_ulong(x)), x < 0 ? 64.0 : 0.0);
        result = x > 0 ? size : $PI / (a * sine) * size * 0x1p-64;
    }
    return x == 0 ? 1 / x : x < 0 && sine == 0 ? __nan(x) : result;
}

__attribute__((noinline)) double __lgamma(double x) {
    double a = fabs(x), result;
    if (a < 12.5) {
        double2 parts = __gamma_small(a);
        result = parts.x + (a < 1.5 ? -1 : 1) * log(parts.y);
    } else {
        result = __lgamma_large(a).x;
    }
    if (x < -0x1p-60) result = log($PI / fabs(a * sinpi(a))) - result;
    return a == $MAX || (x <= 0 && x == trunc(x)) ? $MAX : x != x ? x : result;
}

float tgamma(float x) { return tgamma((double)x); }

@each T = float double

$T lgamma($T x) { return __lgamma((double)x); }

$T lgamma_r($T x, private int *sign) {
    bool negative = x < 0 && floor(0.5f * floor(x)) != 0.5f * floor(x);
    *sign = x <= 0 && x == trunc(x) ? 0 : negative ? -1 : 1;
    return lgamma(x);
}
