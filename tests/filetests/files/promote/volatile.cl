// compile: --portable
// check-count: 1 alloca
kernel void keep(global float *out) {
    volatile int id = get_global_id(0);
    volatile float product = out[id] * out[0];
    out[id] = product + 1;
}
