// A softmax with one work-group for each row.
__kernel void softmax(__global const float *in, __global float *out, int columns)
{
    __local float shared[128];
    int lid = get_local_id(0);
    in += get_group_id(0) * columns;
    out += get_group_id(0) * columns;
    float top = -INFINITY;
    for (int i = lid; i < columns; i += 128)
        top = fmax(top, in[i]);
    shared[lid] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 64; s > 0; s >>= 1) {
        if (lid < s)
            shared[lid] = fmax(shared[lid], shared[lid + s]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    top = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int i = lid; i < columns; i += 128)
        sum += exp(in[i] - top);
    shared[lid] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = 64; s > 0; s >>= 1) {
        if (lid < s)
            shared[lid] += shared[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = lid; i < columns; i += 128)
        out[i] = exp(in[i] - top) / shared[0];
}
