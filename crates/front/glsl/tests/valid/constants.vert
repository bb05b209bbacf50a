#version 450
// A false claim makes an array of length -1.
#define CLAIM(holds) { float proof[(holds) ? 1 : -1]; }

struct Light { vec3 color; float power[2]; };
const Light lights[] = { Light(vec3(1, 2, 3), float[](4, 5)), { vec3(6), { 7, 8 } } };
const mat2x3 tall = mat2x3(1, vec2(2, 3), vec4(4, 5, 6, 7));

void main() {
    CLAIM(lights.length() == 2 && lights[1].power[1] == 8 && lights[0].color.zx == vec2(3, 1))
    CLAIM(lights[0] != lights[1] && lights == lights)
    CLAIM(tall[1] == vec3(4, 5, 6) && tall * vec2(1, 10) == vec3(41, 52, 63))
    CLAIM(mat3(tall) == mat3(1, 2, 3, 4, 5, 6, 0, 0, 1) && mat2(2) - 1 == mat2(1, -1, -1, 1))
    CLAIM(vec4(mat2(1, 2, 3, 4)).wzyx.yx == vec2(3, 4) && int(vec2(-2.7, 9)) == -2)
    CLAIM(-1 > 0u && -8 >> 1u == -4 && 0xffffffff == -1 && 7 % 4 == 3 && 010 == 8)
    CLAIM(bvec2(0.5, 0) == bvec2(true, false) && float(true) == 1 && (true ^^ false))
    CLAIM(clamp(ivec2(-5, 5), 0, 3) == ivec2(0, 3) && bitCount(0xf0u) == 4 && max(1, 2.5) == 2.5)
    CLAIM(mix(vec2(1), vec2(2), bvec2(false, true)) == vec2(1, 2) && all(greaterThan(uvec2(2), uvec2(1))))
    CLAIM(0.1lf != 0.1 && floatBitsToUint(1.0) == 0x3f800000u && packDouble2x32(uvec2(0, 0x3ff00000)) == 1)
    gl_Position = vec4(lights[gl_VertexID].color, gl_MaxDrawBuffers);
}
// has: @lights
// has: @gl_MaxDrawBuffers
