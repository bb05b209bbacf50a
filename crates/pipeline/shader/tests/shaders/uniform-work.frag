#version 330
uniform vec2 size;
uniform float near, far;
uniform int count;
in vec2 uv;
out vec4 color;

void main() {
    vec2 p = uv;
    for (int i = 0; i < count; i++) {
        if (p.x > 0.5) p.y = near; else p.y = far;
        p += p.yx * (1.0 / size);
    }
    color = p.xyxy;
}
// has: = 1.0 / size;
// has: for (
// has: p.x > 0.5 ? 
// lacks: else
