// An activation on float4.
__kernel void gelu(__global const float4 *in, __global float4 *out)
{
    float4 x = in[get_global_id(0)];
    out[get_global_id(0)] = 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
}
