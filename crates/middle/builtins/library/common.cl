// The functions that are one op, and the specification's "common" ones.

@table rounding_functions
    ROUNDING | ROUNDING_OP
    floor    | floor
    ceil     | ceil
    trunc    | round_to_zero
    rint     | round_to_even

@each T = real, N = width, ROUNDING = rounding_functions, EXTREME = min max

$T$N $ROUNDING($T$N x) = $ROUNDING_OP;

$T$N fabs($T$N x) = fabs;

$T$N sqrt($T$N x) = sqrt;

$T$N fma($T$N a, $T$N b, $T$N c) = fma;

$T$N mad($T$N a, $T$N b, $T$N c) = fma;

$T$N f$EXTREME($T$N a, $T$N b) = f$EXTREME;

$T$N $EXTREME($T$N a, $T$N b) = f$EXTREME;

$T$N copysign($T$N size, $T$N sign) {
    return as_$T$N(($U$N)(as_$U$N(fabs(size)) | (as_$U$N(sign) & ($U)(($U)1 << ($BITS - 1)))));
}

$T$N degrees($T$N x) { return x * ($T)57.295779513082320877; }

$T$N radians($T$N x) { return x * ($T)0.017453292519943295769; }

$T$N mix($T$N x, $T$N y, $T$N part) { return mad(y - x, part, x); }

$T$N step($T$N edge, $T$N x) { return x < edge ? ($T$N)0 : ($T$N)1; }

$T$N smoothstep($T$N from, $T$N to, $T$N x) {
    $T$N t = clamp((x - from) / (to - from), ($T$N)0, ($T$N)1);
    return t * t * mad(t, ($T$N)-2, ($T$N)3);
}

$T$N sign($T$N x) { return x > 0 ? ($T$N)1 : x < 0 ? ($T$N)-1 : x == x ? x : ($T$N)0; }

@each T = number, N = width

$T$N clamp($T$N x, $T$N low, $T$N high) { return min(max(x, low), high); }

@each N = width

float$N native_sqrt(float$N x) = sqrt;

float$N native_rsqrt(float$N x) = fast_rsqrt;

float$N native_recip(float$N x) = fast_rcp;

@relaxed float$N rsqrt(float$N x) = fast_rsqrt;

// A scalar may stand for a vector in these.

@each T = number, N = vector, EXTREME = min max

$T$N $EXTREME($T$N a, $T b) { return $EXTREME(a, ($T$N)b); }

$T$N clamp($T$N x, $T low, $T high) { return clamp(x, ($T$N)low, ($T$N)high); }

@each T = real, N = vector, EXTREME = min max

$T$N f$EXTREME($T$N a, $T b) { return f$EXTREME(a, ($T$N)b); }

$T$N mix($T$N x, $T$N y, $T part) { return mix(x, y, ($T$N)part); }

$T$N step($T edge, $T$N x) { return step(($T$N)edge, x); }

$T$N smoothstep($T from, $T to, $T$N x) { return smoothstep(($T$N)from, ($T$N)to, x); }

$T$N ldexp($T$N x, int n) { return ldexp(x, (int$N)n); }
