// A Sobel filter through a local tile with a halo.
#define SIDE 16
__kernel void sobel(__global const float *in, __global float *out, int width, int height)
{
    __local float tile[SIDE + 2][SIDE + 2];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * SIDE - 1, top = get_group_id(1) * SIDE - 1;
    for (int y = ly; y < SIDE + 2; y += SIDE)
        for (int x = lx; x < SIDE + 2; x += SIDE)
            tile[y][x] = in[clamp(top + y, 0, height - 1) * width + clamp(left + x, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float gx = tile[ly][lx + 2] + 2 * tile[ly + 1][lx + 2] + tile[ly + 2][lx + 2]
             - tile[ly][lx] - 2 * tile[ly + 1][lx] - tile[ly + 2][lx];
    float gy = tile[ly + 2][lx] + 2 * tile[ly + 2][lx + 1] + tile[ly + 2][lx + 2]
             - tile[ly][lx] - 2 * tile[ly][lx + 1] - tile[ly][lx + 2];
    out[get_global_id(1) * width + get_global_id(0)] = sqrt(gx * gx + gy * gy);
}
