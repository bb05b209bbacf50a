// Neighbouring bytes are not merged into a word, and a reflected index is regular away from the edges.
// compile: --vectors
// check-not: Gather
kernel void blur(global uchar *out, global const uchar *in) {
    int x = get_global_id(0);
    out[x] = (in[x] + in[x + 1] + in[x + 2] + in[x + 3]) / 4;
}

kernel void reflect(global float *out, global const float *in, int width) {
    int x = get_global_id(0) - 2;
    if (x < 0) x = -x;
    if (x >= width) x = 2 * width - 2 - x;
    out[get_global_id(0)] = in[x];
}
