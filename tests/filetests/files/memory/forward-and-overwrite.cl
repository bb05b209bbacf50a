// check-not: load
// check-count: 2 store
// run: twice([0, 0], 0, 3) gives [4, 3]
kernel void twice(global int *out, int i, int x) {
    out[i] = x;
    out[i + 1] = out[i];
    out[i] += 1;
}
