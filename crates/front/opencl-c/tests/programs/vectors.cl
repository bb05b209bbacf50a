// Vector literals, swizzles and operators.

typedef float wide __attribute__((ext_vector_type(8)));
typedef int quad __attribute__((vector_size(16)));

constant int4 fixed = (int4)((int2)(1, 2), 3, 4) * 2 + 1;
constant float2 table[] = {(float2)(1, 2), {3, 4}, 5};

kernel void literals(void) {
    int2 pair = (int2)(1, 2);
    int4 v = (int4)(pair.yx, 3.9f, 'a'), same = 7, braced = {1, pair, 4}, cast = (int4)(uchar)300;
    CHECK(all(v == (int4)(2, 1, 3, 97)) && same.w == 7 && braced.z == 2 && cast.y == 44);
    CHECK((int4)(1, 2, 3, 4).z == 3 && ((int4){1, 2, 3, 4}).w == 4 && ((int2)true).y == -1);
    CHECK(fixed.w == 9 && table[1].y == 4 && table[2].y == 5);
    CHECK(sizeof(float3) == 16 && vec_step(float3) == 4 && vec_step(v) == 4 && sizeof(wide) == 32 && sizeof(quad) == 16);
}

kernel void swizzles(void) {
    int8 v = (int8)(0, 1, 2, 3, 4, 5, 6, 7);
    CHECK(all(v.hi.even == (int2)(4, 6)) && v.s765.z == 5 && v.S7 == 7 && v.lo.xxxxyyyy.s4 == 1);
    v.odd.hi = (int2)(50, 70);
    v.s10 = v.s01;
    v.s2++;
    v.s34 *= 2;
    CHECK(all(v == (int8)(1, 0, 3, 6, 8, 50, 6, 70)));
    int3 t = 0;
    t.hi = (int2)(5, 6);
    t.lo = (int2)(1, 2);
    CHECK(all(t == (int3)(1, 2, 5)));
    for (int i = 0; i < 3; i++) t[i] += v[i + 3];
    CHECK(all(t == (int3)(7, 10, 55)));
    local float4 shared;
    shared = 0;
    shared.wy = (float2)(1, 2);
    shared[t.x - 7] = 3;
    CHECK(all(shared == (float4)(3, 2, 0, 1)) && (shared + 1).w == 2);
    float4 *p = &(float4){1, 2, 3, 4};
    p->x = p->w;
    CHECK((*p).x == 4);
}

kernel void operators(void) {
    uchar4 a = (uchar4)(200, 1, 2, 3);
    CHECK((a + a).x == 144 && (a << 9).y == 2 && (-a).y == 255 && (~a).z == 253 && (a >> (uchar4)1).x == 100);
    char4 mask = a > (uchar)2;
    CHECK(all(mask == (char4)(-1, 0, 0, -1)) && (!mask).y == -1 && (mask && (char4)1).x == -1 && (mask || mask).y == 0);
    double2 d = (double2)(1, NAN);
    long2 equal = d == d;
    CHECK(equal.x == -1 && equal.y == 0 && (2 * d).x == 2 && (!d).y == 0);
    int4 chosen = (int4)(-1, 1, 0, INT_MIN) ? (int4)10 : 20;
    CHECK(all(chosen == (int4)(10, 20, 20, 10)));
    chosen++;
    chosen %= 7;
    CHECK(chosen.x == 4 && (a.x ? chosen : 0).y == 0 && (a.x ? 5 : chosen).w == 5);
}

kernel void reinterpretation(void) {
    uint word = 0x04030201;
    float3 f = (float3)(1, 2, 3);
    CHECK(as_uchar4(word).z == 3 && as_short2(word).y == 0x0403 && as_float(0x3f800000) == 1);
    CHECK(as_int4(f).z == 0x40400000 && as_float3(as_uint4(f)).y == 2 && as_ulong((uint2)(word, 1)) >> 32 == 1);
    CHECK(as_long2(f).x == 0x400000003f800000 && as_char3(word).z == 3);
}
