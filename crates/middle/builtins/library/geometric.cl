// Geometric functions.

@each T = real, TWO = 2, THREE = 3, FOUR = 4

$T dot($T a, $T b) = fmul;

$T dot($T$TWO a, $T$TWO b) { return mad(a.y, b.y, a.x * b.x); }

$T dot($T$THREE a, $T$THREE b) { return mad(a.z, b.z, mad(a.y, b.y, a.x * b.x)); }

$T dot($T$FOUR a, $T$FOUR b) { return mad(a.w, b.w, mad(a.z, b.z, mad(a.y, b.y, a.x * b.x))); }

$T$THREE cross($T$THREE a, $T$THREE b) { return mad(a.yzx, b.zxy, -(a.zxy * b.yzx)); }

$T$FOUR cross($T$FOUR a, $T$FOUR b) { return ($T$FOUR)(cross(a.xyz, b.xyz), 0); }

$T length($T p) = fabs;

$T normalize($T p) { return p == 0 || p != p ? p : copysign(($T)1, p); }

@each T = float double, N = 2 3 4

// A power of two that brings p's squared length, given as computed, into the range where it is accurate.
$T __length_scale($T square) {
    $T up = __power_of_two(($T)(3 * $BIAS / 4));
    return square < $MIN_NORMAL / $EPSILON ? up : square == $MAX ? 1 / up : 1;
}

bool __is_accurate_square($T square) { return square >= $MIN_NORMAL / $EPSILON && square < $MAX; }

__attribute__((noinline)) $T __extreme_length($T$N p) {
    $T scale = __length_scale(dot(p, p));
    return sqrt(dot(p * scale, p * scale)) / scale;
}

$T length($T$N p) {
    $T square = dot(p, p), result = sqrt(square);
    if (!__is_accurate_square(square)) result = __extreme_length(p);
    return result;
}

// Scaling down comes last, so that a small component does not pass through the subnormal numbers.
__attribute__((noinline)) $T$N __extreme_normalize($T$N p) {
    if (any(isinf(p))) p = isinf(p) ? copysign(($T$N)1, p) : 0 * p;
    $T square = dot(p, p), scale = __length_scale(square), scaled = dot(p * scale, p * scale);
    return scaled == 0 ? p : p * max(scale, ($T)1) * rsqrt(scaled) * min(scale, ($T)1);
}

$T$N normalize($T$N p) {
    $T square = dot(p, p);
    $T$N unit = p * __rsqrt_normal(square);
    if (!__is_accurate_square(square)) unit = __extreme_normalize(p);
    return unit;
}

float __rsqrt_normal(float x) = fast_rsqrt;

double __rsqrt_normal(double x) { return rsqrt(x); }

half length(half$N p) { return fast_length(convert_float$N(p)); }

half$N normalize(half$N p) { return convert_half$N(normalize(convert_float$N(p))); }

@each T = real, N = - 2 3 4

$T distance($T$N a, $T$N b) { return length(a - b); }

float fast_length(float$N p) { return sqrt(dot(p, p)); }

float fast_distance(float$N a, float$N b) { return fast_length(a - b); }

float$N fast_normalize(float$N p) {
    float square = dot(p, p), scale = native_rsqrt(square);
    return p * (square < 0x1p-126f ? 1 : scale);
}

@each N = 2 3 4

@relaxed float length(float$N p) { return fast_length(p); }

@relaxed float$N normalize(float$N p) { return fast_normalize(p); }
