// compile: --gpu
// check: `pair` (32 bytes) is in
// run: walk([0, 0, 0], 2, 5) gives [7, 6, 9]
typedef struct { int first[4], second[4]; } Pair;
kernel void walk(global int *out, int i, int j) {
    Pair pair = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    pair.first[i + 1] = 9;
    out[0] = pair.second[i];
    out[1] = ((int *)&pair)[j];
    out[2] = (&pair.first[i + 2])[-1];
}
