// compile: --overlapping
// check: loop
// check: load
// check: load
// check: store
// check: yield
kernel void accumulate(global int *out, global int *in, int n) {
    for (int i = 0; i < n; i++) *out += in[i];
}
