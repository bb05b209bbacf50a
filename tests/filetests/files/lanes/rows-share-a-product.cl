// compile: --vectors
// check-not: rows: 1 }
// check-not: gather
kernel void multiply(global float *c, global float *a, global float *b, int n) {
    // The first dimension counts rows, so vectors must run along the second.
    int row = get_global_id(0), column = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
