// Structured control flow and scopes.

int falls(int x) {
    int r = 0;
    switch (x) {
        int declared_before_any_case;
    case 0: r += 1;
    default: r += 10;
    case 1: r += 100; break;
    case 2 ... 5: declared_before_any_case = x; r = declared_before_any_case;
    case -1:;
    }
    return r;
}

int wide(long x) {
    switch (x) {
    case 1l << 40: return 1;
    case 0: return 2;
    }
    return 3;
}

kernel void switches(void) {
    CHECK(falls(0) == 111 && falls(9) == 110 && falls(1) == 100 && falls(4) == 4 && falls(-1) == 0);
    CHECK(wide(1l << 40) == 1 && wide(0) == 2 && wide(1l << 41) == 3);
    uchar byte = 255;
    switch (byte) case -1: CHECK(0);
    switch (byte) default: byte = 1;
    CHECK(byte == 1);
    switch (byte++) {}
    CHECK(byte == 2);
}

kernel void loops(void) {
    int n = 0;
    do {
        if (n++ < 3) continue;
        n += 10;
    } while (n < 5);
    CHECK(n == 14);
    do { if (n) break; CHECK(0); } while (0);
    do { n++; continue; } while (0);
    while (0) n = 0;
    CHECK(n == 15);
    for (int i = 0, j = 10; i < j; i++, j--) n = i;
    CHECK(n == 4);
    for (;;) if (++n > 7) break;
    CHECK(n == 8);
    for (int i = 0; i < 3; i++) {
        int a[2] = {i};
        CHECK(a[0] == i && a[1] == 0);
        a[1] = 7;
    }
#pragma unroll 2
    for (int i = 0; i < 3; i++) { int i = 5; n += i; }
    __attribute__((opencl_unroll_hint)) while (n > 20) n--;
    CHECK(n == 20);
    for (int i = 0; i < 3; i++) for (int j = 0; ({ j < 2; }); j++) n++;
    CHECK(n == 26);
    __attribute__((unknown)) named: __attribute__((opencl_unroll_hint)) while (n > 20) n--;
    CHECK(n == 20);
}

typedef int number;

kernel void scopes(void) {
    number number = 3, min = 4, uint = 5;
    { enum { number = 8 }; CHECK(number == 8); }
    { typedef char min; CHECK(sizeof(min) == 1); }
    CHECK(number * min * uint == 60);
    struct s { int a; };
    { struct s { long b[2]; }; CHECK(sizeof(struct s) == 16); }
    CHECK(sizeof(struct s) == 4);
    int self = sizeof self;
    CHECK(self == 4);
}
