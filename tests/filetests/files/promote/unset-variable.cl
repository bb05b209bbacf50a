// A branch on an unset variable takes one side, and the stores beside it stay.
// run: unset([0, 0]) gives [1, 2]
kernel void unset(global int *out) {
    int x;
    if (x) out[0] = 1; else out[0] = 1;
    out[1] = 2;
}
