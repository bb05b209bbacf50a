#version 320 es
precision mediump float;
uniform highp float time;
uniform lowp sampler2D picture;
in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 1) precise out float exact;

void main() {
    // has: fmul
    // has: highp
    // has: texture.sample
    // has: lowp
    color = texture(picture, uv * time);
    // has: fsub
    // has: precise
    float part = uv.x - uv.y;
    exact = part + uv.y;
}
