// What clang accepts beyond the standard.

#pragma once
#pragma anything at all
#pragma clang diagnostic ignored "-Wunused"
#ident "a version string"
_Static_assert(sizeof(long) == 8, "long is 64 bits");

#define LARGER(a, b) ({ __typeof__(a) first = (a); __auto_type second = (b); first > second ? first : second; })

inline int plain_inline(int x) { return x + 1; }
static __inline__ __attribute__((always_inline, unused)) int decorated(int x __attribute__((unused))) { return 2; }
int declared_vaguely();
int declared_vaguely(int x) { return x; }

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(float2 x) { return 3; }
__attribute__((overloadable)) int kind(local int *x) { return 4; }

typedef struct { float re, im; } complex;
__attribute__((overloadable)) float fabs(complex z) { return hypot(z.re, z.im); }

kernel void called(local int *p) { *p = 6; }

kernel void functions(void) {
    local int shared;
    called(&shared);
    CHECK(shared == 6 && plain_inline(1) == 2 && decorated(0) == 2 && declared_vaguely(3) == 3);
    CHECK(kind('a') == 1 && kind((char)1) == 1 && kind(1.f) == 2 && kind((float2)0) == 3 && kind(&shared) == 4);
    CHECK(fabs((complex){3, 4}) == 5 && fabs(-2.f) == 2);
    int n = 1, größe = 2;
    CHECK(LARGER(n++, 0) == 1 && n == größe);
    uint *mismatched = &n;
    CHECK(*mismatched == 2);
    __asm__ volatile("" ::: "memory");
    __extension__ enum small : uchar { LAST = 255 } narrow = LAST;
    CHECK(sizeof(enum small) == 1 && sizeof LAST == 1 && ++narrow == 0);
    int digraphs<:2:> = <%1, 2%>;
    CHECK(digraphs<:1:> == 2);
    switch (n) { case 1: __attribute__((fallthrough)); case 2: break; }
}

kernel void builtins(void) {
    uint x = 0x12345678, bytes = 3, sum;
    CHECK(__builtin_bswap32(x) == 0x78563412 && __builtin_clz(x) == 3 && __builtin_ctzl(x) == 3);
    CHECK(__builtin_popcount(x) == 13 && __builtin_rotateright32(x, 4) == 0x81234567 && __builtin_expect(x, 0) == x);
    CHECK(__builtin_ffs(x) == 4 && __builtin_ffsl(0) == 0 && __builtin_parity(x) == 1);
    CHECK(__builtin_bitreverse32(x) == 0x1e6a2c48 && __builtin_bitreverse8(x) == 0x1e);
    CHECK(__builtin_add_overflow(x, 0xf0000000, &sum) && sum == 0x02345678 && !__builtin_sub_overflow(x, x, &sum));
    long product;
    CHECK(__builtin_mul_overflow(LONG_MIN, -1l, &product) && !__builtin_mul_overflow(-3l, 4l, &product));
    CHECK(product == -12 && __builtin_fabsf(-2) == 2 && __builtin_abs(-3) == 3 && __builtin_isnan(__builtin_nanf("")));
    CHECK(__builtin_constant_p(1 + 1) && __builtin_types_compatible_p(uint, unsigned) && __builtin_choose_expr(0, 1, 2) == 2);
    int4 v = __builtin_shufflevector((int2)(1, 2), (int2)(3, 4), 3, 0, 1, 2);
    CHECK(v.x == 4 && __builtin_convertvector(v, float4).w == 3);
    uchar buffer[8];
    __builtin_memset(buffer, 0, sizeof buffer);
    __builtin_memset(buffer + 4, 7, bytes);
    __builtin_memcpy(buffer, &x, bytes);
    CHECK(buffer[2] == 0x34 && buffer[3] == 0 && buffer[6] == 7 && buffer[7] == 0);
    __builtin_memmove(buffer + 1, buffer, 3);
    __builtin_memcpy(&sum, buffer, sizeof sum);
    CHECK(sum == 0x34567878);
    CHECK(__INT_MAX__ == INT_MAX && __FLT_MAX__ == FLT_MAX && sizeof(__UINT16_TYPE__) == 2 && sizeof __DATE__ == 12);
    CHECK(__UINT32_MAX__ == UINT_MAX && __SIZE_MAX__ == ULONG_MAX && __INT8_MAX__ == 127 && __FLT_MANT_DIG__ == 24);
    CHECK((__INTPTR_TYPE__)-1 < 0 && (__UINTPTR_TYPE__)-1 == ULONG_MAX);
    ulong carry;
    CHECK(__builtin_addcl(ULONG_MAX, 0, 1, &carry) == 0 && carry == 1 && __builtin_addc(1, 2, 1, &sum) == 4 && sum == 0);
    CHECK(__builtin_subc(5, 5, 1, &sum) == UINT_MAX && sum == 1 && __builtin_subcl(2, 3, 0, &carry) == -1 && carry == 1);
    local int count;
    count = 1;
    CHECK(__sync_fetch_and_add(&count, 2) == 1 && __sync_val_compare_and_swap(&count, 3, 9) == 3);
    CHECK(__sync_val_compare_and_swap(&count, 3, 0) == 9 && count == 9);
}
