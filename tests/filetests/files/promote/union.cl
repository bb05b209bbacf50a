// Overlapping members are promoted by byte range.
// check-not: alloca
// run: pun([0, 0, 0], 287454020) gives [301937476, 4607, 2]
kernel void pun(global uint *out, uint x) {
    union { ulong l; uint w[2]; ushort h[4]; uchar c[8]; } u;
    u.l = x;
    u.c[2] = 0xff;
    u.h[2] = 2;
    out[0] = u.w[0];
    out[1] = u.h[1];
    out[2] = u.l >> 32;
}
