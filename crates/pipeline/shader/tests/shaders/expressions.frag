#version 330
uniform sampler2D image;
uniform float gain, bias;
in vec2 uv;
out vec4 color;
const float HALF = 0.5;

float luma(vec3 rgb) { return dot(rgb, vec3(0.25, HALF, 0.25)); }

void main() {
    vec4 texel = texture(image, uv);
    float unused = sin(gain) * texture(image, uv.yx).x;
    float level = (luma(texel.rgb) - bias) * gain;
    vec3 shade = texel.rgb * level;
    shade += bias - (gain - level);
    shade.xz *= 2.0 * HALF + 1.0;
    color = vec4(shade.r, shade.g, shade.b, texture(image, uv).a) + -1.0;
}
// has: vec4 texel = texture(image, uv);
// has: float level = (dot(texel.xyz, vec3(0.25, 0.5, 0.25)) - bias) * gain;
// has: vec3 shade = texel.xyz * level;
// has: shade += bias - (gain - level);
// has: - 1.0;
// lacks: sin(
// lacks: luma
// lacks: uv.yx
