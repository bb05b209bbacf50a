// Logarithms and the inverse hyperbolic functions. Each writes its argument as (1 + f) 2^e, with 1 + f between the
// square roots of 1/2 and 2.

// log(1 + f). A polynomial in f would be too long for a double, which uses 2 atanh(f / (2 + f)).
float __log_reduced(float f) { return mad(f * f, __log1p_series(f), f); }

double __log_reduced(double f) {
    double s = f / (2 + f), square = s * s;
    return mad(s, mad(square, __atanh_series(square), -f), f);
}

@each T = float double

// `result` if x is positive and finite, or else the logarithm of x.
$T __log_or_special($T result, $T x) { return x > 0 ? x < $MAX ? result : x : x == 0 ? $MIN : __nan(x); }

$T __log_finite($T x) {
    $PAIR parts = __split(x, $SQRT_HALF);
    return mad(parts.y, $LN2, __log_reduced(parts.x - 1));
}

$T __log2_finite($T x) {
    $PAIR parts = __split(x, $SQRT_HALF);
    return fma(__log_reduced(parts.x - 1), $LOG2_E, parts.y);
}

$T log($T x) { return __log_or_special(__log_finite(x), x); }

$T log2($T x) { return __log_or_special(__log2_finite(x), x); }

$T log10($T x) {
    $PAIR parts = __split(x, $SQRT_HALF);
    $T natural = __log_reduced(parts.x - 1), low = fma(natural, $LOG10_E_LO, parts.y * $LOG10_2_LO);
    return __log_or_special(fma(parts.y, $LOG10_2, fma(natural, $LOG10_E, low)), x);
}

$T log1p($T x) {
    $T sum = 1 + x;
    $PAIR parts = __split_normal(sum, $SQRT_HALF);
    bool near = parts.y == 0;
    $T reduced = __log_reduced(near ? x : parts.x - 1), lost = fma(parts.y, $LN2_LO, (x - (sum - 1)) / sum);
    return __log_or_special(copysign(near ? reduced : fma(parts.y, $LN2, reduced + lost), x), sum);
}

// a + b and its rounding error, if |a| >= |b| or a is 0 (Dekker, 1971).
$PAIR __ordered_sum($T a, $T b) { return ($PAIR)(a + b, b - ((a + b) - a)); }

// 2 atanh(s) as the sum of two numbers. The range of a double's powers needs the cubic term carried in two parts too.
float2 __atanh_long(float s) { return (float2)(2 * s, s * s * s * __atanh_series(s * s)); }

@each T = double

double2 __atanh_long(double s) {
    double square = s * s, cube = square * s, cube_low = fma(fma(s, s, -square), s, fma(square, s, -cube));
    double second = cube * $TWO_THIRDS, low = fma(cube_low, $TWO_THIRDS, fma(cube, $TWO_THIRDS, -second));
    double2 sum = __ordered_sum(2 * s, second);
    return (double2)(sum.x, fma(cube, fma(square, __long_atanh_series(square), $TWO_THIRDS_LO), low) + sum.y);
}

@each T = float double

// log(x) for a positive finite x, as the sum of two numbers, good to five or ten more bits than one holds.
$PAIR __log_long($T x) {
    $PAIR parts = __split(x, $SQRT_HALF);
    $T f = parts.x - 1, inverse = 1 / (2 + f), s = f * inverse, s_low = fma(-s, f, fma(s, ($T)-2, f)) * inverse;
    $T whole = parts.y * $LN2, low = fma(parts.y, $LN2_LO, fma(parts.y, $LN2, -whole));
    $PAIR reduced = __atanh_long(s), total = __ordered_sum(whole, reduced.x);
    return __ordered_sum(total.x, fma(s_low, fma(s * s, ($T)2, ($T)2), low) + total.y + reduced.y);
}

// Past 2^60 the square might overflow, and the result is log(2 x).
$T asinh($T x) {
    $T a = fabs(x), near = fma(a, a / (1 + sqrt(fma(a, a, ($T)1))), a);
    bool far = a > 0x1p60f;
    return copysign(log1p(far ? a : near) + (far ? $LN2 : 0), x);
}

$T acosh($T x) {
    $T t = x - 1, near = t + sqrt(fma(t, t, 2 * t));
    bool far = x > 0x1p60f;
    $T result = log1p(far ? x : near) + (far ? $LN2 : 0);
    return x < 1 ? __nan(x) : result;
}

$T atanh($T x) { return copysign(0.5f * log1p(2 * fabs(x) / (1 - fabs(x))), x); }
