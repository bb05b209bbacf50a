// A 2 x 2 max pool on a flat index with constant sizes.
#define SIDE 112
__kernel void pool(__global const float *in, __global float *out)
{
    int index = get_global_id(0);
    int x = index % (SIDE / 2), y = index / (SIDE / 2);
    __global const float *corner = in + 2 * y * SIDE + 2 * x;
    out[index] = fmax(fmax(corner[0], corner[1]), fmax(corner[SIDE], corner[SIDE + 1]));
}
