#version 430
layout(local_size_x = 1) in;
buffer Data { int a, b, n; };

void main() {
    int x = a, y = b;
    for (int i = 0; i < n; i++) { int old = x; x = y; y = old; }
    a = b + x;
    b = y;
}
// has: int next = y_2;
// has: y_2 = x;
// has: x = next;
