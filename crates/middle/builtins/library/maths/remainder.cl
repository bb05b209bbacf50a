// Exact remainders. While a quotient fits the mantissa, one division and one fma give its remainder exactly.

@each T = float double

// The remainder and quotient of a / b, for positive numbers whose quotient is under 2^MANTISSA.
$PAIR __divide_short($T a, $T b) {
    $T quotient = trunc(a / b);
    // Only the sign is sure to survive if subnormal numbers are flushed.
    quotient = as_$I(fma(-quotient, b, a)) < 0 ? quotient - 1 : quotient;
    return ($PAIR)(fma(-quotient, b, a), quotient);
}

bool __is_long_division($T a, $T b) { return a > b * (0.25f / $EPSILON) && a < $MAX && b > 0; }

// Takes multiples of 256 b from a until the division is short, which keeps the quotient's low bits.
__attribute__((noinline)) $T __shorten_division($T a, $T b) {
    $PAIR divisor = __split(b, ($T)1);
    do a = __divide_short(a, __scale(divisor.x, __split(a, ($T)1).y - ($MANTISSA - 10))).x;
    while (__is_long_division(a, b));
    return a;
}

$PAIR __divide($T a, $T b) {
    if (__is_long_division(a, b)) a = __shorten_division(a, b);
    $PAIR division = __divide_short(a, b);
    bool endless = b == $MAX && a < b;
    return ($PAIR)(endless ? a : division.x, endless ? 0 : division.y);
}

$T fmod($T x, $T y) { return copysign(__divide(fabs(x), fabs(y)).x, x); }

$T remquo($T x, $T y, private int *low_bits) {
    $T b = fabs(y);
    $PAIR division = __divide(fabs(x), b);
    $T rest = division.x;
    int quotient = (int)as_$U(division.y + 1 / $EPSILON);
    bool up = rest > b - rest || (rest == b - rest && (quotient & 1));
    quotient = rest == rest ? (quotient + up) & 127 : 0;
    *low_bits = (as_$I(x) ^ as_$I(y)) < 0 ? -quotient : quotient;
    return __flip_sign(up ? rest - b : rest, as_$U(x));
}

$T remainder($T x, $T y) {
    int low_bits;
    return remquo(x, y, &low_bits);
}
