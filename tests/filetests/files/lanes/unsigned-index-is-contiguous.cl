// compile: --vectors
// check: load.4
// check-not: gather
// check-not: Checked
kernel void shift(global float *out, global float *in, uint width) {
    uint at = get_global_id(1) * width + get_global_id(0);
    out[at] = in[at + 1] - in[at - width];
}
