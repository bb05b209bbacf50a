// check-not: i64 = umul_high
// check-not: i64 = udiv
// run: thirds([9; 5], 4) over 5 gives [0, 0, 0, 1, 9]
kernel void thirds(global int *out, int n) {
    size_t id = get_global_id(0);
    if (id < n) out[id] = id / 3;
}
