// Maths on halves, computed in float, and on vectors, computed a component at a time.

@set unary = acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2 exp10 expm1
    lgamma log log2 log10 log1p logb rsqrt sin sinh sinpi tan tanh tanpi tgamma
@set binary = atan2 atan2pi fmod hypot pow powr remainder __constant_pow
@set counted = ldexp pown rootn __constant_pown
@set quick = cos exp exp2 exp10 log log2 log10 sin tan

@each F = unary, G = binary, H = counted

half $F(half x) { return $F((float)x); }

half $G(half x, half y) { return $G((float)x, (float)y); }

half $H(half x, int n) { return $H((float)x, n); }

int ilogb(half x) { return ilogb((float)x); }

half frexp(half x, private int *exponent) { return frexp((float)x, exponent); }

half lgamma_r(half x, private int *sign) { return lgamma_r((float)x, sign); }

half remquo(half x, half y, private int *low_bits) { return remquo((float)x, (float)y, low_bits); }

half sincos(half x, private half *cosine) {
    *cosine = cos(x);
    return sin(x);
}

@each T = real, N = vector, F = unary round, G = binary fdim maxmag minmag nextafter, H = counted

$T$N $F($T$N x) { return ($T$N)(${$F(x.s$K),}); }

$T$N $G($T$N x, $T$N y) { return ($T$N)(${$G(x.s$K, y.s$K),}); }

$T$N $H($T$N x, int$N n) { return ($T$N)(${$H(x.s$K, n.s$K),}); }

int$N ilogb($T$N x) { return (int$N)(${ilogb(x.s$K),}); }

$T$N nan($U$N code) { return ($T$N)(${nan(code.s$K),}); }

@each N = vector, PREFIX = native_ half_, F = quick, G = divide powr

float$N $PREFIX$F(float$N x) { return (float$N)(${$PREFIX$F(x.s$K),}); }

float$N $PREFIX$G(float$N x, float$N y) { return (float$N)(${$PREFIX$G(x.s$K, y.s$K),}); }

// Functions with a second result. They are defined for scalars and private memory.

@table two_results
    TWOFOLD  | SECOND
    fract    | $T
    modf     | $T
    sincos   | $T
    frexp    | int
    lgamma_r | int

@each T = real, N = vector, SPACE = writable, TWOFOLD = two_results

$T$N $TWOFOLD($T$N x, $SPACE $SECOND$N *out) {
    $SECOND ${second$K,};
    $T$N first = ($T$N)(${$TWOFOLD(x.s$K, &second$K),});
    *out = ($SECOND$N)(${second$K,});
    return first;
}

$T$N remquo($T$N x, $T$N y, $SPACE int$N *out) {
    int ${second$K,};
    $T$N first = ($T$N)(${remquo(x.s$K, y.s$K, &second$K),});
    *out = (int$N)(${second$K,});
    return first;
}

@each T = real, SPACE = global local generic, TWOFOLD = two_results

$T $TWOFOLD($T x, $SPACE $SECOND *out) {
    $SECOND second;
    $T first = $TWOFOLD(x, &second);
    *out = second;
    return first;
}

$T remquo($T x, $T y, $SPACE int *out) {
    int second;
    $T first = remquo(x, y, &second);
    *out = second;
    return first;
}
