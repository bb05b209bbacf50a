// The inverse trigonometric functions.

@each T = float double

// asin(a) up to 1/2, and beyond that acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
$T __asin_reduced($T a) {
    $T rest = fma(a, ($T)-0.5, ($T)0.5), root = sqrt(rest), square = a > 0.5f ? rest : a * a, t = a > 0.5f ? root : a;
    return fma(t * square, __asin_series(square), t);
}

$T asin($T x) {
    $T reduced = __asin_reduced(fabs(x)), large = fma(reduced, ($T)-2, $HALF_PI) + $HALF_PI_LO;
    return copysign(fabs(x) > 0.5f ? large : reduced, x);
}

$T acos($T x) {
    $T reduced = copysign(__asin_reduced(fabs(x)), x), large = fma(reduced, ($T)2, x < 0 ? $PI : 0);
    return fabs(x) > 0.5f ? large : $HALF_PI - reduced;
}

// atan(t) for t in [0, 1], or its complement.
$T __atan_reduced($T t, bool complement) {
    $T square = t * t, angle = fma(t * square, __atan_series(square), t);
    return complement ? $HALF_PI - angle : angle;
}

$T atan($T x) {
    $T a = fabs(x), inverse = 1 / a;
    return copysign(__atan_reduced(a > 1 ? inverse : a, a > 1), x);
}

$T atan2($T y, $T x) {
    $T rise = fabs(y), run = fabs(x);
    bool steep = rise > run;
    $T ratio = (steep ? run : rise) / (steep ? rise : run), tie = run == 0 ? 0 : 1;
    $T angle = __atan_reduced(rise == run ? tie : ratio, steep);
    return copysign(as_$I(x) < 0 ? $PI - angle : angle, y);
}

$T atan2pi($T y, $T x) { return atan2(y, x) / $PI; }

@each T = float double, ANGLE = asin acos atan

$T $ANGLEpi($T x) { return $ANGLE(x) / $PI; }
