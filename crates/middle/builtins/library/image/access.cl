// Reads, writes and queries of images. Every shape is handled as three axes, with an array's layer as the third.

// DIMENSIONS counts the axes that are filtered. AXES spreads a coordinate `p` over the three.
@table shapes
    IMAGE                 | DIMENSIONS | LAYERED | P | AXES
    image1d_t             | 1          | 0       | - | p, 0, 0
    image1d_buffer_t      | 1          | 0       | - | p, 0, 0
    image1d_array_t       | 1          | 1       | 2 | p.x, 0, p.y
    image2d_t             | 2          | 0       | 2 | p, 0
    image2d_array_t       | 2          | 1       | 4 | p.xyz
    image3d_t             | 3          | 0       | 4 | p.xyz
    image2d_depth_t       | 2          | 0       | 2 | p, 0
    image2d_array_depth_t | 2          | 1       | 4 | p.xyz

@set coloured = image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t
@set depths = image2d_depth_t image2d_array_depth_t
@set accesses = read_only write_only read_write

// SCALED follows a texel that was fetched to be used as it is.
@table colours
    COLOUR | LETTER | SCALED
    float4 | f      | * __image_unit(image)
    int4   | i      | -
    uint4  | ui     | -

@each IMAGE = shapes, ACCESS = accesses

int get_image_width($ACCESS $IMAGE image) = image.width;

int get_image_channel_order($ACCESS $IMAGE image) = image.order;

int get_image_channel_data_type($ACCESS $IMAGE image) = image.data_type;

// The place of a texel, counted in texels. No image spans 2^31 of them, so that gathers can use 32-bit indices.
int __texel_index($ACCESS $IMAGE image, int3 at, uint texel_shift) {
    int row = __op(image.row_pitch, ulong, image) >> texel_shift;
    int slice = __op(image.slice_pitch, ulong, image) >> texel_shift;
    return at.z * slice + at.y * row + at.x;
}

bool __is_inside($ACCESS $IMAGE image, int3 at) {
    return (at.x < __op(image.width, uint, image)) & ($DIMENSIONS < 2 || at.y < __op(image.height, uint, image))
        & (($DIMENSIONS < 3 && !$LAYERED) || at.z < __op(image.depth, uint, image));
}

@each ACCESS = accesses, PLANAR = image2d_t image2d_array_t depths, ARRAY = image1d_array_t image2d_array_t
    image2d_array_depth_t

int get_image_height($ACCESS $PLANAR image) = image.height;

int get_image_height($ACCESS image3d_t image) = image.height;

int get_image_depth($ACCESS image3d_t image) = image.depth;

int2 get_image_dim($ACCESS $PLANAR image) { return (int2)(get_image_width(image), get_image_height(image)); }

int4 get_image_dim($ACCESS image3d_t image) {
    return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0);
}

ulong get_image_array_size($ACCESS $ARRAY image) { return __op(image.depth, uint, image); }

@each API = cl, IMAGE = shapes, ACCESS = read_only read_write, COLOUR = colours

float __image_unit($ACCESS $IMAGE image) {
    return __unit(get_image_channel_order(image), get_image_channel_data_type(image));
}

// A texel's channels in the order of memory, not yet multiplied by their unit. If `bordered`, those outside the image
// are zero.
$COLOUR __fetch_$COLOUR($ACCESS $IMAGE image, int3 at, bool bordered) {
    uint order = get_image_channel_order(image), type = get_image_channel_data_type(image);
    uint shift = __texel_shift(order, type);
    uint4 words = 0;
    if (!bordered || __is_inside(image, at))
        words = __load_texel(__op(image.data, global void *, image), __texel_index(image, at, shift), shift);
    return __decode_$COLOUR(__unpack(words, __channel_shift(type)), order, type);
}

$COLOUR __read_$COLOUR($ACCESS $IMAGE image, int$P p) {
    return __to_colour(__fetch_$COLOUR(image, (int3)($AXES), (bool)1) $SCALED, (uint)get_image_channel_order(image));
}

@each IMAGE = shapes, ACCESS = write_only read_write, COLOUR = colours

// As on a GPU, a write outside the image does nothing.
void __write($ACCESS $IMAGE image, int$P p, $COLOUR colour) {
    uint order = get_image_channel_order(image), type = get_image_channel_data_type(image);
    uint shift = __texel_shift(order, type);
    int3 at = (int3)($AXES);
    uint4 channels = __from_colour(__encode(colour, type), order);
    global void *data = __op(image.data, global void *, image);
    if (__is_inside(image, at))
        __store_texel(data, __texel_index(image, at, shift), shift, __channel_shift(type), channels);
}

@each IMAGE = coloured, COLOUR = colours, READ = read_only read_write, WRITE = write_only read_write, C = int float,
    THREE = 3

$COLOUR read_image$LETTER($READ $IMAGE image, int$P p) { return __read_$COLOUR(image, p); }

half4 read_imageh($READ $IMAGE image, int$P p) { return convert_half4(__read_float4(image, p)); }

$COLOUR read_image$LETTER(read_only $IMAGE image, sampler_t sampler, $C$P p) {
    return __sample_$COLOUR(image, as_uint(sampler), ($C$THREE)($AXES));
}

half4 read_imageh(read_only $IMAGE image, sampler_t sampler, $C$P p) {
    return convert_half4(read_imagef(image, sampler, p));
}

void write_image$LETTER($WRITE $IMAGE image, int$P p, $COLOUR colour) { __write(image, p, colour); }

void write_imageh($WRITE $IMAGE image, int$P p, half4 colour) { __write(image, p, convert_float4(colour)); }

@each IMAGE = depths, READ = read_only read_write, WRITE = write_only read_write, C = int float,
    THREE = 3

float read_imagef($READ $IMAGE image, int$P p) { return __read_float4(image, p).x; }

float read_imagef(read_only $IMAGE image, sampler_t sampler, $C$P p) {
    return __sample_float4(image, as_uint(sampler), ($C$THREE)($AXES)).x;
}

void write_imagef($WRITE $IMAGE image, int$P p, float depth) { __write(image, p, (float4)depth); }
