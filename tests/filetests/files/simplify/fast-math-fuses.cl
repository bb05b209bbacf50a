// compile: -cl-fast-relaxed-math
// check: fma
kernel void fuse(global float *x) {
    float product = x[0] * x[1];
    x[0] = product + x[2];
}
