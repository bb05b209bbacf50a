// The long loop is unrolled on request, and the short one is kept on request.
// check-count: 1 loop
// check-count: 101 store
kernel void fill(global int *out) {
#pragma unroll
    for (int i = 0; i < 100; i++) out[i] = out[i + 1] * i + 3;
#pragma unroll 1
    for (int i = 0; i < 2; i++) out[200 + i] = i;
}
