#version 440
in vec4 tint[];
layout(triangles, invocations = 2) in;
in vec4 tint[3];
layout(points, max_vertices = 1) out;
// has: redeclared
out gl_PerVertex { invariant vec4 gl_Position; float gl_ClipDistance[]; };
layout(stream = 1, xfb_buffer = 2) out;
// has: @captured
// has: xfb_buffer
layout(xfb_offset = 16) out vec4 captured;

subroutine vec4 Shade(inout vec4 color);
subroutine(Shade) vec4 twice(inout vec4 color) { return color *= 2; }
subroutine uniform Shade shades[2];

void main() {
    vec4 color = tint[gl_InvocationID];
    // has: call_subroutine
    captured = shades[1](color);
    gl_ClipDistance[1] = gl_in[2].gl_Position.w;
    EmitStreamVertex(1);
}
