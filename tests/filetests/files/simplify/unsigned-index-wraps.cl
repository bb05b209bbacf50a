// An unsigned index may wrap, so its constant stays inside.
// run: wrap([0], [7, 8], -1) gives [7]
kernel void wrap(global int *out, global int *in, uint i) { *out = in[i + 1]; }
