// check: barrier
// check: load
// run: last([0, 0, 0]) over 3 gives [2, 2, 2]
kernel void last(global int *out) {
    local int cell;
    int id = get_local_id(0);
    if (id == 0) cell = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = cell;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 2) cell = before + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = cell;
}
