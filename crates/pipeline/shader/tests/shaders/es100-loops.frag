#version 100
precision mediump float;
uniform vec4 palette[40];
uniform float limit;

vec4 search() {
    for (int i = 0; i < 19; i++) {
        int twice = i * 2;
        if (palette[i * 2].x > limit) return palette[i * 2 + 1] * float(twice);
    }
    return palette[0] * limit;
}

void main() {
    vec4 sum = search();
    for (float x = 0.0; x < 30.0; x += 0.5) sum = sum * sum.yzwx + x;
    gl_FragColor = sum;
}
// An index may name a counter, but no other variable.
// has: for (int i = 0; i < 19; i++) {
// has: palette[i * 2].x
// has: palette[i * 2 + 1]
// has: for (float x = 0.0; x < 30.0; x += 0.5) {
// lacks: while
