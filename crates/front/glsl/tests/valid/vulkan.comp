#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x_id = 0) in;
// has: constant_id
layout(constant_id = 1) const uint ROWS = 4;
const uint CELLS = ROWS * gl_WorkGroupSize.x;
shared float cells[CELLS + 1];
layout(push_constant) uniform Push { layout(offset = 16) float16_t gain; u8vec4 bytes; };
layout(set = 1, binding = 0) uniform texture2D pictures[];
layout(set = 1, binding = 1) uniform sampler nearest;
layout(set = 2, binding = 0) buffer Total { float total; uint64_t wide; };

void main() {
    uint slot = nonuniformEXT(gl_LocalInvocationIndex) + 1;
    // has: nonuniformEXT
    // has: combine
    cells[slot] = textureLod(sampler2D(pictures[slot], nearest), vec2(gain * 2.0hf), 0).x;
    // has: subgroupAdd
    // has: atomic.fadd
    atomicAdd(total, subgroupAdd(cells[cells.length() - 1]));
    wide = max(wide << 40, pack32(bytes) + 1ul) + bytes.x;
}
