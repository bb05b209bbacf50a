// A loop of constants folds away, whatever its counter does.
// check-not: loop
// check: 1023:i32
kernel void total(global int *out) {
    int sum = 0;
    for (int step = 512; step > 0; step >>= 1) sum += step;
    *out = sum;
}
