#version 310 es
#extension GL_ANDROID_extension_pack_es31a : require
in Corner { centroid vec2 uv; } corners[];
out vec2 uv[];
// has: patch
patch out Shared { mediump float level; };
layout(vertices = 3) out;

void main() {
    uv[gl_InvocationID] = corners[gl_InvocationID].uv * float(uv.length() + gl_in.length());
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    // has: barrier
    barrier();
    gl_BoundingBoxEXT[1] = vec4(fma(level, level, gl_TessLevelInner[0]));
}
