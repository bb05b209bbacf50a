// Turns texels into colours and back. A launch makes an image's order and type constants, and all choices here fold.

// The values of cl_channel_order and cl_channel_type.
@columns
    API         | cl
    A           | 0x10b1
    RG          | 0x10b2
    RA          | 0x10b3
    RGBA        | 0x10b5
    BGRA        | 0x10b6
    ARGB        | 0x10b7
    INTENSITY   | 0x10b8
    LUMINANCE   | 0x10b9
    DEPTH       | 0x10bd
    SRGBA       | 0x10c1
    SBGRA       | 0x10c2
    ABGR        | 0x10c3
    SNORM_INT8  | 0x10d0
    SNORM_INT16 | 0x10d1
    HALF_FLOAT  | 0x10dd
    FLOAT       | 0x10de

@each API = cl, COLOUR = float4 int4 uint4

// The logarithm of a channel's size in bytes, from two bits for each type in order.
uint __channel_shift(uint type) { return 0x26490044u >> 2 * (type - $SNORM_INT8) & 3; }

// The logarithm of a texel's size in bytes.
uint __texel_shift(uint order, uint type) {
    bool four = (order >= $RGBA && order <= $ARGB) || order >= $SRGBA;
    return __channel_shift(type) + (four ? 2 : order == $RG || order == $RA);
}

// One load fetches all the channels of a texel.
uint4 __load_texel(global void *data, int index, uint texel_shift) {
    uint4 words = 0;
    switch (texel_shift) {
    case 0: words.x = ((global uchar *)data)[index]; break;
    case 1: words.x = ((global ushort *)data)[index]; break;
    case 2: words.x = ((global uint *)data)[index]; break;
    case 3: words.xy = __op(load.4, uint2, (global uint2 *)data + index); break;
    default: words = __op(load.4, uint4, (global uint4 *)data + index);
    }
    return words;
}

// The channels of a texel in the order of memory, each in the high bits of a word.
uint4 __unpack(uint4 words, uint channel_shift) {
    return channel_shift == 2 ? words : channel_shift == 1 ? words.xxyy << (uint4)(16, 0, 16, 0)
        : words.xxxx << (uint4)(24, 16, 8, 0);
}

// Stores channels that are in the low bits of their words, whatever the high bits are.
void __store_texel(global void *data, int index, uint texel_shift, uint channel_shift, uint4 channels) {
    uint bits = 8 << channel_shift;
    uint4 words = (channels & ~0u >> (32 - bits)) << (uint4)(0, 1, 2, 3) * bits;
    if (channel_shift < 2) words.xy = words.xz | words.yw;
    if (channel_shift == 0) words.x |= words.y;
    switch (texel_shift) {
    case 0: ((global uchar *)data)[index] = words.x; break;
    case 1: ((global ushort *)data)[index] = words.x; break;
    case 2: ((global uint *)data)[index] = words.x; break;
    case 3: __op(store.4, void, (global uint2 *)data + index, words.xy); break;
    default: __op(store.4, void, (global uint4 *)data + index, words);
    }
}

// How many bits of a word a channel leaves unused.
uint __spare_bits(uint type) { return 32 - (8 << __channel_shift(type)); }

uint4 __decode_uint4(uint4 channels, uint order, uint type) { return channels >> __spare_bits(type); }

int4 __decode_int4(uint4 channels, uint order, uint type) { return as_int4(channels) >> __spare_bits(type); }

// What a decoded channel of 1 stands for. A filter applies it to its weights, and so only once for all channels.
float __unit(uint order, uint type) {
    bool is_final = type >= $HALF_FLOAT || order == $SRGBA || order == $SBGRA;
    return is_final ? 1 : 1 / __largest(type);
}

// The channel that stands for 1, in a normalised type.
float __largest(uint type) { return ~0u >> (__spare_bits(type) + (type <= $SNORM_INT16)); }

float __from_srgb(float x) { return x <= 0.04045f ? x * (1 / 12.92f) : __srgb_series(x); }

float4 __decode_float4(uint4 channels, uint order, uint type) {
    uint spare = __spare_bits(type);
    if (type == $FLOAT) return as_float4(channels);
    if (type == $HALF_FLOAT) return convert_float4(as_half4(convert_ushort4(channels >> 16)));
    if (type <= $SNORM_INT16) return max(convert_float4(as_int4(channels) >> spare), (float4)-__largest(type));
    float4 value = convert_float4(as_int4(channels >> spare));
    if (order != $SRGBA && order != $SBGRA) return value;
    value *= 1 / 255.0f;
    return (float4)(__from_srgb(value.x), __from_srgb(value.y), __from_srgb(value.z), value.w);
}

uint4 __encode(uint4 value, uint type) { return min(value, (uint4)(~0u >> __spare_bits(type))); }

uint4 __encode(int4 value, uint type) {
    int largest = 0x7fffffff >> __spare_bits(type);
    return as_uint4(clamp(value, (int4)~largest, (int4)largest));
}

uint4 __encode(float4 value, uint type) {
    if (type == $FLOAT) return as_uint4(value);
    if (type == $HALF_FLOAT) return convert_uint4(as_ushort4(convert_half4(value)));
    if (type <= $SNORM_INT16) value = value == value ? max(value, (float4)-1) : 0;
    else value = value > 0 ? value : 0;
    // The sum holds the rounded product in its low bits.
    return as_uint4(fma(value < 1 ? value : 1, (float4)__largest(type), (float4)0x1.8p23f));
}

// From the order of memory to red, green, blue and alpha.
$COLOUR __to_colour($COLOUR c, uint order) {
    switch (order) {
    case $RGBA: case $SRGBA: return c;
    case $BGRA: case $SBGRA: return c.zyxw;
    case $ARGB: return c.yzwx;
    case $ABGR: return c.wzyx;
    case $A: return ($COLOUR)(0, 0, 0, c.x);
    case $RG: return ($COLOUR)(c.xy, 0, 1);
    case $RA: return ($COLOUR)(c.x, 0, 0, c.y);
    case $INTENSITY: return c.xxxx;
    case $LUMINANCE: return ($COLOUR)(c.xxx, 1);
    default: return ($COLOUR)(c.x, 0, 0, 1);
    }
}

uint4 __from_colour(uint4 c, uint order) {
    switch (order) {
    case $BGRA: return c.zyxw;
    case $ARGB: case $A: return c.wxyz;
    case $ABGR: return c.wzyx;
    case $RA: return c.xwzy;
    default: return c;
    }
}
