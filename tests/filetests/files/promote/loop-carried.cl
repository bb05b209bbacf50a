// Variables that change in loops and branches become values.
// check-not: alloca
// run: fibonacci([0], 10) gives [55]
kernel void fibonacci(global int *out, int n) {
    int a = 0, b = 1;
    for (int i = 0; i < n; i++) {
        int next = a + b;
        if (next > 1000) break;
        a = b;
        b = next;
    }
    *out = a;
}
