// starts: 2147483648 0 4 4294967295
#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };

void main() {
    uint i = gl_LocalInvocationIndex, n = words[i + 32] - 32, carry, high, low;
    int s = int(n) - 16, exponent;
    float x = float(s) * 0.75, whole;
    vec3 v = vec3(x, 2, -x) * float(n);
    mat3 m = mat3(v, v.zxy, vec3(1, 2, 4));
    umulExtended(0x80000001u * n, 77u, high, low);
    uint sum = uaddCarry(0xfffffff0u, n, carry);
    float fraction = modf(x, whole), mantissa = frexp(x, exponent);
    vec3 chosen = n % 3 == 0 ? v : mix(v.yzx, v, greaterThan(v, vec3(1)));
    uint results[] = uint[](
        high ^ low, sum + carry, uint(clamp(s, -3, 5)) + clamp(n, 3u, 5u), uint(findMSB(s) + findMSB(n) + findLSB(n)),
        uint(bitfieldExtract(s, 2, 3)) ^ bitfieldExtract(n, 2, 3), uint(s >> 2) + (uint(s) >> 2) + uint(s / 3),
        floatBitsToUint(fraction + whole * 8 + mantissa * 64 + exponent), floatBitsToUint(dot(m * v, vec3(1)) + (v * m).y),
        floatBitsToUint((transpose(m) * m)[n % 3][1]), packHalf2x16(chosen.xy), uint(int(chosen[n % 3])),
        uint(any(lessThan(v, vec3(0)))) + 2 * uint(sign(s) == abs(s)), unpackDouble2x32(double(x) + 0.125lf).y);
    for (int k = 0; k < results.length(); k++) words[64 + 32 * k + i] = results[k];
    if (i == 1) {
        words[0] = bitfieldReverse(n);
        words[1] = carry;
        words[2] = bitCount(15u * n);
        words[3] = uint(sign(s));
    }
}
