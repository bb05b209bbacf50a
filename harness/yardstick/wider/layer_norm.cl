// Layer normalisation with one work-item for each row.
__kernel void layer_norm(__global const float *in, __global const float *gain, __global float *out, int width)
{
    int row = get_global_id(0);
    float mean = 0.0f, spread = 0.0f;
    for (int i = 0; i < width; i++)
        mean += in[row * width + i];
    mean /= width;
    for (int i = 0; i < width; i++) {
        float d = in[row * width + i] - mean;
        spread += d * d;
    }
    float scale = rsqrt(spread / width + 1e-5f);
    for (int i = 0; i < width; i++)
        out[row * width + i] = (in[row * width + i] - mean) * scale * gain[i];
}
