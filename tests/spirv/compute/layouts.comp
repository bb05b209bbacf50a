// starts: 1 4 8 1 16 24
#version 450
layout(local_size_x = 32) in;
struct Inner { bool flag; vec3 position; float weights[2]; };
layout(binding = 0, std140) buffer Data {
    uvec4 results[2];
    Inner items[3];
    layout(row_major) mat2x3 rows;
    mat3 columns;
    layout(offset = 512) uvec4 slots[32];
    uvec4 rest[];
};
layout(binding = 0, std430) buffer Packed { uint skipped[8]; uint tight[3]; uvec2 pair; uvec3 triple; uint last; } packed_view;

void main() {
    uint i = gl_LocalInvocationIndex;
    Inner copy = items[i % 3];
    const uint table[5] = uint[](3, 1, 4, 1, 5);
    uint scratch[4] = uint[](i, 2 * i, 3 * i, 4 * i);
    scratch[i % 4] += table[i % 5];
    slots[i] = uvec4(floatBitsToUint(copy.weights[i % 2]), floatBitsToUint(rows[i % 2][i % 3]),
                     floatBitsToUint(columns[i % 3].y), scratch[(i + 4) % 4] + rest.length());
    barrier();
    if (i == 0) {
        results[0] = uvec4(copy.flag, results[1].x, packed_view.tight[0], packed_view.pair.y == 13);
        results[1].xy = uvec2(packed_view.triple.x, floatBitsToUint(items[1].position.x) - 4);
        copy.flag = false;
        items[2] = copy;
        rows = mat2x3(1, 2, 3, 4, 5, 6);
    }
}
