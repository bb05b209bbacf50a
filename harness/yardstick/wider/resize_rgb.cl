// Enlarges a picture of three bytes to a pixel, with bilinear filtering.
float3 pixel(__global const uchar *picture, int x, int y, int width, int height)
{
    return convert_float3(vload3(clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1), picture));
}

__kernel void resize_rgb(__global const uchar *in, __global uchar *out, int width, int height, float scale)
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 place = ((float2)(x, y) + 0.5f) * scale - 0.5f, weight = place - floor(place);
    int2 p = convert_int2(floor(place));
    float3 top = mix(pixel(in, p.x, p.y, width, height), pixel(in, p.x + 1, p.y, width, height), weight.x);
    float3 bottom = mix(pixel(in, p.x, p.y + 1, width, height), pixel(in, p.x + 1, p.y + 1, width, height), weight.x);
    vstore3(convert_uchar3_sat_rte(mix(top, bottom, weight.y)), y * get_global_size(0) + x, out);
}
