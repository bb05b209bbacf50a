// check-not: block
// run: odd_sum([0], [1, 2, 3, 4, 5], 5) gives [9]
kernel void odd_sum(global int *out, global int *in, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) {
        if (in[i] % 2 == 0) continue;
        sum += in[i];
    }
    *out = sum;
}
