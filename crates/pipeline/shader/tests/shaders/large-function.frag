#version 330
uniform vec3 eye;
out vec4 color;

#define FOLD p = abs(p.yzx * p) / dot(p, p) - sin(p.zxy);
#define FOLDS FOLD FOLD FOLD FOLD FOLD FOLD
float field(vec3 p) { FOLDS FOLDS FOLDS return length(p); }

void main() {
    float unused = field(eye.xxx);
    color = vec4(field(eye) - field(eye.zyx), field(eye), field(eye * 2.0), 1.0);
}
// A large function stays one, and its calls are shared, dropped and nested like any other op.
// has: float field(vec3 p) {
// has: = field(eye);
// has: - field(eye.zyx)
// lacks: eye.xxx
// lacks: , field(eye),
