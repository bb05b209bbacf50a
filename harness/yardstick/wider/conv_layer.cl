// A 3 x 3 convolution layer with padding, bias and ReLU, on a flat index.
__kernel void conv3x3(__global const float *in, __global const float *weights, __global const float *bias,
                      __global float *out, int channels, int side)
{
    int index = get_global_id(0);
    int x = index % side, y = index / side % side, filter = index / (side * side);
    float sum = bias[filter];
    for (int c = 0; c < channels; c++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int sx = x + kx - 1, sy = y + ky - 1;
                if (sx >= 0 && sx < side && sy >= 0 && sy < side)
                    sum += in[(c * side + sy) * side + sx] * weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
    out[index] = fmax(sum, 0.0f);
}
