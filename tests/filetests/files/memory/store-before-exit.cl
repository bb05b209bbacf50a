// A store that a return lets the host see is not overwritten.
// run: leave([0], 1) gives [1]
// run: leave([0], 0) gives [2]
kernel void leave(global int *out, int early) {
    *out = 1;
    if (early) return;
    *out = 2;
}
