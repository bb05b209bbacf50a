// Packed RGB bytes to grey.
__kernel void to_grey(__global const uchar *rgb, __global uchar *grey, int pixels)
{
    int i = get_global_id(0);
    if (i < pixels)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
