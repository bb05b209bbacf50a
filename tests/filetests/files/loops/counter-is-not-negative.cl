// check: lshr
// check-not: ashr
// run: halves([0, 0, 0, 0], 4) gives [0, 0, 1, 1]
kernel void halves(global int *out, int n) {
    for (int i = 0; i < n; i++) out[i] = i / 2;
}
