// check-not: switch
// check-not: if
// run: choose([5]) gives [16]
int apply(int op, int x) {
    switch (op) {
    case 0: return -x;
    case 1: x *= 3;
    case 2: x += 1; break;
    default: x = 0;
    }
    return x;
}
kernel void choose(global int *data) { *data = apply(1, *data); }
