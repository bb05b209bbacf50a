// Addressing and filtering, by section 8.2 of the specification. A launch makes samplers constants.

// The bits of a sampler.
@columns
    SAMPLER         | cl
    NORMALIZED      | 1
    ADDRESS         | 14
    NONE            | 0
    CLAMP           | 4
    REPEAT          | 6
    MIRRORED_REPEAT | 8
    LINEAR          | 0x20

@each SAMPLER = cl, IMAGE = shapes, COLOUR = colours

// Whether texels outside the image read as the border. With no addressing mode they are undefined; the border is as
// safe as clamping and leaves a row's loads consecutive.
bool __is_bordered(uint sampler) {
    return (sampler & $ADDRESS) == $CLAMP || (sampler & ($ADDRESS | $LINEAR)) == $NONE;
}

// Brings a texel's number into range, given that a repeating one is less than a period outside it.
int __address(uint sampler, int i, int size) {
    if (__is_bordered(sampler)) return i;
    if ((sampler & $ADDRESS) == $REPEAT) i = i < 0 ? i + size : i >= size ? i - size : i;
    return min(max(i, 0), size - 1);
}

// The two texels around a coordinate, and the bits of the second one's weight.
int3 __axis(uint sampler, float u, int size) {
    if ((sampler & $ADDRESS) == $REPEAT) u -= floor(u);
    if ((sampler & $ADDRESS) == $MIRRORED_REPEAT) u = fabs(fma(rint(0.5f * u), -2.0f, u));
    if (sampler & $NORMALIZED) u *= size;
    if (sampler & $LINEAR) u -= 0.5f;
    int first = floor(u) < size ? floor(u) : size;
    return (int3)(__address(sampler, first, size), __address(sampler, first + 1, size), as_int(u - floor(u)));
}

$COLOUR __sample_$COLOUR(read_only $IMAGE image, uint sampler, int3 p) {
    int3 at = (int3)(__address(sampler, p.x, get_image_width(image)), 0, 0);
    int depth = __op(image.depth, int, image);
    if ($DIMENSIONS > 1) at.y = __address(sampler, p.y, __op(image.height, int, image));
    if ($DIMENSIONS > 2) at.z = __address(sampler, p.z, depth);
    if ($LAYERED) at.z = min(max(p.z, 0), depth - 1);
    return __to_colour(__fetch_$COLOUR(image, at, __is_bordered(sampler)) $SCALED,
        (uint)get_image_channel_order(image));
}

// Each of these adds to `sum` its texels, which share `weight` between them.

float4 __filter_row(read_only $IMAGE image, int3 x, int y, int z, bool bordered, float weight, float4 sum) {
    float second = as_float(x.s2) * weight;
    sum = mad(__fetch_float4(image, (int3)(x.s0, y, z), bordered), (float4)(weight - second), sum);
    return mad(__fetch_float4(image, (int3)(x.s1, y, z), bordered), (float4)second, sum);
}

float4 __filter_plane(read_only $IMAGE image, int3 x, int3 y, int z, bool bordered, float weight, float4 sum) {
    if ($DIMENSIONS == 1) return __filter_row(image, x, 0, z, bordered, weight, sum);
    float second = as_float(y.s2) * weight;
    sum = __filter_row(image, x, y.s0, z, bordered, weight - second, sum);
    return __filter_row(image, x, y.s1, z, bordered, second, sum);
}

float4 __filter_float4(read_only $IMAGE image, uint sampler, int3 x, int3 y, int3 z) {
    bool bordered = __is_bordered(sampler);
    float unit = __image_unit(image), second = as_float(z.s2) * unit;
    if (!(sampler & $LINEAR)) return __fetch_float4(image, (int3)(x.s0, y.s0, z.s0), bordered) * unit;
    if ($DIMENSIONS < 3) return __filter_plane(image, x, y, z.s0, bordered, unit, (float4)-0.0f);
    float4 front = __filter_plane(image, x, y, z.s0, bordered, unit - second, (float4)-0.0f);
    return __filter_plane(image, x, y, z.s1, bordered, second, front);
}

// Integers are never blended.
$COLOUR __filter_$COLOUR(read_only $IMAGE image, uint sampler, int3 x, int3 y, int3 z) {
    return __fetch_$COLOUR(image, (int3)(x.s0, y.s0, z.s0), __is_bordered(sampler));
}

$COLOUR __sample_$COLOUR(read_only $IMAGE image, uint sampler, float3 p) {
    int depth = __op(image.depth, int, image);
    int3 x = __axis(sampler, p.x, get_image_width(image)), y = 0, z = 0;
    if ($DIMENSIONS > 1) y = __axis(sampler, p.y, __op(image.height, int, image));
    if ($DIMENSIONS > 2) z = __axis(sampler, p.z, depth);
    if ($LAYERED) z.s0 = clamp(rint(p.z), 0.0f, depth - 1.0f);
    return __to_colour(__filter_$COLOUR(image, sampler, x, y, z), (uint)get_image_channel_order(image));
}
