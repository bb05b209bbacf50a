// Pair forces from neighbour lists, with a cut-off.
__kernel void forces(__global const float4 *position, __global const int *neighbours, __global float4 *force,
                     int count, float cutoff)
{
    int i = get_global_id(0), n = get_global_size(0);
    float4 own = position[i], total = (float4)(0.0f);
    for (int j = 0; j < count; j++) {
        float4 d = own - position[neighbours[j * n + i]];
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.5f;
        if (r2 < cutoff) {
            float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
            total += d * (inverse * sixth * (1.5f * sixth - 2.0f));
        }
    }
    force[i] = total;
}
