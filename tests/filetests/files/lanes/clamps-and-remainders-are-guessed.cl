// compile: --vectors
// check-count: 3 CheckedLoad
// check-not: Gather
// run: blur([0; 20], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19], 18) over 20 gives [0, 2, 5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38, 41, 44, 47, 50, 35, 37]
kernel void blur(global int *out, global int *in, int n) {
    int i = get_global_id(0);
    int clamped = in[clamp(i - 1, 0, n - 1)];
    int wrapped = in[i % n];
    out[i] = clamped + wrapped + in[i % 56];
}
