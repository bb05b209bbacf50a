#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) uniform sampler2D maps[];
layout(location = 0) in vec2 at;
layout(location = 1) flat in int map;
layout(location = 0) out vec4 colour;

void main() {
    if (at.x < 0) demote;
    colour = texture(maps[nonuniformEXT(map)], at) + float(helperInvocationEXT());
}
