// convert_T, for every source S, width, saturation and rounding.

@table
    S      | S_SIGN | S_EXTEND | S_MIN                       | S_MAX
    char   | s      | sext     | (-128)                      | 127
    uchar  | u      | zext     | 0                           | 255
    short  | s      | sext     | (-32768)                    | 32767
    ushort | u      | zext     | 0                           | 65535
    int    | s      | sext     | (-2147483647 - 1)           | 2147483647
    uint   | u      | zext     | 0u                          | 4294967295u
    long   | s      | sext     | (-9223372036854775807l - 1) | 9223372036854775807l
    ulong  | u      | zext     | 0ul                         | 18446744073709551615ul

// WHOLE rounds to an integer in this mode. A result rounded to nearest has to move if it is WRONG.
@table modes
    MODE | WHOLE | WRONG
    -    | -     | -
    _rte | rint  | -
    _rtz | -     | (x < 0 ? below : above)
    _rtp | ceil  | below
    _rtn | floor | above

@set directed = _rtz _rtp _rtn

// Between integers, the sizes decide, and rounding means nothing.

@each T = integer, N = width, MODE = modes
$T$N convert_$T$N$MODE($I$N x) { return as_$T$N(x); }
$T$N convert_$T$N$MODE($U$N x) { return as_$T$N(x); }

@each T = char uchar, S = integer, N = width, MODE = modes
$T$N convert_$T$N$MODE($S$N x) = trunc;

@each T = short ushort int uint, S = long ulong, N = width, MODE = modes
$T$N convert_$T$N$MODE($S$N x) = trunc;

@each T = short ushort, S = int uint, N = width, MODE = modes
$T$N convert_$T$N$MODE($S$N x) = trunc;

@each T = integer, S = integer, N = width, MODE = modes
$T$N convert_$T$N$MODE($S$N x) = $S_EXTEND;

$T$N convert_$T$N_sat$MODE($S$N x) {
    if ((long)$MIN > (long)$S_MIN) x = max(x, ($S$N)$MIN);
    if ((ulong)$MAX < (ulong)$S_MAX) x = min(x, ($S$N)$MAX);
    return convert_$T$N(x);
}

// To an integer from a real.

@each T = integer, S = real, N = width, MODE = - _rtz
$T$N convert_$T$N$MODE($S$N x) = f_to_$SIGN;

@each T = integer, S = real, N = width, MODE = modes
$T$N convert_$T$N$MODE($S$N x) { return convert_$T$N($WHOLE(x)); }

$T$N convert_$T$N_sat$MODE(half$N x) { return convert_$T$N_sat$MODE(convert_float$N(x)); }

// The bounds are exact. Taking the larger of 0 and a NaN gives the 0 that is asked for.
@each T = uchar ushort, S = float double, N = width, MODE = modes
$T$N convert_$T$N_sat$MODE($S$N x) { return convert_$T$N$MODE(clamp(x, ($S$N)0, ($S$N)$MAX)); }

@each T = integer, S = float double, N = width, MODE = modes
$T$N convert_$T$N_sat$MODE($S$N x) {
    $S$N whole = $WHOLE(x), in_range = whole == whole ? max(whole, ($S$N)$MIN) : ($S$N)0;
    $T$N converted = convert_$T$N(in_range);
    return convert_$I$N(whole >= ($S)$MAX) ? ($T$N)$MAX : converted;
}

// To a real. The ops round to nearest, and the other modes correct that by a step.

@each T = real, N = width, MODE = modes
$T$N convert_$T$N$MODE($T$N x) { return x; }

@each T = real, S = real, N = width, MODE = - _rte
$T$N convert_$T$N$MODE($S$N x) = fconvert;

@each T = real, S = integer, N = width, MODE = - _rte
$T$N convert_$T$N$MODE($S$N x) = $S_SIGN_to_f;

@each T = real, S = real, MODE = directed
$T convert_$T$MODE($S x) {
    $T nearest = x;
    bool above = nearest > x, below = nearest < x;
    return $WRONG ? __step(nearest, above == (x < 0)) : nearest;
}

@each T = real, S = integer, MODE = directed
$T convert_$T$MODE($S x) {
    $T nearest = x;
    $S back = convert_$S_sat(nearest);
    bool above = back > x || nearest >= 2.0f * ($S_MAX / 2 + 1), below = back < x || nearest == $MIN;
    return $WRONG ? __step(nearest, above == (x < 0)) : nearest;
}

@each T = real, S = number, N = vector, MODE = directed
$T$N convert_$T$N$MODE($S$N x) { return ($T$N)(${convert_$T$MODE(x.s$K),}); }
