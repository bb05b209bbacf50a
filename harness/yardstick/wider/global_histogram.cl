// A histogram with one global atomic for each byte.
__kernel void count_bytes(__global const uchar *data, __global uint *bins)
{
    atomic_inc(&bins[data[get_global_id(0)]]);
}
