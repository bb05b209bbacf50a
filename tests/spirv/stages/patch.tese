#version 320 es
layout(triangles, point_mode) in;
in mediump vec3 passed[];
patch in vec4 centre;
out mediump float light;

void main() {
    light = dot(passed[0], passed[1]) * 0.5;
    gl_Position = centre * gl_TessCoord.x + gl_in[1].gl_Position * light;
}
