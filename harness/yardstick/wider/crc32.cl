// A table-driven checksum of many short messages.
__kernel void crc32(__global const uchar *data, __constant uint *table, __global uint *out, int length)
{
    size_t id = get_global_id(0);
    uint crc = 0xffffffffu;
    for (int i = 0; i < length; i++)
        crc = table[(crc ^ data[id * length + i]) & 0xff] ^ (crc >> 8);
    out[id] = ~crc;
}
