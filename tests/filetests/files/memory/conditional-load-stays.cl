// The load may be out of bounds whenever it is not reached.
// check: loop
// check: load
// run: guarded([0, 0], [1], 2, 1000000000) gives [0, 0]
kernel void guarded(global int *out, global int *in, int n, int far) {
    for (int i = 0; i < n; i++)
        if (i == far) out[i] = in[far];
}
