// compile: --portable
// check: f32x4 = fadd
kernel void add(global float4 *a, global float4 *b) { *a += *b; }
