#version 440
layout(xfb_buffer = 2, xfb_stride = 64) out;
out Block { vec4 skipped; layout(xfb_buffer = 2, xfb_offset = 16) vec4 kept; };
layout(xfb_buffer = 3) out;

void main() { kept = vec4(1.0); }
// has: layout(xfb_buffer = 2) out Block {
// has: xfb_offset = 16) vec4 kept;
// has: layout(xfb_buffer = 2, xfb_stride = 64) out;
