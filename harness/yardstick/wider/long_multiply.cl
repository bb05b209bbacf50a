// Products of 256-bit numbers, in words with a 64-bit carry.
#define WORDS 8

__kernel void long_multiply(__global const uint *a, __global const uint *b, __global uint *product)
{
    int id = get_global_id(0);
    uint sum[2 * WORDS] = {0};
    for (int i = 0; i < WORDS; i++) {
        ulong carry = 0;
        for (int j = 0; j < WORDS; j++) {
            carry += (ulong)a[id * WORDS + i] * b[id * WORDS + j] + sum[i + j];
            sum[i + j] = (uint)carry;
            carry >>= 32;
        }
        sum[i + WORDS] = (uint)carry;
    }
    for (int i = 0; i < 2 * WORDS; i++)
        product[id * 2 * WORDS + i] = sum[i];
}
