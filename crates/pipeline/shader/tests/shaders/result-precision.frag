#version 300 es
// options: O0
precision mediump float;
uniform float level;
out vec4 color;

highp float widened(float x) { return x; }

void main() { color = vec4(widened(level) * 4097.0) * level * level; }
// has: highp float widened(float x) {
