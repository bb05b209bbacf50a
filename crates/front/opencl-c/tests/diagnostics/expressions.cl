typedef struct { int a; } record;
int one(int x) { return x; }

kernel void k(global int *p, constant int *c, local float *l, float4 v, int4 w, record r) {
    const int fixed = 1;
    int array[2];
    p[0] = missing; // error: `missing` is not declared
    p[1] = missing + 1;
    fixed = 2; // error: this is `const`
    *c = 2; // error: this is in `constant` memory
    array = p; // error: an array cannot be assigned to
    1 = 2; // error: only an object can be assigned to
    v.xx = 0; // error: a swizzle that repeats
    v.s4 = 0; // error: `float4` has no component `s4`
    v = w; // error: cannot convert `int4` to `float4`
    v = v + v.xyz; // error: `+` cannot be applied to `float4` and `float3`
    v = (float4)(1, 2, 3); // error: `float4` has 4 components, but 3 are given
    v.x % 2; // error: `%` cannot be applied
    &v.x; // error: a vector's component has no address
    r.b = 1; // error: `record` has no member `b`
    (&r).a; // error: `private record *` is a pointer; try `->`
    *r; // error: `record` is not a pointer
    p = l; // error: cannot convert `local float *` to `global int *`
    p = (global float *)p; // warning: `global float *` becomes `global int *` without a cast
    if (w) {} // error: a condition cannot have type `int4`
    one(1, 2); // error: `one` takes 1 argument, not 2
    max(1, 2u); // error: the call `max(int, uint)` is ambiguous
    sine(1.f); // error: `sine` is not declared
    as_int(1l); // error: cannot reinterpret `long` as `int`
    p[0] = 09; // error: `09` is not a valid number
    p[0] = 1 / 0; // warning: division by zero
    p[0] = (1 + ; // error: expected an expression, found `;`
    __builtin_memcpy(c, p, 4); // error: no overload matches
}
