// Sines, cosines and tangents. Each writes its argument as n pi/2 + r, where |r| <= pi/4. All go through __sincos, so
// a kernel that takes both the sine and the cosine of a number computes them once.

// Up to REDUCIBLE, pi/2 in three terms is exact enough.
@columns
    T         | float   | double
    REDUCIBLE | 0x1p17f | 0x1p40

// Adds `term` to a sum of two doubles, and moves the whole part into the third.
double3 __add_quarter_turns(double3 sum, double term) {
    double whole = rint(term), part = term - whole, high = sum.x + part, taken = high - sum.x, carry = rint(high);
    double low = (sum.x - (high - taken)) + (part - taken) + sum.y;
    return (double3)(__ordered_sum(high - carry, low), sum.z + carry + fma(rint(0.25 * whole), -4.0, whole));
}

// The r and n of a large positive a (Payne and Hanek, 1983): multiplies it by the digits of 2/pi that matter.
double2 __reduce_large(double a) {
    int place = max((int)(as_ulong(a) >> 52) - 1077, 0) / 48;
    double scaled = as_double(as_ulong(a) - ((ulong)(48 * place + 48) << 52));
    double3 sum = 0;
    for (; scaled > 0x1p-173; scaled *= 0x1p-48) {
        double digit = __two_over_pi(place++), product = scaled * digit;
        sum = __add_quarter_turns(__add_quarter_turns(sum, product), fma(scaled, digit, -product));
    }
    return (double2)(fma(sum.x, 0x1.921fb54442d18p0, sum.y * 0x1.921fb54442d18p0) + (a - a), sum.z);
}

@each T = float double

// The sine and cosine of n pi/2 + r, where `rounded` is n + ROUNDER.
$PAIR __sincos_reduced($T r, $T rounded) {
    $T square = r * r, sine = mad(r * square, __sin_series(square), r);
    $T cosine = mad(square, __cos_series(square), ($T)1);
    $U n = as_$U(rounded), turned = n << ($BITS - 2);
    bool odd = n & 1;
    return ($PAIR)(__flip_sign(odd ? cosine : sine, turned), __flip_sign(odd ? -sine : cosine, turned));
}

__attribute__((noinline)) $PAIR __sincos_large($T a) {
    double2 reduced = __reduce_large((double)a);
    return __sincos_reduced(($T)reduced.x, ($T)reduced.y + $ROUNDER);
}

$PAIR __sincos($T x) {
    $T a = fabs(x), rounded = fma(a, 2 * $INVERSE_PI, $ROUNDER), n = rounded - $ROUNDER;
    $PAIR both = __sincos_reduced(fma(n, -$HALF_PI_LOWEST, fma(n, -$HALF_PI_LO, fma(n, -$HALF_PI, a))), rounded);
    if (a > $REDUCIBLE) both = __sincos_large(a);
    return ($PAIR)(__flip_sign(both.x, as_$U(x)), both.y);
}

$T sin($T x) { return __sincos(x).x; }

$T cos($T x) { return __sincos(x).y; }

$T tan($T x) {
    $PAIR both = __sincos(x);
    return both.x / both.y;
}

$T sincos($T x, private $T *cosine) {
    $PAIR both = __sincos(x);
    *cosine = both.y;
    return both.x;
}

// Adding 0 makes a zero positive, as the specification asks.
$PAIR __sincospi($T x) {
    $T a = fma(trunc(0.5f * fabs(x)), ($T)-2, fabs(x)), rounded = fma(a, ($T)2, $ROUNDER);
    $T rest = fma(rounded - $ROUNDER, ($T)-0.5, a);
    $PAIR both = __sincos_reduced(fma(rest, $PI, rest * $PI_LO), rounded);
    return ($PAIR)(__flip_sign(both.x + 0, as_$U(x)), both.y + 0);
}

$T sinpi($T x) { return __sincospi(x).x; }

$T cospi($T x) { return __sincospi(x).y; }

$T tanpi($T x) {
    $PAIR both = __sincospi(x);
    return both.x / both.y;
}
