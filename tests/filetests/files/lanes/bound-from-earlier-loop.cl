// A loop's result cannot be computed ahead of its segment, to foresee a guard.
// run: count([0, 0], [1, 1, 1], 3) over 2 gives [2, 2]
kernel void count(global int *out, global int *in, int n) {
    int bound = 0;
    for (int i = 0; i < n; i++) bound += in[i];
    for (int i = bound; i > 0; i >>= 1) out[get_global_id(0)] += 1;
}
