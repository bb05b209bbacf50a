// compile: --vectors
// check: LoopInPasses
kernel void tile(global float *out, global const float *a, global const float *b, int depth, int width) {
    float sums[40] = {0};
    for (int k = 0; k < depth; k++)
        for (int i = 0; i < 40; i++) sums[i] += a[k * 40 + i] * b[k * width + get_global_id(0)];
    for (int i = 0; i < 40; i++) out[i * width + get_global_id(0)] = sums[i];
}
