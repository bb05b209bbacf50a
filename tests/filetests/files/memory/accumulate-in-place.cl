// The sum lives in a value, and is stored once, unless the loop never ran.
// check: load
// check: loop
// check: yield
// check: store
// check-count: 1 store
// run: accumulate([1], [2, 3, 4], 3) gives [10]
// run: accumulate([1], [2], 0) over 4 gives [1]
kernel void accumulate(global int *out, global int *in, int n) {
    for (int i = 0; i < n; i++) out[get_global_id(0)] += in[i];
}
