// Scalar operators and conversions.

#define IS(type, x) _Generic((x), type: 1, default: 0)

kernel void literals(void) {
    CHECK(IS(int, 2147483647) && IS(long, 2147483648) && IS(uint, 0x80000000) && IS(ulong, 0xffffffffffffffff));
    CHECK(IS(uint, 1u) && IS(ulong, 1lu) && IS(float, 1.f) && IS(double, 1e3) && IS(int, 'a'));
    CHECK(010 == 8 && 0b101 == 5 && 0x1.8p1f == 3 && .5 == 0x.8p0 && 0x1p-1074 > 0 && 1e-46f == 0);
    CHECK('\377' == -1 && '\x41' == 'A' && '\n' == 10 && 'ab' == 0x6162 && '\0' == 0);
    CHECK(sizeof "a" "bc" == 4 && "abc"[1] == 'b' && __func__[0] == 'l');
}

kernel void promotions(void) {
    uchar a = 200, b = 100;
    char c = -1;
    uint u = 1;
    int minus = -1;
    long l = -1;
    CHECK(a + b == 300 && (uchar)(a + b) == 44 && ~a == -201 && -a == -200);
    CHECK(!(minus < u) && l < u && c == -1 && (uint)c == 0xffffffff && (ulong)minus == ~0ul);
    CHECK(IS(int, a << l) && IS(uint, u + c) && IS(long, u + l) && IS(float, l + 1.f) && IS(int, !l));
    a += b;
    c >>= 1;
    b /= -1;
    CHECK(a == 44 && c == -1 && b == 156);
    int i = 7;
    i *= 0.5f;
    CHECK(i == 3);
    CHECK(u << 33 == 2 && minus >> 40 == -1 && 1ul << (u + 64) == 2);
    CHECK(-7 / (i - 1) == -3 && -7 % i == -1 && minus / 2u == 0x7fffffff);
    CHECK((minus ? u : minus) > 0 && IS(float, i ? 1 : 2.f));
}

kernel void booleans(void) {
    bool b = 256, f = 0.25f, z = 0;
    CHECK(b == 1 && f + f == 2 && sizeof(bool) == 1 && (float)b == 1 && -b == -1);
    z--;
    b++;
    f &= 2;
    CHECK(z && b && !f);
    bool flags[2] = {0, 9};
    CHECK(flags[1] == 1 && (bool)flags);
    float nan = NAN;
    CHECK(nan && !(nan == nan) && nan != nan && !(nan >= 0) && !!nan);
}

int bump(int *counter) { return ++*counter; }

kernel void order_and_effects(void) {
    int n = 0, a[3] = {0};
    CHECK((0 && bump(&n)) == 0 && (1 || bump(&n)) && n == 0);
    CHECK((n || bump(&n)) && (n && bump(&n)) && n == 2);
    n = 0;
    a[bump(&n)] += 5;
    a[n++]++;
    CHECK(n == 2 && a[1] == 6);
    CHECK((bump(&n), bump(&n), n) == 4);
    CHECK((bump(&n) ?: 9) == 5 && n == 5);
    CHECK(sizeof(bump(&n)) == 4 && n == 5);
    int x, y;
    x = y = (uchar)(n + 255);
    x += y += 2;
    CHECK(x == 10 && y == 6);
    n ? (void)bump(&n) : (void)0;
    CHECK(n == 6);
    float f = 1.5f;
    CHECK(f++ == 1.5f && --f == 1.5f);
}

kernel void reals(void) {
    float big = 16777216.f, third = 1 / 3.f;
    double d = third;
    ulong all = ~0ul;
    CHECK(big + 1 == big && big + 1.0 > big && d != 1 / 3.0 && (float)all == 0x1p64f);
    CHECK((int)-(big / 1e7f) == -1 && (uint)(big * 200) == 3355443200u && as_int(-(big - big)) == INT_MIN);
    float near = 1 + 0x1p-12f, square = near * near;
    {
#pragma OPENCL FP_CONTRACT OFF
        CHECK(near * near - square == 0);
    }
}

kernel void pointers(void) {
    int a[2][3] = {{1, 2, 3}, {4, 5, 6}}, *p = a[1], (*row)[3] = a, **pp = &p;
    CHECK(p[-1] == 3 && 1[p] == 5 && row[1][2] == 6 && **pp == 4 && (*++row)[0] == 4);
    CHECK(p - a[0] == 3 && a[0] - p == -3 && row - a == 1 && p > a[0] && p != 0 && !!p && &*p == p && &p[0] == p);
    uint one = 1;
    CHECK(*(p - one) == 3 && *(one + p) == 5 && *p++ == 4 && *--p == 4);
    p -= 2;
    void *v = p;
    CHECK(*(int *)(v + 4) == 3 && ((uchar *)p)[0] == 2 && *(int *)(size_t)p == 2);
    CHECK(sizeof a == 24 && sizeof a[0] == 12 && sizeof(a + 0) == 8 && sizeof(int *[4]) == 32);
    global int *none = NULL;
    CHECK(!none && none == NULL && (one ? none : 0) == 0);
}
