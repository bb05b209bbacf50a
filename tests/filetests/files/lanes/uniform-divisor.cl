// compile: --vectors
// check-not: sdiv %
// run: divide([49, -49, 48, 2147483647, -2147483648, 2147483646, 0, 98, 97], 49) over 9 gives [1, -1, 0, 43826196, -43826196, 43826196, 0, 2, 1]
kernel void divide(global int *values, int divisor) {
    values[get_global_id(0)] /= divisor;
}
