// An array with an index that no unrolling settles stays in memory.
// check: alloca.160
// run: pick([0], 2) gives [4]
kernel void pick(global int *out, int i) {
    int a[40];
    for (int j = 0; j < 40; j++) a[j] = i * j;
    *out = a[i];
}
