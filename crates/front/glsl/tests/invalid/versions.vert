#version 110
uint count; // error: needs GLSL 1.30
layout(location = 0) attribute vec4 before; // error: needs GLSL 1.40
const float one = abs(-1.0); // error: must be a constant expression
float exp(float x, float y) { return exp(x); } // error: no overload of `exp`
int rest = 7 % 2; // error: needs GLSL 1.30
int long; // error: reserved word
vec4 gl_TexCoord[2]; // error: differs from the type or storage
