// Each field is read after the one before it is written, and they still share their loads and stores.
// compile: --vectors
// check-not: Gather
// check-not: Scatter
// check: PermutedLoad
// run: flip([1, 2, 3, 4, 5, 6, 7, 8], 1) over 2 gives [0, 3, 2, 5, 4, 7, 6, 9]
// run: chain([1, 2, 3, 4, 5, 6, 7, 8]) over 2 gives [1, 3, 6, 10, 5, 11, 18, 26]
kernel void flip(global int *words, int bits) {
    for (int i = 0; i < 4; i++) words[4 * get_global_id(0) + i] ^= bits;
}

kernel void chain(global int *words) {
    words += 4 * get_global_id(0);
    for (int i = 1; i < 4; i++) words[i] += words[i - 1];
}
