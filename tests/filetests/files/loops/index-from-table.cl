// check-not: alloca
// run: permute([10, 20, 30, 40]) gives [30, 10, 40, 20]
constant uchar order[4] = {2, 0, 3, 1};
kernel void permute(global int *data) {
    int a[4] = {data[0], data[1], data[2], data[3]};
    for (int i = 0; i < 4; i++) data[i] = a[order[i]];
}
