#version 320 es
layout(vertices = 3) out;
centroid in mediump vec3 normal[gl_MaxPatchVertices];
layout(location = 2) patch out Shared { lowp int id; } all_vertices;
layout(r32ui, binding = 3) uniform coherent writeonly highp uimage2D unused;
uniform highp usampler2DMSArray samples;
struct Light { mat3 turn; };
layout(std140, row_major) uniform Scene { Light light; layout(column_major) mat2 skew; } scenes[2];

void main() {
    all_vertices.id = imageSize(unused).x;
    gl_out[gl_InvocationID].gl_Position = vec4(texelFetch(samples, ivec3(0), 1));
}
// has: layout(vertices = 3) out;
// has: struct Light {
// has: centroid in mediump vec3 normal[];
// has: layout(location = 2) patch out Shared {
// has: lowp int id;
// has: layout(binding = 3, r32ui) coherent writeonly uniform highp uimage2D unused;
// has: uniform highp usampler2DMSArray samples;
// has: layout(std140, row_major) uniform Scene {
// has: layout(column_major) mat2 skew;
// has: } scenes[2];
// has: imageSize(unused).x
// has: vec4(texelFetch(samples, ivec3(0), 1))
