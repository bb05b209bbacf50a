#version 300 es
precision mediump float;
uniform float level, a, b, c;
uniform lowp sampler2D image;
out highp vec2 color;

void main() {
    highp float offset = 4096.0;
    highp float wide = a;
    color = vec2(level + offset, wide * b) + c * a * b;
}
// has: precision mediump float;
// has: uniform lowp sampler2D image;
// has: out highp vec2 color;
// has: highp float t1 = 4096.0;
// has: highp float t2 = a;
// has: vec2(level + t1, t2 * b)
