// compile: --gpu
// check-count: 2 is in
// run: copy([1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 2) gives [1, 2, 3, 0, 5, 6, 7, 8, 4, 10]
typedef struct { int tag, near[3], gap, far[2][2], end; } Record;
kernel void copy(global Record *record, int i) {
    Record a = *record;
    a.near[i] -= 4;
    Record b = a;
    b.far[i / 2][i - 1] = b.gap - b.tag;
    *record = b;
}
