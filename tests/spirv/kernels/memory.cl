// starts: 3 1 4 1 5 3
typedef struct { uchar tag; float3 position; short pair[2]; } Item;
typedef struct __attribute__((packed)) { uchar tag; uint word; } Tight;
constant uint table[] = {3, 1, 4, 1, 5};
constant Item items[2] = {{1, (float3)(1, 2, 3), {4, -5}}, {2, (float3)(6, 7, 8), {-9, 10}}};

__attribute__((noinline)) Item moved(Item item, int by) {
    item.position += (float)by;
    item.pair[by & 1] = by;
    return item;
}

uint first(const uint *anywhere) { return *anywhere + (to_global(anywhere) != 0); }

kernel void run(global uint *words) {
    uint i = get_local_id(0), own[40] = {0};
    local uint tile[32];
    tile[i] = own[i] = words[i + 32];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    Item item = moved(items[i & 1], i);
    words[i] = table[i % 5];
    words[64 + i] = item.tag + item.position.z + item.pair[0] + item.pair[1] + own[i ^ 1] + own[i];
    words[96 + i] = first(i < 9 ? (uint *)&tile[31 - i] : i > 20 ? (uint *)&own[i] : (uint *)&words[900]);
    words[128 + i] = ((global Tight *)(words + 800))[i].word;
    vstore3(vload3(i, words + 600).zxy, i, words + 160);
}
