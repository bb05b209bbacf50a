#version 330
uniform vec3 u;
in vec2 uv;
struct S { int a; };
void take(out float x) { x = 1.0; }
void pick(float a, int b) {}
void pick(int a, float b) {}

void main() {
    vec2 v = uv.xz; // error: `vec2` has no component `z`
    v.x = 1.0;
    u.x = 1.0; // error: a uniform cannot be written to
    vec4 w;
    w.xx = uv; // error: repeats a component
    w = uv + u; // error: `+` does not apply to `vec2` and `vec3`
    w = vec4(u); // error: needs 4 components
    w = vec4(w, 1); // error: no room for this argument
    w[4] = 0.0; // error: has no index 4
    int i = 1.0; // error: must be `int`, not `float`
    uint n = 1; // error: must be `uint`, not `int`
    take(1.0); // error: cannot be written to
    pick(1, 1); // error: more than one overload
    S(1).b; // error: `S` has no member `b`
    w = mat3(1) * w; // error: `*` does not apply
    if (w.x) {} // error: a condition must be `bool`
    fma(w, w, w); // error: needs GLSL 4.00 or GL_ARB_gpu_shader5
    EmitVertex(); // error: does not exist in a fragment shader
    gl_Vertex; // error: does not exist in a fragment shader
    int big = 4294967296; // error: does not fit in 32 bits
    float föö; // error: only ASCII
}
