// compile: --gpu
// check: is in registers: it has few elements
// check-not: alloca
// check-not: ptr.local
kernel void pick(global int *out, int i, int j) {
    short a[4] = {1, 2, 3, 4};
    a[j] = out[1];
    *out = a[i];
}
