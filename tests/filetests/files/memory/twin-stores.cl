// Both arms store to one place, so the branch becomes a select. The stores of `apart` go to different places.
// check-count: 3 store
// check: smin
// run: least([0, 0], [5, 1, 2, 7]) over 2 gives [1, 2]
kernel void least(global int *out, global const int *in) {
    int i = get_global_id(0), a = in[2 * i], b = in[2 * i + 1];
    if (a < b) out[i] = a;
    else out[i] = b;
}

kernel void apart(global int *out, int side) {
    if (side) out[0] = 1;
    else out[1] = 2;
}
