// A matrix product with 4 x 4 results for each item, in groups of 8 x 8.
__kernel void gemm(int n, __global const float *a, __global const float *b, __global float *c)
{
    __local float left[8][32], right[8][32];
    int tx = get_local_id(0), ty = get_local_id(1);
    int row = get_group_id(1) * 32, column = get_group_id(0) * 32;
    float sums[4][4] = {{0.0f}};
    for (int start = 0; start < n; start += 8) {
        for (int part = 0; part < 4; part++) {
            left[tx][ty + 8 * part] = a[(row + ty + 8 * part) * n + start + tx];
            right[ty][tx + 8 * part] = b[(start + ty) * n + column + tx + 8 * part];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sums[i][j] += left[k][ty + 8 * i] * right[k][tx + 8 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(row + ty + 8 * i) * n + column + tx + 8 * j] = sums[i][j];
}
