// Every field gets the same treatment, so the records are never taken apart.
// compile: --vectors
// check: store.4
// check-not-yet: shuffle
// run: scale([1.0, 2.0, 3.0, 4.0], [1.0, 1.0, 2.0, 2.0], 2.0) gives [3.0, 5.0, 8.0, 10.0]
kernel void scale(global float4 *y, global const float4 *x, float by) {
    y[get_global_id(0)] = y[get_global_id(0)] * by + x[get_global_id(0)];
}

// The comparisons are alike too, but masks are never permuted.
kernel void larger(global float *out, global const float2 *a, global const float2 *b) {
    float2 x = a[get_global_id(0)] * 2, y = b[get_global_id(0)] * 3, chosen = x < y ? (float2)(1, 2) : (float2)(3, 5);
    out[get_global_id(0)] = chosen.x * chosen.y;
}
