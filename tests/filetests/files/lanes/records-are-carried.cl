// A sum of whole pixels stays laid out as they are.
// compile: --vectors
// check: fma
// check-not-yet: shuffle
// run: weigh([0.0; 4], [1.0, 2.0, 3.0, 4.0, 1.0, 1.0, 1.0, 1.0], [2.0, 10.0], 2) gives [12.0, 14.0, 16.0, 18.0]
kernel void weigh(global float4 *out, global const float4 *in, global const float *weights, int n) {
    float4 sum = 0;
    for (int i = 0; i < n; i++) sum += weights[i] * in[get_global_id(0) + i];
    out[get_global_id(0)] = sum;
}
