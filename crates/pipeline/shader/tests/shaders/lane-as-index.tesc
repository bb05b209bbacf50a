#version 440
layout(vertices = 3) out;
uniform ivec3 order;
layout(location = 0) patch out ivec4 marks;
layout(location = 1) patch out dvec3 wide;
layout(location = 2, component = 2) patch out double beside;

void main() {
    marks.zxw[gl_InvocationID] = 1;
    marks[order[gl_InvocationID]] += 2;
}
// has: int t1 = ivec3(2, 0, 3)[gl_InvocationID];
// has: marks[t1] = 1;
// lacks: marks[order
