// One pass of a merge sort: each item merges two sorted runs.
__kernel void merge_runs(__global const int *in, __global int *out, int run)
{
    int start = get_global_id(0) * 2 * run, middle = start + run, end = middle + run;
    int i = start, j = middle, k = start;
    while (i < middle && j < end) {
        if (in[i] <= in[j])
            out[k++] = in[i++];
        else
            out[k++] = in[j++];
    }
    while (i < middle)
        out[k++] = in[i++];
    while (j < end)
        out[k++] = in[j++];
}
