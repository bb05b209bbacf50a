#version 310 es
float loose; // error: no default precision
precision mediump float;
uniform sampler3D volume; // error: no default precision
uniform writeonly highp image2D target; // error: needs a format
uniform sampler2D pictures[2];
uniform int which;
float open[]; // error: without a length
float early = float(which); // error: must be a constant expression
float sin(int x) { return 0.0; } // error: is a built-in function
highp float third();
float third() { return 0.3; } // error: other qualifiers

void main() {
    float x = 1; // error: must be `float`, not `int`
    texture(pictures[which], vec2(0)); // error: needs GLSL ES 3.20
    gl_FragColor = vec4(0); // error: was removed in GLSL ES 3.00
}
