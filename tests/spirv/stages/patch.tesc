#version 450
layout(vertices = 3) out;
in vec3 normal[];
out vec3 passed[];
patch out vec4 centre;

void main() {
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    passed[gl_InvocationID] = normal[gl_InvocationID];
    barrier();
    centre = gl_out[0].gl_Position + gl_out[2].gl_Position;
    gl_TessLevelOuter = float[](1, 2, 3, 4);
}
