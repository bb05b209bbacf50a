#version 450
// options: vulkan
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

// has: pictures[];
layout(binding = 0) uniform sampler2D pictures[];
layout(push_constant) uniform Push { f16vec2 scale; u8vec4 slots; };
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 color;

void main() {
    // has: pack32(slots)
    nonuniformEXT uint slot = material + pack32(slots);
    // has: texture(pictures[nonuniformEXT(slot)]
    // has: texture(pictures[nonuniformEXT(slot)]
    color = texture(pictures[slot], uv * scale) + texture(pictures[slot], uv);
    // has: demote;
    if (color.a < 0.5) demote;
    // has: helperInvocationEXT()
    color.r = float(helperInvocationEXT());
}
