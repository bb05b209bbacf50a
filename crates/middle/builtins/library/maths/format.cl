// Functions that take floating-point numbers apart and put them together, all exact.

// Adding ROUNDER to a small number rounds it to an integer, which the low bits of the sum then hold. That spares
// conversions between 64-bit integers and doubles, which AVX2 lacks.
@columns
    T          | float     | double
    PAIR       | float2    | double2
    MANTISSA   | 23        | 52
    BIAS       | 127       | 1023
    MIN_NORMAL | 0x1p-126f | 0x1p-1022
    EPSILON    | 0x1p-23f  | 0x1p-52
    ROUNDER    | 0x1.8p23f | 0x1.8p52

@each T = float double

// Unlike clamp, keeps a NaN.
$T __limit($T x, $T low, $T high) {
    $T capped = high < x ? high : x;
    return low > capped ? low : capped;
}

// 2^n for an integer n; 0 at -BIAS and infinity at BIAS + 1.
$T __power_of_two($T n) { return as_$T(as_$U(n + ($ROUNDER + $BIAS)) << $MANTISSA); }

// x 2^n for an integer n of size under 2 BIAS - 1. Two factors, so that a result may be subnormal.
$T __scale($T x, $T n) {
    $U biased = as_$U(n + ($ROUNDER + 2 * $BIAS)), first = biased >> 1 << $MANTISSA;
    return x * as_$T(first) * as_$T((biased << $MANTISSA) - first);
}

// The m in [from, 2 from) and the integer e for which a positive normal x is m 2^e; `from` is in [1/2, 1].
$PAIR __split_normal($T x, $T from) {
    $U bits = as_$U(x) + (as_$U(($T)1) - as_$U(from));
    $T exponent = as_$T(bits >> $MANTISSA | as_$U($ROUNDER)) - ($ROUNDER + $BIAS);
    return ($PAIR)(as_$T((bits & ((($U)1 << $MANTISSA) - 1)) + as_$U(from)), exponent);
}

// The same for any positive finite x.
$PAIR __split($T x, $T from) {
    bool subnormal = x < $MIN_NORMAL;
    $PAIR parts = __split_normal(subnormal ? x * (1 / $EPSILON) : x, from);
    return ($PAIR)(parts.x, subnormal ? parts.y - $MANTISSA : parts.y);
}

// x, negated if the sign bit of `sign` is set.
$T __flip_sign($T x, $U sign) { return as_$T(as_$U(x) ^ (sign & ($U)1 << ($BITS - 1))); }

bool __is_finite_nonzero($T x) { return x != 0 && fabs(x) < $MAX; }

// A zero, infinity or NaN as it is. Where subnormal numbers count as zeros, this makes them so.
$T __special($T x) { return x + x; }

$T __nan($T like) { return as_$T(($U)-1 >> 1); }

$T logb($T x) {
    $T exponent = __split(fabs(x), ($T)1).y, special = x == 0 ? $MIN : x * x;
    return __is_finite_nonzero(x) ? exponent : special;
}

int ilogb($T x) {
    int exponent = (int)__split(fabs(x), ($T)1).y, special = x == 0 ? -2147483647 - 1 : 2147483647;
    return __is_finite_nonzero(x) ? exponent : special;
}

$T ldexp($T x, int n) {
    $PAIR parts = __split(fabs(x), ($T)1);
    $T scaled = __scale(copysign(parts.x, x), __limit(parts.y + n, ($T)(-$BIAS - 64), ($T)($BIAS + 1)));
    return __is_finite_nonzero(x) ? scaled : __special(x);
}

$T frexp($T x, private int *exponent) {
    $PAIR parts = __split(fabs(x), ($T)0.5);
    bool ordinary = __is_finite_nonzero(x);
    *exponent = ordinary ? (int)parts.y : 0;
    return ordinary ? copysign(parts.x, x) : __special(x);
}

@each T = real

// The addend is the number just under a half.
$T round($T x) { return trunc(x + copysign(as_$T(($U)(as_$U(($T)0.5) - 1)), x)); }

$T modf($T x, private $T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? ($T)0 : x - trunc(x), x);
}

$T fract($T x, private $T *whole) {
    *whole = floor(x);
    $T part = x - floor(x), under_one = as_$T(($U)(as_$U(($T)1) - 1));
    part = under_one < part ? under_one : part;
    return x == 0 || isinf(x) ? copysign(($T)0, x) : part;
}

// The neighbour of x that is farther from zero, or nearer.
$T __step($T x, bool outward) { return as_$T(($U)(as_$U(x) + (outward ? ($U)1 : ($U)-1))); }

$T nextafter($T x, $T y) {
    $T next = ($U)(as_$U(x) << 1) == 0 ? copysign(as_$T(($U)1), y) : __step(x, (x < y) == (as_$I(x) > 0));
    next = x != y ? next : y == 0 ? y + y : y;
    return isunordered(x, y) ? x + y : next;
}

$T nan($U code) { return as_$T(($U)(code >> 1 | as_$U($MAX) | as_$U($MAX) >> 1)); }

$T fdim($T x, $T y) { return x <= y ? ($T)0 : x - y; }

$T maxmag($T x, $T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

$T minmag($T x, $T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
