// Draws part of the Mandelbrot set, with a work-item for each pixel.
//
//     cruller run examples/mandelbrot.cl mandelbrot.png=1200x800

#define STEPS 500

kernel void mandelbrot(global uchar4 *picture) {
    float2 size = (float2)(get_global_size(0), get_global_size(1));
    float2 pixel = (float2)(get_global_id(0), get_global_id(1));
    float2 c = (float2)(-0.7436f, 0.1318f) + (pixel - size / 2) * (0.012f / size.x);

    float2 z = 0;
    int step = 0;
    for (; step < STEPS && dot(z, z) < 256; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

    // How far the last step overshot smooths out the bands.
    float depth = step - log2(log2(dot(z, z)));
    float3 colour = step == STEPS ? 0 : 0.5f + 0.5f * cos(0.6f * sqrt(depth) + (float3)(3.0f, 3.6f, 4.0f));
    picture[get_global_id(1) * get_global_size(0) + get_global_id(0)] = convert_uchar4_sat((float4)(colour, 1) * 255);
}
