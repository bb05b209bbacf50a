// A function that stays takes its vectors lane by lane, and returns them through memory.
// check: call @swapped
// check-not: i32x2
// run: swap([1, 2]) gives [2, 1]
__attribute__((noinline)) int2 swapped(int2 v) { return v.yx; }
kernel void swap(global int2 *data) { *data = swapped(*data); }
