#version 400
in vec4 single; // error: must be an array
out vec4 colors[4];
layout(vertices = 3) out; // error: an earlier array has 4
layout(triangles) in; // error: does not apply here

void main() {
    gl_out[0].gl_Position = vec4(0); // error: not `gl_InvocationID`
    if (gl_InvocationID == 0) barrier(); // error: outside any control flow
}
