#version 330
uniform float scale;
out vec4 color;

float scaled(float x) { return max(x, 1.0) * scale; }

void main() {
    float max = scale + 1.0;
    float scale = max * max;
    color = vec4(scaled(scale), scale, max, 1.0);
}
// has: float max_2 = scale + 1.0;
// has: float scale_2 = max_2 * max_2;
// has: max(scale_2, 1.0) * scale
