// The launch's ids are too large here to rule out that `x + 1` wraps, unless they are those of a group.
// compile: --group=4
// check-count: 1 loop
// run: in_group([0; 4], [1, 2, 4, 8, 16, 32]) over 4 gives [7, 14, 28, 56]
kernel void in_group(global int *out, global const int *in) {
    int x = get_local_id(0);
    for (int i = x - 1; i <= x + 1; i++) out[x] += in[i + 1];
}

kernel void in_range(global int *out, global const int *in) {
    int x = get_global_id(0);
    for (int i = x - 1; i <= x + 1; i++) out[x] += in[i + 1];
}
