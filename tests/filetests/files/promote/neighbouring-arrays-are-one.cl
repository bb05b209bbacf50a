// Hash functions fill several members in one loop.
// run: fill([0], 7) gives [7]
typedef struct { int first[4], second[4], length; } Block;

kernel void fill(global int *out, int n) {
    Block block = {{0}};
    for (int i = 0; i < n; i++) block.first[i] = i + 1;
    *out = block.second[2];
}
