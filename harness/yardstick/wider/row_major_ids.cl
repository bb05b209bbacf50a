// A matrix product whose first dimension counts rows, so that neighbours are far apart.
__kernel void multiply(int n, __global const float *a, __global const float *b, __global float *c)
{
    int row = get_global_id(0), column = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
