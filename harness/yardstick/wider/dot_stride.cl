// A dot product: a grid-stride loop, then a tree in local memory.
__kernel void dot_product(__global const float *a, __global const float *b, __global float *partial, int n)
{
    __local float cache[256];
    int lid = get_local_id(0);
    float sum = 0.0f;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    cache[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        if (lid < half_size)
            cache[lid] += cache[lid + half_size];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lid == 0)
        partial[get_group_id(0)] = cache[0];
}
