// The spin lock keeps the items apart, so the trips of the loop go in the lanes instead.
// compile: --vectors
// check: VectorLoop
// run: odd_total([0, 0], [3; 100], 99) gives [297, 0]
kernel void odd_total(global int *out, global const int *in, int n) {
    int total = 0;
    for (int i = 0; i < n; i++)
        if (in[i] & 1) total += in[i];
    while (atomic_cmpxchg(out + 1, 0, 1)) {}
    out[0] += total;
    atomic_xchg(out + 1, 0);
}
