// Inlining all of this would make 16 million copies of the leaf.
// check: call
#define LEVEL(name, inner) uint name(uint x) { return inner(inner(inner(inner(x)))); }
uint f0(uint x) { return x * x + 1; }
LEVEL(f1, f0) LEVEL(f2, f1) LEVEL(f3, f2) LEVEL(f4, f3) LEVEL(f5, f4) LEVEL(f6, f5)
LEVEL(f7, f6) LEVEL(f8, f7) LEVEL(f9, f8) LEVEL(f10, f9) LEVEL(f11, f10) LEVEL(f12, f11)
kernel void tree(global uint *data) { *data = f12(*data); }
