#version 450
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 6) out;
in gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; } gl_in[];
layout(stream = 1) out float distance_out;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_Layer = gl_PrimitiveIDIn + gl_InvocationID;
        EmitStreamVertex(0);
        distance_out = gl_in[i].gl_ClipDistance[i % 2];
        EmitStreamVertex(1);
    }
}
