// One level of a breadth-first search on a sparse graph.
__kernel void expand(__global const int *starts, __global const int *edges, __global const int *level,
                     __global int *reached, int current, int n)
{
    int node = get_global_id(0);
    if (node < n && level[node] == current)
        for (int e = starts[node]; e < starts[node + 1]; e++)
            if (level[edges[e]] < 0)
                reached[edges[e]] = 1;
}
