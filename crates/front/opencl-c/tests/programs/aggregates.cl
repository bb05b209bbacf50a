// Layout, initialisers, and structs as values.

#define OFFSET(type, member) __builtin_offsetof(type, member)

typedef struct { char c; float3 v; short s; } padded;
typedef struct __attribute__((packed)) { char c; int i; } packed;
typedef struct { char c; int i __attribute__((aligned(32))); } aligned;
#pragma pack(push, 2)
typedef struct { char c; long l; } pragma_packed;
#pragma pack(pop)
typedef struct { int n; float rest[]; } flexible;
typedef struct { int tag; union { float f; struct { short low, high; }; }; } anonymous;
typedef struct {} empty;
enum colour { RED, GREEN = 5, BLUE, DARK = -BLUE };

kernel void layout(void) {
    CHECK(sizeof(padded) == 48 && OFFSET(padded, s) == 32 && __alignof__(padded) == 16);
    CHECK(sizeof(packed) == 5 && sizeof(aligned) == 64 && sizeof(pragma_packed) == 10 && sizeof(flexible) == 4);
    CHECK(OFFSET(anonymous, high) == 6 && OFFSET(flexible, rest[2]) == 12 && sizeof(empty) == 0);
    CHECK((size_t)&((padded *)0)->v == 16 && BLUE == 6 && DARK == -6 && sizeof(enum colour) == 4);
    packed p[2] = {{1, 2}, {3, 4}};
    p[1].i += p[0].i;
    CHECK(p[1].i == 6);
}

typedef struct { int x, y; } point;
typedef struct { point corners[2]; char name[4]; } box;

constant box boxes[] = {1, 2, 3, 4, "ab", [2] = {.corners[1].y = 9, "wxyz"}, {{{7}}}};
constant int primes[] = {2, 3, 5, 7,};
constant int *constant third = &primes[2];
constant char *constant words[] = {"zero", "one" + 1};
constant int copied = primes[1] + boxes[0].corners[1].x;
constant int ranged[6] = {[1 ... 3] = 8, 9};
constant uint count = sizeof primes / sizeof *primes;
constant float folded = (count > 3 ? 1.5f : 0) * (int)2.5;

kernel void static_initialisers(void) {
    CHECK(sizeof boxes == 4 * sizeof(box) && boxes[0].corners[1].y == 4 && boxes[0].name[1] == 'b');
    CHECK(boxes[1].corners[0].x == 0 && boxes[2].corners[1].y == 9 && boxes[2].name[3] == 'z');
    CHECK(boxes[3].corners[0].x == 7 && *third == 5 && words[1][0] == 'n' && folded == 3 && copied == 6);
    CHECK(ranged[0] == 0 && ranged[3] == 8 && ranged[4] == 9 && ranged[5] == 0);
}

kernel void automatic_initialisers(void) {
    int n = 3, sparse[5] = {[3] = n, 4, [0] = 1, [3] = 8}, scalar = {n}, zeros[2] = {};
    CHECK(sparse[0] == 1 && sparse[1] == 0 && sparse[3] == 8 && sparse[4] == 4 && scalar == 3 && zeros[1] == 0);
    point p = {.y = n};
    box b = {{p, {1}}, {"a"}};
    CHECK(b.corners[0].y == 3 && b.corners[1].y == 0 && b.name[0] == 'a' && b.name[3] == 0);
    anonymous a = {1, .low = 2, 3};
    union { uint word; uchar bytes[4]; } u = {0x0201};
    CHECK(a.high == 3 && as_int(a.f) == 0x30002 && u.bytes[1] == 2);
    char text[] = "hi", grid[2][3] = {"ab", "c"};
    CHECK(sizeof text == 3 && grid[1][0] == 'c' && grid[1][2] == 0);
    const int fixed[] = {10, 20, 30, 40};
    CHECK(fixed[n] == 40 && ((int[]){1, 2, n})[2] == 3 && (point){n, 5}.y == 5);
    box overridden = {.corners[0] = {1, 2}, .corners[0] = {3}};
    CHECK(overridden.corners[0].x == 3 && overridden.corners[0].y == 0);
}

point swapped(point p) {
    int x = p.x;
    p.x = p.y;
    p.y = x;
    return p;
}

box boxed(point p) { return (box){{p, swapped(p)}}; }

int first_then_clear(point copy, point *original) {
    original->x = 0;
    return copy.x;
}

kernel void values(void) {
    point p = {1, 2}, q, r;
    r = q = swapped(p);
    CHECK(p.x == 1 && q.x == 2 && r.y == 1 && boxed(p).corners[1].x == 2);
    p = swapped(p);
    p = (point){p.y, p.x};
    CHECK(p.x == 1 && p.y == 2 && (p.x ? q : p).x == 2 && (0, p).y == 2);
    CHECK(first_then_clear(p, &p) == 1 && p.x == 0);
    local box shared;
    shared = boxes[0];
    p = shared.corners[1];
    CHECK(p.y == 4 && ({ point t = {8, 9}; t; }).y == 9);
}

kernel void braces_replace_an_element_in_any_order() {
    int a[3][2] = {[2] = {1, 2}, [0] = {3, 4}, [1] = {5, 6}, [0] = {7}, [1] = {8}};
    CHECK(a[0][0] == 7 && a[0][1] == 0 && a[1][0] == 8 && a[1][1] == 0 && a[2][1] == 2);
}
