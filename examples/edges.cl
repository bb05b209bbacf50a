// Finds the edges in a picture with Sobel's operator.
//
//     cruller run examples/edges.cl mandelbrot.png edges.png=mandelbrot.png 2

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void edges(read_only image2d_t from, write_only image2d_t to, float gain) {
    int2 centre = (int2)(get_global_id(0), get_global_id(1));
    float3 across = 0, down = 0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float3 colour = read_imagef(from, nearest, centre + (int2)(x, y)).xyz;
            across += colour * (x * (2 - y * y));
            down += colour * (y * (2 - x * x));
        }
    }
    write_imagef(to, centre, (float4)(gain / 4 * sqrt(across * across + down * down), 1));
}
