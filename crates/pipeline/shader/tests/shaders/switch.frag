#version 330
uniform int mode;
uniform sampler2D image;
in vec2 uv;
out vec4 color;

void main() {
    color = vec4(0.0);
    switch (mode) {
    case 0:
        if (uv.x > 0.5) {
            color = texture(image, uv);
            if (color.w > 0.5) break;
            color *= texture(image, uv.yx);
        }
        color += texture(image, uv.xx);
        break;
    case 1:
    case 2:
        discard;
    default:
        color.x = 1.0;
    }
}
// has: switch (mode) {
// has: case 0:
// has: case 1:
// has: case 2:
// has: default:
// lacks: while
// lacks: bool
