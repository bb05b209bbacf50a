// All-pairs shortest paths, one launch for each of the first pivots.
__kernel void relax(__global uint *distance, uint n, uint k)
{
    int x = get_global_id(0), y = get_global_id(1);
    uint direct = distance[y * n + x];
    uint through = distance[y * n + k] + distance[k * n + x];
    if (through < direct)
        distance[y * n + x] = through;
}
