// starts: 496 31 32 1
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint total; int largest; uint count; uint winners; uint words[]; };
layout(constant_id = 3) const uint WIDTH = 16;
shared uint tile[WIDTH * 2];
shared uint lock;
uint calls = 0;

void add_neighbour(inout uint sum, uint distance) {
    uint i = gl_LocalInvocationID.x;
    tile[i] = sum;
    barrier();
    if (i >= distance) sum += tile[i - distance];
    barrier();
    calls++;
}

void main() {
    uint i = gl_LocalInvocationID.x, sum = i;
    if (i == 0) total = count = winners = lock = 0;
    memoryBarrier();
    for (uint distance = 1; distance < gl_WorkGroupSize.x; distance *= 2) add_neighbour(sum, distance);
    words[i] = sum + calls + tile.length();
    words[32 + i] = subgroupInclusiveAdd(i) + subgroupMax(-int(i)) + subgroupBallotBitCount(subgroupBallot(i % 3 == 0));
    atomicAdd(total, i);
    atomicMax(largest, int(i));
    atomicAdd(count, 1);
    if (atomicCompSwap(lock, 0, i + 1) == 0) atomicAdd(winners, 1);
}
