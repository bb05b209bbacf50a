// Keeps the large values of a stream, claiming places with an atomic.
__kernel void compact(__global const float *in, __global float *kept, __global uint *count, float threshold)
{
    float value = in[get_global_id(0)];
    if (value > threshold)
        kept[atomic_inc(count)] = value;
}
