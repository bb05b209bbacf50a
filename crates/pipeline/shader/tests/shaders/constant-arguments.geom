#version 450
// options: vulkan
#extension GL_KHR_shader_subgroup_ballot : require
layout(points) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in mediump float level[];

void main() {
    highp float wide = level[0];
    gl_Position = vec4(subgroupBroadcast(wide, 3u));
    EmitStreamVertex(1);
}
// Keeping precision must not put a constant argument in a variable.
// has: , 3u)
// has: EmitStreamVertex(1);
