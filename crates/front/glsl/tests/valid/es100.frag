#version 100
#extension GL_OES_standard_derivatives : enable
precision mediump float;
varying vec2 uv;
uniform sampler2D picture;

// GLSL ES 1.00 lets a shader overload a built-in function, and a body hide a parameter.
float sin(int turns) { float turns = 1.0; return turns; }
void fill(out float pair[2]) { pair[0] = pair[1] = sin(1) + sin(1.0); }

void main() {
    float[2] pair;
    fill(pair);
    // has: dFdx
    gl_FragColor = texture2D(picture, dFdx(uv), pair[0]);
}
