// A pointer stays a pointer through copies of the struct that holds it.
// check-not: alloca
// check-not: int_to_ptr
// run: follow([0, 0], 1) gives [0, 7]
typedef struct { global int *data; int index; } Cursor;
Cursor advanced(Cursor c, int by) { c.index += by; return c; }
kernel void follow(global int *out, int by) {
    Cursor start = {out, 0};
    Cursor end = advanced(start, by);
    end.data[end.index] = 7;
}
