// The table is shorter than its indices' bits allow, and nothing past it may be read.
// compile: --vectors
// check: masked_load
// check: swizzle
// check-not: gather
// run: look([4, 0, 3, 1, 2, 4, 4, 0, 1]) over 9 gives [11, 2, 7, 3, 5, 11, 11, 2, 3]
constant int primes[5] = {2, 3, 5, 7, 11};
kernel void look(global int *values) {
    values[get_global_id(0)] = primes[values[get_global_id(0)] & 7];
}
