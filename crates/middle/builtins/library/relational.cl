// Tests and selection. As with C's operators, a scalar test gives an int, 1 for true, and a vector test gives -1.

@table comparisons
    COMPARISON     | HOLDS
    isequal        | x == y
    isnotequal     | x != y
    isgreater      | x > y
    isgreaterequal | x >= y
    isless         | x < y
    islessequal    | x <= y
    islessgreater  | x < y || x > y
    isordered      | x == x && y == y
    isunordered    | x != x || y != y

@table classes
    CLASS    | BELONGS
    isfinite | fabs(x) < $MAX
    isinf    | fabs(x) == $MAX
    isnan    | x != x
    isnormal | fabs(x) < $MAX && (as_$U$N(x) & as_$U($MAX)) != ($U)0
    signbit  | as_$I$N(x) < ($I)0

@each T = real, N = -, COMPARISON = comparisons, CLASS = classes

int $COMPARISON($T x, $T y) { return $HOLDS; }

int $CLASS($T$N x) { return $BELONGS; }

@each T = real, N = vector, COMPARISON = comparisons, CLASS = classes

$I$N $COMPARISON($T$N x, $T$N y) { return $HOLDS; }

$I$N $CLASS($T$N x) { return $BELONGS; }

@each T = signed, N = vector

int any($T x) { return x < 0; }

int all($T x) { return x < 0; }

int any($T$N x) { return (${x.s$K |}) < 0; }

int all($T$N x) { return (${x.s$K &}) < 0; }

@each T = number, N = width

$T$N bitselect($T$N a, $T$N b, $T$N mask) {
    return as_$T$N(($U$N)(as_$U$N(a) ^ ((as_$U$N(a) ^ as_$U$N(b)) & as_$U$N(mask))));
}

$T$N select($T$N a, $T$N b, $I$N condition) { return condition ? b : a; }

$T$N select($T$N a, $T$N b, $U$N condition) { return as_$I$N(condition) ? b : a; }

@each T = number, M = 2 4 8 16, N = 2 4 8 16

$T$N shuffle($T$M x, $U$N indices) { return __op(swizzle, $T$N, x, convert_uint$N(indices)); }

$T$N shuffle2($T$M x, $T$M y, $U$N indices) { return __op(shuffle, $T$N, x, y, convert_uint$N(indices)); }
