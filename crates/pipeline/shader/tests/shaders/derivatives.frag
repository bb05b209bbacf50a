#version 330
uniform sampler2D image;
in vec2 uv;
out vec4 color;

void main() {
    color = vec4(0.0);
    vec4 unnamed[2];
    unnamed[0] = texture(image, uv) * 2.0;
    float slope = dFdx(uv.x);
    if (uv.y > 0.5) discard;
    color = uv.x > 0.5 ? unnamed[0] : vec4(slope);
}
// has: texture(image, uv)
// has: dFdx(uv.x)
// has: discard;
