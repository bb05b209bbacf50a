#version 120
#extension GL_ARB_explicit_attrib_location : require
layout(location = 1) out vec4 first;
out vec4 second;
varying vec4 tint;

void main() { first = second = tint; }
// has: layout(location = 1) out vec4 first;
// has: out vec4 second;
// has: varying vec4 tint;
