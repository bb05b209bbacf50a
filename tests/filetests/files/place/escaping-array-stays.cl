// compile: --gpu
// check: its address escapes
// check: alloca
__attribute__((noinline)) void fill(int *p, int n) {
    while (n--) p[n] = n;
}
kernel void lend(global int *out, int n) {
    int a[8];
    fill(a, n);
    *out = a[out[1]];
}
