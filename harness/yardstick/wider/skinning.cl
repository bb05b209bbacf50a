// Moves each vertex by a blend of four bones' matrices.
__kernel void skin(__global const float4 *points, __global const uchar4 *bones, __global const float4 *weights,
                   __constant float16 *matrices, __global float4 *moved)
{
    int i = get_global_id(0);
    uchar4 b = bones[i];
    float4 w = weights[i], p = points[i];
    float16 m = matrices[b.x] * w.x + matrices[b.y] * w.y + matrices[b.z] * w.z + matrices[b.w] * w.w;
    moved[i] = (float4)(dot(m.s0123, p), dot(m.s4567, p), dot(m.s89ab, p), dot(m.scdef, p));
}
