// These loops are too large to unroll for their own sake, and the inner one is triangular.
// check-not: alloca
// check-not: loop
// run: sort([5, 3, 9, 1, 7, 2, 8, 4, 6, 0, 11, 10]) gives [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
kernel void sort(global int *data) {
    int a[12];
    for (int i = 0; i < 12; i++) a[i] = data[i];
    for (int i = 1; i < 12; i++)
        for (int j = i; j > 0; j--) {
            int low = min(a[j - 1], a[j]), high = max(a[j - 1], a[j]);
            a[j - 1] = low;
            a[j] = high;
        }
    for (int i = 0; i < 12; i++) data[i] = a[i];
}
