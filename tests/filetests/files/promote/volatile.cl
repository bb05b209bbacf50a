// check: alloca
// check-count: 3 [volatile]
kernel void keep(global int *out) {
    volatile int x = 1;
    *out = x + x;
}
