// Neighbouring elements share one extension and one scaling.
// check-count: 1 sext
// run: second_difference([0], [1, 4, 9], 1) gives [2]
kernel void second_difference(global int *out, global int *in, int i) {
    *out = in[i - 1] - 2 * in[i] + in[i + 1];
}
