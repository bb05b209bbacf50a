// Exponentials and the hyperbolic functions. Each writes its argument as n log 2 + r, where |r| <= log(2) / 2.

@each T = float double

$T __expm1_reduced($T r) { return mad(r * r, __expm1_series(r), r); }

// exp(r) 2^n
$T __exp_reduced($T r, $T n) { return __scale(mad(mad(__expm1_series(r), r, ($T)1), r, ($T)1), n); }

// The r and n of x.
$PAIR __exp_reduce($T x) {
    $T n = rint(x * $LOG2_E);
    return ($PAIR)(fma(n, -$LN2_LO, fma(n, -$LN2, x)), n);
}

// Keeps x, a logarithm to the base of which `two` is the logarithm of 2, in the range of __scale.
$T __exp_limit($T x, $T two) { return __limit(x, -($BIAS + 120) * two, ($BIAS + 120) * two); }

$T exp($T x) {
    $PAIR reduced = __exp_reduce(__exp_limit(x, $LN2));
    return __exp_reduced(reduced.x, reduced.y);
}

// exp(high + low) 2^twos, where `low` may be anything once the result is out of range.
$T __exp_long($T high, $T low, $T twos) {
    $T limited = __exp_limit(high, $LN2);
    $PAIR reduced = __exp_reduce(limited);
    return __exp_reduced(limited == high ? reduced.x + low : reduced.x, reduced.y + twos);
}

$T exp2($T x) {
    $T limited = __exp_limit(x, ($T)1), n = rint(limited);
    return __exp_reduced((limited - n) * $LN2, n);
}

$T exp10($T x) {
    $T limited = __exp_limit(x, $LOG10_2), n = rint(limited * $LOG2_10);
    return __exp_reduced(fma(n, -$LOG10_2_LO, fma(n, -$LOG10_2, limited)) * $LN10, n);
}

// Works at half size, because 2^n overflows before the result does.
$T expm1($T x) {
    $PAIR reduced = __exp_reduce(__limit(x, ($T)-40, ($BIAS + 1.25f) * $LN2));
    $T small = __expm1_reduced(reduced.x), power = __power_of_two(reduced.y - 1);
    return copysign(reduced.y == 0 ? small : 2 * fma(power, small, power - 0.5f), x);
}

// exp(|x|) / 2
$T __half_exp($T x) {
    $PAIR reduced = __exp_reduce(__exp_limit(fabs(x), $LN2));
    return __exp_reduced(reduced.x, reduced.y - 1);
}

$T cosh($T x) {
    $T rising = __half_exp(x);
    return rising + 0.25f / rising;
}

$T sinh($T x) {
    $T rising = __half_exp(x), large = copysign(rising - 0.25f / rising, x);
    $T small = fma(x * x * x, __sinh_series(x * x), x);
    return fabs(x) < 1 ? small : large;
}

$T tanh($T x) {
    $PAIR reduced = __exp_reduce(2 * (20 < fabs(x) ? 20 : fabs(x)));
    $T power = __power_of_two(reduced.y), grown = fma(power, __expm1_reduced(reduced.x), power - 1);
    return copysign(grown / (grown + 2), x);
}
