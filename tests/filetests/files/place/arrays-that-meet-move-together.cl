// compile: --gpu
// check-count: 2 is in local memory
// check-not: alloca
kernel void walk(global long *out, int n) {
    long first[4], second[3];
    for (long *p = n > 3 ? first : second; n > 0; n--) *p++ = out[n];
    *out = first[out[1]] + second[out[2]];
}
