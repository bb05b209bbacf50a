// starts: 496 31 34 255
kernel void run(global uint *words) {
    uint i = get_local_id(0), n = words[32 + i] - 32;
    int s = n - 16, exponent;
    float x = s * 0.75f;
    global uint *out = words + 64 + i;
    atomic_add(words, n);
    atomic_max((global int *)words + 1, (int)n);
    atomic_inc(words + 2);
    if (i == 0) words[3] = convert_uchar_sat(300.0f - x);
    out[0] = as_uint(sin(x)) ^ as_uint(pow(2.5f, x)) ^ as_uint(frexp(x, &exponent)) ^ exponent;
    out[32] = convert_int_rtn(x) + convert_char_sat(s * 20) + clz(n) + rotate(n, 30u) + mul_hi(s, 1 << 30) + abs(s);
    out[64] = as_uint(clamp((char4)(s, -s, 1, 2), (char)-3, (char)5)) + upsample((short)s, (ushort)n) + hadd(n, 7u);
    out[96] = as_uint(length((float4)(x, 1, 2, 3)) + dot((float2)x, (float2)(2, 3)) + fmax((float2)(x, 1), 0.5f).x);
    out[128] = shuffle((uint4)(5, 6, 7, 8), (uint2)(n, n + 1)).y + any(isless((float2)(x, 3), (float2)0)) + signbit(x);
    out[160] = work_group_scan_inclusive_add(n) + work_group_reduce_min(s) + work_group_broadcast(n, 5) + work_group_any(n == 3);
    vstore_half_rtz(x / 7, 2 * i, (global half *)(words + 512));
}
