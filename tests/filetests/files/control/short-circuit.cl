// The body joins the test, and reuses what that loaded.
// check-count: 1 load
// check-not: yield false
// run: positive([0, 0, 0], [4, -4], 2) over 3 gives [4, 0, 0]
kernel void positive(global int *out, global int *in, int n) {
    int i = get_global_id(0);
    if (i < n && in[i] > 0) out[i] = in[i];
}
