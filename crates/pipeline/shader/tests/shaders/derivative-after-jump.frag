#version 330
uniform sampler2D image;
uniform int count;
in vec2 uv;
out vec4 color;

vec2 nudge(vec2 p) {
    if (p.x > 0.5) {
        p = textureLod(image, p, 0.0).xy;
        if (p.y > 0.5) return p;
        p = textureLod(image, p, 1.0).xy;
    }
    return p.yx;
}

void main() {
    vec2 p = uv;
    for (int i = 0; i < count; i++) p = texture(image, nudge(p)).xy;
    color = p.xyxy;
}
// The early return must not become a `continue` with a copy of the read before it.
// has: } while (false);
// has: texture(image,
// lacks: continue
