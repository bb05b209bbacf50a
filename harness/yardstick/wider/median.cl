// A 3 x 3 median filter on bytes, by a sorting network.
#define ORDER(a, b) { uchar low = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = low; }
__kernel void median(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    uchar v[9];
    for (int k = 0; k < 9; k++)
        v[k] = in[clamp(y + k / 3 - 1, 0, height - 1) * width + clamp(x + k % 3 - 1, 0, width - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++)
            ORDER(i, j);
    out[y * width + x] = v[4];
}
