#version 330
in vec4 a;
in vec2 b;
uniform float level;
out vec4 mixed, partly, even;

void main() {
    vec4 t;
    t.w = a.x; t.xy = b; t.z = a.y;
    mixed = t.yxwz;
    if (level > 0.0) partly = a;
    partly.yz += b;
    even = sqrt(vec4(level) + 1.0);
}
// has: mixed = vec4(b.yx, a.xy);
// has: partly.yz += b;
// has: even = vec4(sqrt(level + 1.0));
