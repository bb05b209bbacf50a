// Written for a CPU: a few items, each with a long stretch of the arrays.
__kernel void chunked(__global const float *a, __global const float *b, __global float *out, int length)
{
    int start = get_global_id(0) * length;
    for (int i = start; i < start + length; i++)
        out[i] = a[i] * b[i] + sqrt(a[i]);
}
