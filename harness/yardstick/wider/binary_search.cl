// A binary search for each of many keys.
__kernel void lower_bound(__global const int *sorted, __global const int *keys, __global int *out, int length)
{
    int key = keys[get_global_id(0)], low = 0, high = length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[get_global_id(0)] = low;
}
