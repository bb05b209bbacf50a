#version 450
layout(location = 1) in mat2 turn;
in vec4 position;
in dvec2 exact;
uniform sampler2D heights;
layout(xfb_buffer = 1, xfb_offset = 0) out vec4 captured;
layout(location = 2) out Surface { layout(location = 4) vec3 normal; flat int index; } surface;
invariant gl_Position;

void main() {
    precise vec4 moved = position * 2.0 + texture(heights, turn * vec2(exact));
    gl_Position = captured = moved;
    gl_ClipDistance[1] = moved.z;
    surface.normal = moved.xyz;
    surface.index = gl_VertexID + gl_InstanceID;
}
