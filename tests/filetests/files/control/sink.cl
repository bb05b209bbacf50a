// Work that only one arm needs moves there.
// check: if
// check: load
// check: fdiv
kernel void late(global float *out, global float *in, int wanted) {
    float quotient = in[0] / in[1];
    if (wanted) *out = quotient;
}
