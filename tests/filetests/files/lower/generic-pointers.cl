// compile: -cl-std=CL2.0
// check-not: ptr.generic
// run: sum([0], [1, 2, 3], 3) gives [6]
void add_all(int *total, int *from, int *end) {
    for (; from != end; from++) *total += *from;
}
kernel void sum(global int *out, global int *in, int n) {
    int total = 0;
    add_all(&total, in, in + n);
    *out = total;
}
