#version 450
// options: vulkan
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(constant_id = 3) const int TAPS = 4;
layout(set = 1, binding = 2) uniform texture2D image;
layout(set = 1, binding = 3) uniform sampler nearest;
layout(push_constant) uniform Push { float weights[TAPS * 2]; };
layout(location = 0) in mediump vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < TAPS; i++) sum += textureLod(sampler2D(image, nearest), uv * weights[i], 0.0);
    color = subgroupAdd(sum);
}
// has: layout(constant_id = 3) const int TAPS = 4;
// has: layout(set = 1, binding = 2) uniform texture2D image;
// has: push_constant) uniform Push {
// has: float weights[TAPS * 2];
// has: in mediump vec2 uv;
// has: for (int i = 0; i < TAPS; i++) {
// has: textureLod(sampler2D(image, nearest), uv * weights[i], 0.0)
// has: subgroupAdd(sum)
