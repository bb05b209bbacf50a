// run: sum([0; 40], 3) over 40 gives [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]
kernel void sum(global int *out, int rounds) {
    int id = get_local_id(0);
    out[id] = id < 30 ? id : 0;
    if (id < 30) return;
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[id]++;
    }
}
