// A bitonic sort of each block of keys in local memory.
__kernel void sort_block(__global const uint *in, __global uint *out, __local uint *keys)
{
    int i = get_local_id(0), size = get_local_size(0);
    keys[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int length = 2; length <= size; length <<= 1)
        for (int step = length >> 1; step > 0; step >>= 1) {
            int j = i ^ step;
            uint own = keys[i], other = keys[j];
            bool keeps_low = (i < j) == ((i & length) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            keys[i] = keeps_low ? min(own, other) : max(own, other);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    out[get_global_id(0)] = keys[i];
}
