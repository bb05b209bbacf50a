#version 430
layout(local_size_x = 64) in;
layout(std430, binding = 1) restrict buffer Data { uint count; uint items[]; };
shared uint seen[64];

void main() {
    uint i = gl_LocalInvocationID.x;
    seen[i] = items[i];
    barrier();
    items[atomicAdd(count, 1u)] = seen[63u - i] + uint(items.length());
}
// has: layout(local_size_x = 64
// has: layout(std430, binding = 1) restrict buffer Data {
// has: uint items[];
// has: shared uint seen[64];
// has: barrier();
// has: atomicAdd(count, 1u)
// has: items.length()
