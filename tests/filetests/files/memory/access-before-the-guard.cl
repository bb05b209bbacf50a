// The load happens even when the store never does.
// run: early([5, 0], 0, 0) gives [5, 5]
// run: early([5, 0], 0, 2) gives [7, 7]
kernel void early(global int *data, int at, int n) {
    global int *cell = data + at;
    int seen;
    for (int i = 0;; i++) {
        seen = *cell;
        if (i >= n) break;
        *cell = seen + 1;
    }
    data[1] = seen;
}
