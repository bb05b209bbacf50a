// The native_ and half_ functions, and the versions for -cl-fast-relaxed-math. The native_ ones have errors near
// 10^-6, treat subnormal numbers as zero, and never branch.

@each T = float

float __exp2_in_range(float x) {
    float n = floor(x), f = x - n;
    return mad(f, __quick_exp2_series(f), 1.0f) * __power_of_two(n);
}

float native_exp2(float x) { return __exp2_in_range(__limit(x, -127.0f, 128.0f)); }

float native_exp(float x) { return native_exp2(x * $LOG2_E); }

float native_exp10(float x) { return native_exp2(x * $LOG2_10); }

float native_log2(float x) {
    float2 parts = __split_normal(x, $SQRT_HALF);
    float f = parts.x - 1, result = mad(f, __quick_log2_series(f), parts.y);
    return x >= $MIN_NORMAL ? x < $MAX ? result : x : x >= 0 ? $MIN : __nan(x);
}

float native_log(float x) { return native_log2(x) * $LN2; }

float native_log10(float x) { return native_log2(x) * $LOG10_2; }

float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }

// sin(x - n pi), negated if `rounded`, an integer plus ROUNDER, is odd. One polynomial covers half a turn.
float __quick_sin(float x, float n, float rounded) {
    float r = as_float(as_uint(fma(n, -$PI_LO, fma(n, -$PI, x))) ^ as_uint(rounded) << 31), square = r * r;
    return mad(r * square, __quick_sin_series(square), r);
}

float native_sin(float x) {
    float rounded = fma(x, $INVERSE_PI, $ROUNDER);
    return __quick_sin(x, rounded - $ROUNDER, rounded);
}

float native_cos(float x) {
    float rounded = fma(x, $INVERSE_PI, 0.5f) + $ROUNDER;
    return __quick_sin(x, rounded - $ROUNDER - 0.5f, rounded);
}

float native_tan(float x) { return native_sin(x) / native_cos(x); }

float native_divide(float x, float y) { return x * native_recip(y); }

@each NAME = exp exp2 exp10 log log2 log10
float half_$NAME(float x) { return native_$NAME(x); }

// These need a small relative error near their zeros.
@each NAME = sin cos tan
float half_$NAME(float x) { return $NAME(x); }

@each N = width, NAME = sqrt rsqrt recip
float$N half_$NAME(float$N x) { return native_$NAME(x); }

float half_divide(float x, float y) { return x / y; }

float half_powr(float x, float y) { return native_powr(x, y); }

@each NAME = sin cos tan exp exp2 exp10
@relaxed float $NAME(float x) { return native_$NAME(x); }

@relaxed float sincos(float x, private float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}

@relaxed float pow(float x, float y) { return __signed_power(native_exp2(y * log2(fabs(x))), x, y); }

@relaxed float powr(float x, float y) { return native_exp2(y * log2(x)); }
