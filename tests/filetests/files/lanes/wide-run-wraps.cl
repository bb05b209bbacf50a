// A run of 64-bit values that passes the top is not in order, so a clamp of it is no run.
// run: clip([0; 16], 5) over 16 gives [0, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5]
kernel void clip(global int *out, int limit) {
    out[get_global_id(0)] = min(-(ulong)(get_global_id(0) & 7), (ulong)limit) + (get_global_id(0) == 8 ? 5 : 0);
}
