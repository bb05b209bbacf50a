// Promoting a pointer frees the variable that it points to.
// check-not: alloca
// run: twice([0], 4) gives [8]
kernel void twice(global int *out, int x) {
    int *p = &x, **q = &p;
    **q *= 2;
    *out = x;
}
