// compile: --group=4
// check-not: loop
// check-not: local_size
kernel void spread(global int *out) {
    for (int i = 0; i < get_local_size(0); i++) out[i * 100 + get_local_id(0)] = i;
}
