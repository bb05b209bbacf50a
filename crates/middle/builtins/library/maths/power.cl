// Powers and roots.

@each T = float double

// a^(y + y_low) for a >= 0, with the limits at 0 and infinity. Callers see to 0^0 and its like.
$T __power($T a, $T y, $T y_low) {
    $PAIR logarithm = __log_long(a);
    $T high = __log_or_special(logarithm.x, a), product = high * y;
    return __exp_long(product, fma(high, y_low, fma(logarithm.y, y, fma(high, y, -product))), ($T)-0.0);
}

// x^y, given |x|^y.
$T __signed_power($T size, $T x, $T y) {
    bool whole = trunc(y) == y, odd = whole && trunc(0.5f * y) != 0.5f * y;
    $T result = odd ? copysign(size, x) : size;
    result = !whole && x < 0 && x > $MIN ? __nan(x) : result;
    return y == 0 || x == 1 || (x == -1 && isinf(y)) ? 1 : result;
}

$T pow($T x, $T y) { return __signed_power(__power(fabs(x), y, ($T)0), x, y); }

$T powr($T x, $T y) { return __power(x, y, ($T)0); }

// A float cannot hold every int, so n is passed in two parts.
$T pown($T x, int n) {
    $T size = __power(fabs(x), ($T)n, ($T)((double)n - ($T)n));
    return n == 0 ? 1 : n & 1 ? copysign(size, x) : size;
}

// x^n for n under 8.
$T __small_power($T x, int n) { return (n & 1 ? x : 1) * (n & 2 ? x * x : 1) * (n & 4 ? x * x * (x * x) : 1); }

$T __constant_pown($T x, int n) {
    if (n > 0 && n < 8) return __small_power(x, n);
    return pown(x, n);
}

$T __constant_pow($T x, $T y) {
    $T root = x == $MIN ? $MAX : fabs(sqrt(x));
    if (y == -1) return 1 / x;
    if (y == -0.5f) return 1 / root;
    if (y > 0 && y < 8 && y == trunc(y)) return __small_power(x, y);
    if (y > 0 && y < 8 && y == trunc(y) + 0.5f) return root * __small_power(fabs(x), y);
    return pow(x, y);
}

$T rootn($T x, int n) {
    $T inverse = 1 / ($T)n, size = __power(fabs(x), inverse, ($T)fma(-(double)inverse, (double)n, 1.0) * inverse);
    return n & 1 ? copysign(size, x) : n == 0 || x < 0 ? __nan(x) : size;
}

// A rough root of the mantissa, then a step of Halley's method, which triples its correct bits.
$T cbrt($T x) {
    $PAIR parts = __split(fabs(x), $SQRT_HALF);
    $T third = rint(parts.y * (0.5f * $TWO_THIRDS)), m = parts.x * __power_of_two(fma(third, ($T)-3, parts.y));
    $T root = __cbrt_series(m);
    for (int round = 0; round < sizeof($T) / 4; round++) {
        $T excess = fma(root * root, root, -m);
        root = fma(-root, excess / fma(m, ($T)3, 2 * excess), root);
    }
    return __is_finite_nonzero(x) ? copysign(root * __power_of_two(third), x) : __special(x);
}

// A power of two near a >= 0, and its inverse. Both are normal.
$PAIR __unit_near($T a) {
    $U bits = as_$U(clamp(a, $MIN_NORMAL, 1 / $MIN_NORMAL)) & as_$U($MAX);
    return ($PAIR)(as_$T(bits), as_$T(2 * as_$U(($T)1) - bits));
}

$T hypot($T x, $T y) {
    $PAIR unit = __unit_near(max(fabs(x), fabs(y)));
    $T a = x * unit.y, b = y * unit.y, result = sqrt(fma(a, a, b * b)) * unit.x;
    return isinf(x) || isinf(y) ? $MAX : result;
}

@each T = float double, N = width

$T$N rsqrt($T$N x) { return 1 / sqrt(x); }
