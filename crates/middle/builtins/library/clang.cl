// The `__builtin_` functions of clang that OpenCL C has no name for.

@table
    LENGTH | C_UNSIGNED
    -      | uint
    l      | ulong
    ll     | ulong

@each LENGTH = l ll, COUNTER = clz ctz popcount

int __builtin_$COUNTER(uint x) = $COUNTER;

int __builtin_$COUNTER$LENGTH(ulong x) { return $COUNTER(x); }

@each LENGTH = - l ll

int __builtin_ffs$LENGTH($C_UNSIGNED x) { return x == 0 ? 0 : ctz(x) + 1; }

int __builtin_parity$LENGTH($C_UNSIGNED x) { return popcount(x) & 1; }

ushort __builtin_bswap16(ushort x) { return rotate(x, (ushort)8); }

uint __builtin_bswap32(uint x) { return rotate(x & 0xff00ff00u, 8u) | rotate(x & 0x00ff00ffu, 24u); }

ulong __builtin_bswap64(ulong x) { return upsample(__builtin_bswap32(x), __builtin_bswap32(x >> 32)); }

@each T = unsigned

$T __builtin_rotateleft$BITS($T x, $T count) = rotl;

$T __builtin_rotateright$BITS($T x, $T count) { return rotate(x, ($T)-count); }

$T __builtin_bitreverse$BITS($T x) { return bit_reverse(x); }

// Arithmetic that reports whether its result fits.

@table checked
    CHECKED | OPERATOR
    add     | +
    sub     | + -
    mul     | *

@each T = char uchar short ushort int uint, SPACE = writable, CHECKED = checked

bool __builtin_$CHECKED_overflow(long a, long b, $SPACE $T *out) { return (*out = a $OPERATOR b) != a $OPERATOR b; }

@each T = long ulong, SPACE = writable, CHECKED = add sub

bool __builtin_$CHECKED_overflow($T a, $T b, $SPACE $T *out) { return (*out = a $OPERATOR b) != $CHECKED_sat(a, b); }

bool __builtin_mul_overflow($T a, $T b, $SPACE $T *out) { return ((*out = a * b) < 0 ? -1 : 0) != mul_hi(a, b); }

// Addition and subtraction with a carry in and a carry out.

@table carried
    CARRIED | CARRIED_AS
    addc    | add
    subc    | sub

@each LENGTH = - l ll, SPACE = writable, CARRIED = carried

$C_UNSIGNED __builtin_$CARRIED$LENGTH($C_UNSIGNED a, $C_UNSIGNED b, $C_UNSIGNED in, $SPACE $C_UNSIGNED *out) {
    bool first = __builtin_$CARRIED_AS_overflow(a, b, &a);
    *out = first | __builtin_$CARRIED_AS_overflow(a, in, &a);
    return a;
}

// GCC's first atomics, which are sequentially consistent.

@each T = word, SPACE = shared, UPDATE = add sub and or xor

$T __sync_fetch_and_$UPDATE($SPACE $T *p, $T x) { return atomic_fetch_$UPDATE(p, x); }

$T __sync_val_compare_and_swap($SPACE $T *p, $T expected, $T x) {
    atomic_compare_exchange_strong(p, &expected, x);
    return expected;
}

@each TO = writable, FROM = readable

$TO void *__builtin_memset($TO void *to, int byte, ulong size) {
    for (ulong i = 0; i < size; i++) (($TO char *)to)[i] = byte;
    return to;
}

$TO void *__builtin_memcpy($TO void *to, $FROM void *from, ulong size) {
    for (ulong i = 0; i < size; i++) (($TO char *)to)[i] = (($FROM char *)from)[i];
    return to;
}

$TO void *__builtin_memmove($TO void *to, $FROM void *from, ulong size) {
    if ((ulong)to < (ulong)from) return __builtin_memcpy(to, from, size);
    while (size-- > 0) (($TO char *)to)[size] = (($FROM char *)from)[size];
    return to;
}
