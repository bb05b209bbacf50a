// Four bytes are loaded as a word, and computed on as words.
// check-count: 1 load
// check-not: i8x4
// run: rotate_bytes([-2130640638]) gives [50463236]
kernel void rotate_bytes(global uchar4 *data) { *data = rotate(*data, (uchar4)1); }
