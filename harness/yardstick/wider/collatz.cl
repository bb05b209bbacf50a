// The length of Collatz sequences, in 64 bits.
__kernel void collatz(__global uint *steps)
{
    ulong value = get_global_id(0) + 1;
    uint count = 0;
    for (; value != 1; count++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    steps[get_global_id(0)] = count;
}
