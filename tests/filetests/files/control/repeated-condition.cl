// check-count: 1 if
kernel void nested(global int *out, int a, int b) {
    if (a < b) {
        out[0] = 1;
        if (a >= b) out[1] = 2;
    }
}
